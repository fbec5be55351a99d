//! A machine that exists only in memory.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use aztoken_core::Fault;
use aztoken_settings::system::{File, IoError, System};
use aztoken_settings::{Answer, Answers, Identity, Question, Result, Settings, resolve};

/// Its working directory is the root.
#[derive(Default)]
pub(crate) struct Machine<'a> {
    pub(crate) is_windows: bool,
    /// `NAME=value`, with spaces between them.
    pub(crate) variables: &'a str,
    /// Each file's path and content.
    pub(crate) files: &'a [(&'a str, &'a str)],
}

impl Machine<'_> {
    /// Repeats `attempt` until it asks nothing. Also returns the paths that each round asked about.
    pub(crate) fn answer<T>(&self, attempt: impl Fn(&Answers) -> T) -> (T, Vec<Vec<String>>) {
        let (mut answers, mut rounds) = (Answers::default(), Vec::new());
        loop {
            let outcome = attempt(&answers);
            let mut paths = Vec::new();
            for question in answers.take_questions() {
                let (path, answer) = match &question {
                    Question::File(path) | Question::FileOrMount(path) => {
                        (path, Answer::File(self.read(path)))
                    }
                    Question::Exists(path) => (path, Answer::Exists(self.read(path).is_ok())),
                    Question::Cloud(_) => panic!("this machine has no network"),
                };
                paths.push(path.display().to_string());
                answers.insert(question, answer);
            }
            if paths.is_empty() {
                return (outcome, rounds);
            }
            rounds.push(paths);
        }
    }

    pub(crate) fn identity(&self, settings: &Settings) -> Result<Identity> {
        self.answer(|answers| resolve(settings, self, answers)).0.map(|it| it.identity)
    }

    fn read(&self, path: &Path) -> Result<File, IoError> {
        let found = self.files.iter().find(|(name, _)| Path::new(name) == path);
        let missing = IoError { fault: Fault::Unreachable, cause: "it is not there".into() };
        found.map(|(_, content)| file(content)).ok_or(missing)
    }
}

impl System for Machine<'_> {
    fn is_windows(&self) -> bool {
        self.is_windows
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        self.variables().into_iter().find(|(it, _)| it == name).map(|(_, value)| value)
    }

    fn variables(&self) -> Vec<(OsString, OsString)> {
        let pairs = self.variables.split_whitespace().filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.into(), value.into())).collect()
    }

    fn is_absolute(&self, path: &Path) -> bool {
        path.to_string_lossy().starts_with(if self.is_windows { "C:" } else { "/" })
    }

    fn absolute(&self, directory: &Path, path: &Path) -> Option<PathBuf> {
        let root = Path::new(if self.is_windows { "C:/" } else { "/" });
        let directory =
            if self.is_absolute(directory) { directory.into() } else { root.join(directory) };
        let joined = if self.is_absolute(path) { path.into() } else { directory.join(path) };
        let plain: PathBuf = joined.components().collect();
        Some(if self.is_windows { plain.to_str()?.replace('/', "\\").into() } else { plain })
    }

    fn split_paths(&self, list: &OsStr) -> Vec<PathBuf> {
        let separator = if self.is_windows { ';' } else { ':' };
        list.to_string_lossy().split(separator).map(PathBuf::from).collect()
    }

    fn utc_offset_at(&self, _: i64) -> Option<i64> {
        Some(0)
    }

    fn boot_id(&self) -> Option<String> {
        None
    }
}

pub(crate) fn file(content: &str) -> File {
    File { bytes: content.as_bytes().to_vec().into(), is_regular: true, modified: None }
}

pub(crate) fn from_env() -> Settings {
    Settings::from_json(r#"{"use_environment": true}"#).unwrap()
}
