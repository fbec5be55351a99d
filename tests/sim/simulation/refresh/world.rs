//! What lies outside the process: the servers, the files, and the oracle that watches them.

use std::cell::{Cell, RefCell, RefMut};
use std::sync::Arc;

use aztoken_engine::{Exchange, Outcome, Work, WorkError};
use aztoken_settings::system::IoError;

use super::cast::Cast;
use super::oracle::Oracle;
use super::server::Server;
use crate::clock::Clock;
use crate::machine::{Disk, Performer};

pub(crate) struct World {
    pub cast: Cast,
    pub clock: Arc<Clock>,
    pub disk: RefCell<Disk>,
    pub server: RefCell<Server>,
    pub oracle: RefCell<Oracle>,
    /// Set by each reply.
    pub has_replied: Cell<bool>,
}

impl World {
    pub(crate) fn server(&self) -> RefMut<'_, Server> {
        self.server.borrow_mut()
    }

    pub(crate) fn oracle(&self) -> RefMut<'_, Oracle> {
        self.oracle.borrow_mut()
    }

    async fn send(&self, exchange: &Exchange) -> Result<Outcome, IoError> {
        let asked = self.cast.understand(exchange).expect("a request that some caller made");
        let answer = self.server().answer(&asked, &self.clock);
        let flight = self.oracle().request(asked, &answer);
        self.clock.sleep(answer.delay).await;
        self.oracle().reply(&flight, answer.label, answer.meaning);
        self.has_replied.set(true);
        answer
            .reply
            .map(Outcome::Reply)
            .map_err(|fault| IoError { fault, cause: answer.label.into() })
    }
}

impl Performer for World {
    /// Reading a file takes no time, so that the oracle knows to the millisecond when a request is due.
    async fn perform(&self, _process: usize, work: Work) -> Result<Outcome, WorkError> {
        Ok(match work {
            Work::Send(exchange) => self.send(&exchange).await?,
            Work::Read { path, .. } => Outcome::File(self.disk.borrow().read(&path)?),
            _ => unreachable!("these identities only send requests and read their files"),
        })
    }
}
