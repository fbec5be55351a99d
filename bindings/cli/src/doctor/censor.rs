//! The last pass over a checklist. No check shows a secret on purpose, but people put one into
//! the wrong setting, and that is just when they ask for a diagnosis.

use aztoken::binding::ThisProcess;
use aztoken_settings::redact::{REDACTED, Redactor, holds_a_credential};
use aztoken_settings::text::{join, printable};
use aztoken_settings::{Name, Settings, secret_search};

use super::check::Check;

pub(super) struct Censor(Redactor);

impl Censor {
    /// It needs no credential, since the settings may not resolve.
    pub(super) fn new(settings: &Settings) -> Self {
        let mut redactor = Redactor::default();
        redactor.add(settings.secrets(&ThisProcess));
        Self(redactor)
    }

    /// Adds what a file holds in place of the setting `name`.
    pub(super) fn learn(&mut self, name: Name, content: &[u8]) {
        self.0.add(secret_search::in_file(name, content));
    }

    pub(super) fn clean(&self, check: &mut Check) {
        let details = check.details.iter_mut().flat_map(|(label, text)| [label, text]);
        for text in details.chain([&mut check.summary]).chain(&mut check.hint) {
            let known = printable(&self.0.without_known(text));
            *text = join(known.split(' ').map(clean_word), " ");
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
