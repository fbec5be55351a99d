//! A secret that is given, or that is read from a file for every exchange.

use crate::Fault;
use crate::error::{Outcome, problems};
use crate::flow::{Context, Event, OUT_OF_ORDER, Pending};
use crate::json::without_byte_order_mark;
use crate::span::Span;

problems! {
    MISSING: Config, "the credential's file does not exist",
        "check the path, and that its volume is mounted";
    UNREADABLE: Config, "the credential's file cannot be read",
        "name a text file that this user may read";
    OVERSIZED: TooLarge, "the credential's file is over 1 MiB",
        "name the file that holds the credential alone";
}

/// Where a secret or an assertion comes from.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Material<'a> {
    /// The value itself.
    Value(&'a str),
    /// A path that is opened again for every exchange, so that rotation needs no restart.
    File(&'a str),
}

impl Material<'_> {
    /// Keeps the value and returns `None`, or returns the step that reads it.
    pub(super) fn load(self, cx: &mut Context<'_>, event: Event) -> Outcome<Option<Pending>> {
        let value = match (self, event) {
            (Self::Value(value), _) => cx.copy_in([value.as_bytes()]).map(|[value]| value)?,
            (Self::File(path), Event::Start) => return cx.read_file(path).map(Some),
            (Self::File(_), Event::Bytes(content)) => {
                let text = without_byte_order_mark(content.bytes(cx.buffer));
                Span::locate(text.trim_ascii(), cx.buffer)
            }
            (_, Event::Fault(Fault::NotFound)) => return Err(&MISSING),
            (_, Event::Fault(Fault::TooLarge)) => return Err(&OVERSIZED),
            (_, Event::Fault(_)) => return Err(&UNREADABLE),
            _ => return Err(&OUT_OF_ORDER),
        };
        cx.keep(value);
        Ok(None)
    }
}
