//! Variables that describe the machine. They are read whenever a source needs them.

use aztoken_core::Fingerprinter;

use crate::Result;
use crate::program::Launcher;
use crate::secret::Secret;
use crate::settings::Environment;

/// Remembers what was read, for the fingerprint.
pub(crate) struct Facts<'a> {
    pub(crate) environment: &'a Environment,
    read: Vec<(&'static str, Secret)>,
}

impl<'a> Facts<'a> {
    pub(super) fn new(environment: &'a Environment) -> Self {
        Self { environment, read: Vec::new() }
    }

    pub(crate) fn read(&mut self, name: &'static str) -> Option<Secret> {
        self.note(name, self.environment.get(name))
    }

    pub(crate) fn read_from_process(&mut self, name: &'static str) -> Option<Secret> {
        self.note(name, self.environment.of_process(name))
    }

    /// For programs that run in `directory`. Which ones are found depends on that and on `PATH`.
    pub(super) fn launcher(&mut self, directory: &str) -> Result<Launcher> {
        let directory = self.environment.absolute(directory)?;
        self.read("PATH");
        self.note("directory", Some(directory.as_str().into()));
        Ok(Launcher::new(self.environment, directory.into()))
    }

    pub(super) fn note(&mut self, name: &'static str, value: Option<Secret>) -> Option<Secret> {
        let value = Secret::from(value?.trim());
        self.read.push((name, value.clone()));
        Some(value)
    }

    pub(super) fn text_len(&self) -> usize {
        self.read.iter().map(|(_, value)| value.len()).sum()
    }

    pub(super) fn add_to(&self, fingerprint: &mut Fingerprinter) {
        for (name, value) in &self.read {
            fingerprint.add(name.as_bytes()).add(value.as_bytes());
        }
    }
}
