//! Failures of I/O, as the HTTP client and a flow's caller report them.

/// Why a step could not be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// No connection was made, or it broke before the reply was complete.
    Unreachable,
    /// Time ran out.
    TimedOut,
    /// The server's certificate was not accepted.
    Untrusted,
    /// The reply is not HTTP, or the file is not text.
    Malformed,
    /// The reply, file or output is over its limit.
    TooLarge,
    /// There is no such file or program.
    NotFound,
    /// The file or program may not be used.
    Denied,
}
