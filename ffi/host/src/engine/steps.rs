//! Does the I/O that a flow asks for.

use std::io;
use std::time::Duration;

use aztoken_core::{Answer, Fault, Step};

use super::lanes::Lane;
use crate::explain::Circumstances;
use crate::files::{self, Seen};
use crate::net::{self, Network};
use crate::plan::Plan;
use crate::secret::SecretBytes;
use crate::{Error, HttpResponse, Result};
use aztoken_core::http::Peer;

/// What a job remembers of its steps.
#[derive(Default)]
pub(super) struct Steps {
    pub(super) last: Circumstances,
    /// The credential's files, as they were last read.
    pub(super) files: Vec<Seen>,
}

/// An [`Answer`] that owns its bytes.
pub(super) enum Done {
    Reply(HttpResponse),
    Bytes(SecretBytes),
    Fault(Fault),
}

impl Done {
    pub(super) fn answer(&self) -> Answer<'_> {
        match self {
            Self::Reply(response) => Answer::Reply(response.borrowed()),
            Self::Bytes(bytes) => Answer::Bytes(bytes),
            Self::Fault(fault) => Answer::Fault(*fault),
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Reply(response) => response.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Fault(_) => 0,
        }
    }
}

impl Lane {
    pub(super) fn of(step: &Step<'_>) -> Self {
        match step {
            Step::Http(request) => Self {
                name: format!("{}:{}", request.url.host().to_ascii_lowercase(), request.url.port()),
                // IMDS serves five requests at a time, to a whole machine.
                width: if request.peer == Peer::ManagedIdentity { 5 } else { 64 },
            },
            _ => Self { name: "files".into(), width: 64 },
        }
    }
}

impl Steps {
    /// An `Err` ends the fetch. Whatever the flow can judge goes back to it as a fault.
    pub(super) fn perform(
        &mut self,
        step: Step<'_>,
        plan: &Plan,
        network: &Network,
        time_left: Duration,
    ) -> Result<Done> {
        let (target, result) = match step {
            Step::Http(request) => {
                let reply = network.send(request, &plan.egress, time_left);
                if let Ok(reply) = &reply {
                    log::debug!("{} answered {}", request.url.authority(), reply.borrowed().status);
                }
                (
                    request.url.authority(),
                    reply.map(Done::Reply).map_err(|error| (net::fault(&error), error)),
                )
            }
            Step::ReadFile(path) => {
                let content = files::read(path);
                self.files = vec![Seen::new(path, &content)];
                (path, content.map(Done::Bytes).map_err(|error| (file_fault(&error), error)))
            }
            _ => {
                return Err(Error::config(
                    "this source needs a step that this build lacks",
                    "use another source",
                ));
            }
        };
        self.last = Circumstances { target: target.to_owned(), cause: None };
        result.or_else(|(fault, error)| match error.downcast::<Error>() {
            Ok(error) => Err(error),
            Err(error) => {
                log::debug!("{target}: {fault:?}");
                self.last.cause = Some(error.to_string());
                Ok(Done::Fault(fault))
            }
        })
    }
}

fn file_fault(error: &io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::NotFound => Fault::NotFound,
        io::ErrorKind::FileTooLarge => Fault::TooLarge,
        io::ErrorKind::InvalidData => Fault::Malformed,
        _ => Fault::Denied,
    }
}
