//! The library's log, for a thread of Python's to collect. A handler may be slow or may itself ask
//! for a token, so no thread of ours runs one.

use aztoken::binding::Session;

use crate::failure::Result;

#[derive(uniffi::Object)]
pub(crate) struct Log(Session);

#[derive(uniffi::Record)]
pub(crate) struct LogRecord {
    level: String,
    message: String,
}

#[uniffi::export]
impl Log {
    #[uniffi::constructor]
    fn new() -> Self {
        Self(Session::new())
    }

    /// `off`, `warn`, `info` or `debug`.
    fn set_level(&self, level: &str) -> Result<()> {
        Ok(self.0.set_log_level(level)?)
    }

    /// Blocks until there is a record. None means that the log is closed and all has been read.
    fn next(&self) -> Option<LogRecord> {
        self.0.next_record().map(|(level, message)| LogRecord { level: level.into(), message })
    }

    fn close(&self) {
        self.0.close();
    }
}
