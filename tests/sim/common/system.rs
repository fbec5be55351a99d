//! A Unix process that exists only in memory.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use aztoken_settings::system::System;

/// Its working directory is the root, and its time zone is UTC.
#[derive(Default)]
pub struct FakeSystem {
    variables: Mutex<BTreeMap<OsString, OsString>>,
    boot: u32,
}

impl FakeSystem {
    /// A process without variables, on a machine that has been restarted `boot` times.
    pub fn new(boot: u32) -> Self {
        Self { boot, ..Self::default() }
    }

    /// Sets one of the process's variables.
    pub fn set_variable(&self, name: &str, value: &str) {
        self.locked_variables().insert(name.into(), value.into());
    }

    fn locked_variables(&self) -> MutexGuard<'_, BTreeMap<OsString, OsString>> {
        self.variables.lock().expect("nothing panics with this lock")
    }
}

impl System for FakeSystem {
    fn is_windows(&self) -> bool {
        false
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        self.locked_variables().get(OsStr::new(name)).cloned()
    }

    fn variables(&self) -> Vec<(OsString, OsString)> {
        self.locked_variables().clone().into_iter().collect()
    }

    fn is_absolute(&self, path: &Path) -> bool {
        path.has_root()
    }

    fn absolute(&self, directory: &Path, path: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(directory).join(path).components().collect())
    }

    fn split_paths(&self, list: &OsStr) -> Vec<PathBuf> {
        list.to_string_lossy().split(':').map(PathBuf::from).collect()
    }

    fn utc_offset_at(&self, _: i64) -> Option<i64> {
        Some(0)
    }

    fn boot_id(&self) -> Option<String> {
        Some(self.boot.to_string())
    }
}
