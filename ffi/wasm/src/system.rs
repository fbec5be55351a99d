//! The Go program's variables, and its operating system's rules for paths and time.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use aztoken_settings::system::System;

use crate::go::{Query, ask};

pub(crate) struct GoProcess {
    pub(crate) is_windows: bool,
}

impl System for GoProcess {
    fn is_windows(&self) -> bool {
        self.is_windows
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        ask(Query::Variable, name).map(Into::into)
    }

    fn variables(&self) -> Vec<(OsString, OsString)> {
        let all = ask(Query::Variables, "").unwrap_or_default();
        let pairs = all.split('\0').filter_map(|variable| variable.split_once('='));
        pairs.map(|(name, value)| (name.into(), value.into())).collect()
    }

    fn is_absolute(&self, path: &Path) -> bool {
        ask(Query::IsAbsolute, &path.to_string_lossy()).is_some()
    }

    fn absolute(&self, directory: &Path, path: &Path) -> Option<PathBuf> {
        ask(Query::Absolute, &format!("{}\0{}", directory.display(), path.display()))
            .map(Into::into)
    }

    fn split_paths(&self, list: &OsStr) -> Vec<PathBuf> {
        let entries = ask(Query::SplitPaths, &list.to_string_lossy()).unwrap_or_default();
        entries.split('\0').map(Into::into).collect()
    }

    fn utc_offset_at(&self, seconds: i64) -> Option<i64> {
        ask(Query::UtcOffset, &seconds.to_string())?.parse().ok()
    }

    fn boot_id(&self) -> Option<String> {
        ask(Query::BootId, "")
    }
}
