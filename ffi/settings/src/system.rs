//! What a driver tells about its process and machine.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use aztoken_core::Fault;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::secret::SecretBytes;

/// Facts that take no waiting. One WebAssembly build serves every operating system, so the rules
/// for paths come from here too.
pub trait System: Send + Sync {
    /// Whether variables and directories have Windows' names.
    fn is_windows(&self) -> bool;

    /// One of the process's variables.
    fn variable(&self, name: &str) -> Option<OsString>;

    /// All of the process's variables.
    fn variables(&self) -> Vec<(OsString, OsString)>;

    /// Whether `path` starts at a root.
    fn is_absolute(&self, path: &Path) -> bool;

    /// `path` from the root, with its links as they are. A relative one counts from `directory`,
    /// and that from the working directory.
    fn absolute(&self, directory: &Path, path: &Path) -> Option<PathBuf>;

    /// The entries of a list such as `PATH`.
    fn split_paths(&self, list: &OsStr) -> Vec<PathBuf>;

    /// How many seconds the local time zone is east of UTC at this Unix time, if that is known.
    fn utc_offset_at(&self, seconds: i64) -> Option<i64>;

    /// A text that differs after a reboot, where the system has one.
    fn boot_id(&self) -> Option<String>;
}

/// A file that a driver has read, as it was saved.
#[derive(Clone, Serialize, Deserialize)]
pub struct File {
    /// At most [`MAX_FILE`](crate::text::MAX_FILE) bytes.
    #[serde(with = "crate::secret::base64")]
    pub bytes: SecretBytes,
    /// False for a pipe, which can be read only once.
    pub is_regular: bool,
    /// When it was last written.
    pub modified: Option<SystemTime>,
}

/// Why a driver could not read a file, run a program or get a reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IoError {
    /// What it means to a flow.
    #[serde(serialize_with = "write_fault", deserialize_with = "read_fault")]
    pub fault: Fault,
    /// The system's words.
    pub cause: String,
}

const FAULTS: [(Fault, &str); 7] = [
    (Fault::Unreachable, "unreachable"),
    (Fault::TimedOut, "timed_out"),
    (Fault::Untrusted, "untrusted"),
    (Fault::Malformed, "malformed"),
    (Fault::TooLarge, "too_large"),
    (Fault::NotFound, "not_found"),
    (Fault::Denied, "denied"),
];

fn write_fault<S: Serializer>(fault: &Fault, out: S) -> Result<S::Ok, S::Error> {
    FAULTS.iter().find(|row| row.0 == *fault).map(|row| row.1).serialize(out)
}

fn read_fault<'de, D: Deserializer<'de>>(input: D) -> Result<Fault, D::Error> {
    let name = <&str>::deserialize(input)?;
    FAULTS.iter().find(|row| row.1 == name).map(|row| row.0).ok_or(de::Error::custom("no fault"))
}

impl File {
    /// Its content, [decoded](crate::text::decode).
    pub fn content(self) -> Result<SecretBytes, IoError> {
        crate::text::decode(self.bytes).ok_or_else(|| IoError {
            fault: Fault::Malformed,
            cause: "it is damaged UTF-16 or UTF-8".into(),
        })
    }
}

impl fmt::Display for IoError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}
