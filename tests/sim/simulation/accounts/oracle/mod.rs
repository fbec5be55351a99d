//! Whose token a call may get, and what may be stored. The oracle sees calls, requests, runs of
//! programs and written files, and nothing inside an engine.

mod calls;
mod sharing;
mod sign_outs;
mod storage;

use std::collections::BTreeMap;

pub(crate) use calls::Call;

use super::cast::{Identity, Key, Person};
use super::tokens::Grant;
use crate::clock::Millis;
use crate::journal::{Journal, Moment};

/// A grant, with what the oracle knew when it was made.
#[derive(Clone, Copy, Debug)]
struct Issued {
    grant: Grant,
    at: Moment,
    /// It answered the prompt of a credential that was bound to someone else.
    is_for_stranger: bool,
}

/// What a credential was built from, and what it has been served.
#[derive(Debug)]
struct CredentialHistory {
    identity: Identity,
    process: usize,
    built: Moment,
    /// Who `az`'s profile named when it was built.
    az_login: Person,
    /// Whether its process had the wrapper's variable then.
    uses_wrapper: bool,
    /// Whose tokens it has had, in each tenant.
    bound: [Option<Person>; 2],
    /// When its last `forget` ended.
    forgot: Moment,
    /// Until when it is sure to have a valid token for each key.
    held: BTreeMap<Key, Millis>,
}

/// A call that removes tokens.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Removal {
    Forget { credential: usize },
    Invalidate,
    Clear,
}

struct RunningRemoval {
    removal: Removal,
    process: usize,
    began: Moment,
    /// The client ids and people that it signs out for certain.
    leaving: Vec<(usize, Person)>,
}

#[derive(Clone, Copy, Default)]
struct ProcessHistory {
    /// When a `forget` or an `invalidate` last ended in it.
    last_removal: Moment,
    uses_wrapper: bool,
}

pub(crate) struct Oracle {
    pub journal: Journal,
    /// Of every token.
    life: Millis,
    /// By their serial numbers.
    issued: Vec<Issued>,
    credentials: Vec<CredentialHistory>,
    processes: BTreeMap<usize, ProcessHistory>,
    removals: Vec<RunningRemoval>,
    sign_outs: sign_outs::SignOuts,
    sharing: sharing::Sharing,
    /// Whose token each file of `cache_dir` has held.
    file_owners: BTreeMap<String, Option<Person>>,
    last_crash: Moment,
}

impl Oracle {
    pub(crate) fn new(life: Millis, journal: Journal) -> Self {
        let (issued, credentials, processes, removals) = Default::default();
        let (sign_outs, sharing, file_owners, last_crash) = Default::default();
        Self {
            journal,
            life,
            issued,
            credentials,
            processes,
            removals,
            sign_outs,
            sharing,
            file_owners,
            last_crash,
        }
    }

    /// Returns the credential's number.
    pub(crate) fn built(&mut self, process: usize, identity: Identity, az_login: Person) -> usize {
        let number = self.credentials.len();
        self.journal.record("credential", (number, process, identity));
        let (built, uses_wrapper) = (self.journal.moment(), self.uses_wrapper(process));
        let (bound, forgot, held) = Default::default();
        self.credentials.push(CredentialHistory {
            identity,
            process,
            built,
            az_login,
            uses_wrapper,
            bound,
            forgot,
            held,
        });
        number
    }

    /// Returns its serial number.
    pub(crate) fn granted(&mut self, grant: Grant) -> usize {
        let event = if grant.is_for_other_tenant { "answer for another tenant" } else { "grant" };
        self.journal.record(event, (self.issued.len(), grant));
        self.issued.push(Issued { grant, at: self.journal.moment(), is_for_stranger: false });
        self.issued.len() - 1
    }

    /// Whether the process has the wrapper's variable now.
    pub(crate) fn uses_wrapper(&self, process: usize) -> bool {
        self.processes.get(&process).is_some_and(|it| it.uses_wrapper)
    }

    pub(crate) fn variable_changed(&mut self, process: usize, uses_wrapper: bool) {
        self.journal.record("variable", (process, uses_wrapper));
        self.processes.entry(process).or_default().uses_wrapper = uses_wrapper;
    }

    pub(crate) fn program_started(&mut self, process: usize, key: Key, is_from_wrapper: bool) {
        let has_changed = is_from_wrapper != self.uses_wrapper(process);
        let event = if has_changed { "run after a variable changed" } else { "run" };
        self.journal.record(event, (process, key));
    }

    /// Returns the moment, which names it for [`removal_ended`](Self::removal_ended).
    pub(crate) fn removal_began(&mut self, process: usize, removal: Removal) -> Moment {
        self.journal.record("removal began", (process, removal));
        let (began, leaving) = (self.journal.moment(), self.signed_out_by(removal));
        self.removals.push(RunningRemoval { removal, process, began, leaving });
        began
    }

    pub(crate) fn removal_ended(&mut self, began: Moment) {
        let at = self.removals.iter().position(|it| it.began == began).expect("it has begun");
        let RunningRemoval { removal, process, leaving, .. } = self.removals.remove(at);
        let event = match removal {
            Removal::Forget { .. } => "forget",
            Removal::Invalidate => "invalidation",
            Removal::Clear => "clear",
        };
        self.journal.record(event, (process, removal));
        self.disturb_sharing();
        let ended = self.journal.moment();
        if removal != Removal::Clear {
            self.processes.entry(process).or_default().last_removal = ended;
            let in_process = self.credentials.iter_mut().filter(|it| it.process == process);
            in_process.for_each(|credential| credential.held.clear());
        }
        if let Removal::Forget { credential } = removal {
            let credential = &mut self.credentials[credential];
            if credential.identity.source.is_sign_in() {
                (credential.bound, credential.forgot) = ([None; 2], ended);
            }
        }
        for (client, person) in leaving {
            self.signed_out(client, person, began..ended);
        }
    }

    /// A removal that it had begun promises nothing.
    pub(crate) fn crashed(&mut self, process: usize) {
        self.journal.record("crash", process);
        for removal in self.removals.extract_if(.., |it| it.process == process) {
            if !removal.leaving.is_empty() {
                self.journal.record("crash during a sign-out", process);
            }
        }
        self.last_crash = self.journal.moment();
        self.disturb_sharing();
    }

    fn is_forgetting(&self, credential: usize) -> bool {
        self.removals.iter().any(|it| it.removal == Removal::Forget { credential })
    }
}
