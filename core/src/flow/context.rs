//! What a source works with: the request, the buffer and the offsets into it.
//!
//! The buffer starts with one *kept* value, such as the assertion, which outlives steps. The rest
//! holds the current step, and then its answer.

use super::{Pending, Progress, Reply};
use crate::error::{Outcome, Problem, TOO_SMALL};
use crate::http::Headers;
use crate::request::is_visible;
use crate::span::Span;
use crate::writer::Writer;
use crate::{Now, TokenRequest, UnixTime};

pub(crate) struct Context<'a> {
    pub(crate) request: TokenRequest<'a>,
    pub(crate) buffer: &'a mut [u8],
    pub(crate) progress: Progress,
    pub(crate) now: Now,
}

impl Context<'_> {
    pub(crate) fn kept(&self) -> &[u8] {
        Span::at(0, self.progress.kept).bytes(self.buffer)
    }

    /// Makes `value` the kept value, in place of the last.
    pub(crate) fn keep(&mut self, value: Span) {
        self.progress.kept = value.move_down(self.buffer, 0).end;
    }

    /// Keeps `text`, trimmed, if that is one word of visible ASCII.
    pub(crate) fn keep_line(&mut self, text: Span, otherwise: &'static Problem) -> Outcome<()> {
        let line = Some(text.bytes(self.buffer).trim_ascii()).filter(|line| is_visible(line));
        self.keep(Span::locate(line.ok_or(otherwise)?, self.buffer));
        Ok(())
    }

    /// Lets `write` fill the room after the kept value, which it is given to read.
    pub(crate) fn write<const N: usize>(
        &mut self,
        write: impl FnOnce(&mut Writer<'_>, &[u8]) -> [Span; N],
    ) -> Outcome<[Span; N]> {
        let start = self.progress.kept;
        let (kept, room) = self.buffer.split_at_mut_checked(start).unwrap_or_default();
        let mut writer = Writer::after(start, room);
        let parts = write(&mut writer, kept);
        match writer.len() {
            needed if needed > self.buffer.len() => Err(self.too_small(needed)),
            _ => Ok(parts),
        }
    }

    pub(crate) fn copy_in<const N: usize>(&mut self, parts: [&[u8]; N]) -> Outcome<[Span; N]> {
        self.write(|out, _| parts.map(|part| out.bytes(part).cut()))
    }

    pub(crate) fn too_small(&mut self, needed: usize) -> &'static Problem {
        self.progress.details.needed = Some(needed);
        &TOO_SMALL
    }

    pub(crate) fn read_file(&mut self, path: &str) -> Outcome<Pending> {
        self.copy_in([path.as_bytes()]).map(|[path]| Pending::ReadFile(path))
    }

    pub(crate) fn headers(&self, reply: Reply) -> Headers<'_> {
        Headers::new(reply.headers.bytes(self.buffer))
    }

    /// The server's time when the request was sent, as well as it is known.
    pub(crate) fn server_time(&self, reply: Reply) -> Option<UnixTime> {
        self.headers(reply).server_time().or(self.progress.asked.wall())
    }
}
