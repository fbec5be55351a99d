//! The last pass over a checklist. No check shows a secret on purpose, but people put one into
//! the wrong setting, and that is just when they ask for a diagnosis.

use super::Check;
use crate::Settings;
use crate::redact::{REDACTED, Redactor, holds_a_credential, printable};
use crate::settings::{Environment, Name, secrets};

pub(super) struct Censor(Redactor);

impl Censor {
    /// It needs no credential, since the settings may not resolve.
    pub(super) fn new(settings: &Settings) -> Self {
        let from_document = settings.document.iter().flat_map(|document| &document.values);
        let values = settings.values.iter().chain(from_document);
        let mut redactor = Redactor::default();
        redactor.add(values.flat_map(|(name, value)| secrets::in_setting(*name, value)));
        redactor.add(settings.environment.given_secrets());
        redactor.add(Environment::process_secrets());
        Self(redactor)
    }

    /// Adds what a file holds in place of the setting `name`.
    pub(super) fn learn(&mut self, name: Name, content: &[u8]) {
        self.0.add(secrets::in_file(name, content));
    }

    pub(super) fn clean(&self, check: &mut Check) {
        let details = check.details.iter_mut().flat_map(|(label, text)| [label, text]);
        for text in details.chain([&mut check.summary]).chain(&mut check.hint) {
            let known = printable(&self.0.without_known(text));
            *text = crate::join(known.split(' ').map(clean_word), " ");
        }
    }
}

fn clean_word(word: &str) -> String {
    if holds_a_credential(word) {
        return REDACTED.into();
    }
    match word.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?))) {
        Some((scheme, (user, host))) if user.contains(':') => format!("{scheme}://{host}"),
        _ => word.into(),
    }
}
