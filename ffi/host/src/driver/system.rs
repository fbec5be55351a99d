//! What the crates without I/O are told about this process and machine.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use aztoken_settings::system::System;

use crate::sys;

/// This process's variables, and this machine's rules for paths and time.
pub struct ThisProcess;

impl System for ThisProcess {
    fn is_windows(&self) -> bool {
        sys::IS_WINDOWS
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        env::var_os(name)
    }

    fn variables(&self) -> Vec<(OsString, OsString)> {
        env::vars_os().collect()
    }

    fn is_absolute(&self, path: &Path) -> bool {
        path.is_absolute()
    }

    fn absolute(&self, directory: &Path, path: &Path) -> Option<PathBuf> {
        std::path::absolute(directory.join(path)).ok()
    }

    fn split_paths(&self, list: &OsStr) -> Vec<PathBuf> {
        env::split_paths(list).collect()
    }

    fn utc_offset_at(&self, seconds: i64) -> Option<i64> {
        sys::offset_from_utc(seconds)
    }

    fn boot_id(&self) -> Option<String> {
        sys::boot_id()
    }
}
