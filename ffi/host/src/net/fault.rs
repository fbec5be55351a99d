//! What a failed request means to a flow.

use std::io::{self, ErrorKind};

use aztoken_core::Fault;

pub(crate) fn fault(error: &io::Error) -> Fault {
    match (error.get_ref().and_then(|inner| inner.downcast_ref()), error.kind()) {
        (Some(rustls::Error::InvalidCertificate(_)), _) => Fault::Untrusted,
        (Some(rustls::Error::InvalidMessage(_)), _) | (None, ErrorKind::InvalidData) => {
            Fault::Malformed
        }
        (_, ErrorKind::TimedOut | ErrorKind::WouldBlock) => Fault::TimedOut,
        (_, ErrorKind::FileTooLarge) => Fault::TooLarge,
        _ => Fault::Unreachable,
    }
}
