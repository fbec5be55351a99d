//! What lies outside the processes, and the oracle that watches it.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use aztoken_core::Fault::TimedOut;
use aztoken_settings::system::IoError;
use fastrand::Rng;

use super::cast::{Key, Person, Source};
use super::oracle::Oracle;
use super::tokens::Grant;
use crate::clock::{Clock, Millis, SECOND};
use crate::dice::Dice;
use crate::journal::{Journal, Moment};
use crate::machine::Disk;

/// A fault of the authority and the programs. It strikes every other answer.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Fault {
    Failing,
    Rejecting,
    /// Only refresh tokens are refused, so that people are prompted often.
    Revoking,
    Slow,
    OtherTenant,
}

/// A device code that the authority has given out.
#[derive(Clone, Copy)]
pub(crate) struct DeviceCode {
    pub key: Key,
    pub asked: Moment,
    /// How many more polls come before the person has answered.
    pub polls_left: usize,
}

pub(crate) struct World {
    pub clock: Arc<Clock>,
    /// Of every token.
    pub life: Millis,
    /// Whether the tokens of `az` and of sign-ins name nobody.
    pub is_opaque: bool,
    pub fault: Cell<Option<Fault>>,
    pub is_disk_full: Cell<bool>,
    /// Who answers a prompt.
    pub browser_login: Cell<Person>,
    /// Who `az`'s profile names.
    pub az_login: Cell<Person>,
    pub command_login: Cell<Person>,
    /// Who either program answers as when a variable says so. No file shows it.
    pub wrapper_login: Cell<Person>,
    pub device_codes: RefCell<Vec<DeviceCode>>,
    /// The credential that showed each device code. A callback must be `Send`, so this has a lock.
    pub prompts: Arc<Mutex<BTreeMap<usize, usize>>>,
    rng: RefCell<Rng>,
    disk: RefCell<Disk>,
    oracle: RefCell<Oracle>,
}

impl World {
    pub(crate) fn draw(mut rng: Rng, prints: bool) -> Self {
        let clock = Arc::new(Clock::draw(&mut rng));
        let (life, is_opaque) = (rng.pick(&[20, 60]) * SECOND, rng.one_in(3));
        let mut journal = Journal::new(clock.clone(), prints);
        journal.record("cast", (life, is_opaque));
        Self {
            life,
            is_opaque,
            fault: None.into(),
            is_disk_full: false.into(),
            browser_login: Person::Alice.into(),
            az_login: Person::Alice.into(),
            command_login: Person::Alice.into(),
            wrapper_login: rng.pick(&Person::BOTH).into(),
            device_codes: RefCell::default(),
            prompts: Arc::default(),
            rng: rng.into(),
            disk: Disk::new(clock.clone()).into(),
            oracle: Oracle::new(life, journal).into(),
            clock,
        }
    }

    pub(crate) fn rng(&self) -> RefMut<'_, Rng> {
        self.rng.borrow_mut()
    }

    pub(crate) fn disk(&self) -> RefMut<'_, Disk> {
        self.disk.borrow_mut()
    }

    pub(crate) fn oracle(&self) -> RefMut<'_, Oracle> {
        self.oracle.borrow_mut()
    }

    /// The fault that strikes one answer, if any does, and how long that answer takes.
    pub(crate) fn draw_answer(&self) -> (Option<Fault>, Millis) {
        let mut rng = self.rng();
        let fault = self.fault.get().filter(|_| rng.bool());
        (fault, if fault == Some(Fault::Slow) { rng.i64(1..3 * SECOND) } else { rng.span(300) })
    }

    /// A token for `key` that is made now.
    pub(crate) fn grant(&self, process: usize, key: Key, fault: Option<Fault>) -> Grant {
        let is_opaque = self.is_opaque && !matches!(key.source, Source::App | Source::Command);
        Grant {
            key,
            person: None,
            expires: self.clock.now() + self.life,
            is_opaque,
            // No client could tell that of an opaque token.
            is_for_other_tenant: fault == Some(Fault::OtherTenant) && !is_opaque,
            is_from_wrapper: false,
            prompted: None,
            process,
        }
    }

    /// Waits for an answer that takes `delay`, for at most `timeout`.
    pub(crate) async fn wait_for_answer(
        &self,
        delay: Millis,
        timeout: Millis,
    ) -> Result<(), IoError> {
        self.clock.sleep(delay.min(timeout)).await;
        if delay < timeout {
            Ok(())
        } else {
            Err(IoError { fault: TimedOut, cause: "timed out".into() })
        }
    }
}
