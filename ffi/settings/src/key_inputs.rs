//! What was learnt from the machine and is part of a cache key.

use aztoken_core::Fingerprinter;

use crate::environment::Environment;
use crate::secret::Secret;

/// Reads variables that describe the machine, and remembers them in order for a fingerprint.
/// They are read whether or not `use_environment` is set.
pub(crate) struct KeyInputs<'a> {
    pub(crate) environment: &'a Environment<'a>,
    inputs: Vec<(&'static str, Secret)>,
}

impl<'a> KeyInputs<'a> {
    pub(crate) fn new(environment: &'a Environment<'a>) -> Self {
        Self { environment, inputs: Vec::new() }
    }

    pub(crate) fn read(&mut self, name: &'static str) -> Option<Secret> {
        self.note(name, self.environment.get(name).as_deref())
    }

    pub(crate) fn read_from_process(&mut self, name: &'static str) -> Option<Secret> {
        self.note(name, self.environment.get_from_process(name).as_deref())
    }

    /// Remembers `value` under a label, and returns it trimmed.
    pub(crate) fn note(&mut self, label: &'static str, value: Option<&str>) -> Option<Secret> {
        let value = Secret::from(value?.trim());
        self.inputs.push((label, value.clone()));
        Some(value)
    }

    /// The bytes in all values so far.
    pub(crate) fn text_len(&self) -> usize {
        self.inputs.iter().map(|(_, value)| value.len()).sum()
    }

    pub(crate) fn add_to(&self, fingerprint: &mut Fingerprinter) {
        for (label, value) in &self.inputs {
            fingerprint.add(label.as_bytes()).add(value.as_bytes());
        }
    }
}
