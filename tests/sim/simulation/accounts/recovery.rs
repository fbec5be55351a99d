//! What must work once the faults have ended, whatever they left behind.

use std::sync::Arc;

use super::cast::{Identity, Key, Source, Tenant, USUAL_TIMEOUT};
use super::tokens::serials;
use super::users::Users;
use super::world::World;
use crate::clock::{Millis, SECOND};
use crate::machine::Process;

/// Longer than any fetch and the back-off after it.
const DRAIN: Millis = 60 * SECOND;

/// Ends the faults, and waits until every token has expired.
pub(crate) fn drain(world: &World, users: &mut Users) {
    world.fault.set(None);
    world.is_disk_full.set(false);
    world.oracle().disk_changed(false);
    users.machine.pass(DRAIN + world.life);
    let mut oracle = world.oracle();
    oracle.journal.require(users.machine.is_idle(), "nothing is left", "a task or a timer");
    world.disk().files().for_each(|(path, content)| oracle.check_file_at_rest(path, content));
}

/// A new credential in `process` gets a token, and one in a new process shares what it may.
pub(crate) fn check(world: &World, users: &mut Users, process: &Arc<Process>, source: Source) {
    let (identity, uses_wrapper) =
        (Identity::usual(source), world.oracle().uses_wrapper(process.id));
    if source == Source::Az && uses_wrapper && !world.is_opaque {
        change_wrapper_account(world, users, process, identity);
    }
    let mut first = ask(users, process, identity);
    // Only an answer shows that a wrapper's account has changed, so one credential may find that out.
    if first.is_err() && source == Source::Az && uses_wrapper {
        world.oracle().journal.record("new credential for a new account", ());
        first = ask(users, process, identity);
    }
    let invariant = "a new credential gets whoever is signed in now";
    world.oracle().journal.require(first.is_ok(), invariant, (source, &first));

    let (event, identity) = match source {
        Source::App => ("shared app token", identity),
        Source::Az if !uses_wrapper => ("shared az token", identity),
        Source::Az | Source::Command => return,
        Source::SignIn { .. } => {
            let timeout = USUAL_TIMEOUT - SECOND;
            ("shared sign-in", Identity { has_subscription: true, timeout, ..identity })
        }
    };
    let (codes, new_process) = (world.device_codes.borrow().len(), users.start_process());
    let second = ask(users, &new_process, identity);
    users.machine.kill(&new_process);
    let journal = &mut world.oracle().journal;
    journal.record(event, ());
    if source.is_sign_in() {
        let is_shared = second.is_ok() && world.device_codes.borrow().len() == codes;
        journal.require(is_shared, "other settings share a sign-in", second);
    } else {
        journal.require(
            first == second,
            "a new process gets the stored token",
            (source, first, second),
        );
    }
}

/// Equal credentials become bound to the account that `az`'s profile names, which then stops answering.
fn change_wrapper_account(world: &World, users: &mut Users, process: &Arc<Process>, it: Identity) {
    world.wrapper_login.set(world.az_login.get());
    let _ = ask(users, process, it);
    world.wrapper_login.set(world.az_login.get().other());
    users.machine.pass(DRAIN + world.life);
}

/// The serial number of a new credential's token, or else why there is none.
fn ask(users: &mut Users, process: &Arc<Process>, identity: Identity) -> Result<usize, String> {
    let handle = users.build(process, identity);
    let key = Key { source: identity.source, tenant: Tenant::Home, audience: 0 };
    let answer = users.call(&handle, key);
    users.machine.pass(USUAL_TIMEOUT);
    let token = answer.take().ok_or("no answer")?.map_err(|error| error.message().to_owned())?;
    Ok(serials(token.value()).next().ok_or("a damaged token")?)
}
