//! The last pass over a checklist. No check shows a secret on purpose, but people put one into
//! the wrong setting, and that is just when they ask for a diagnosis.

use super::Check;
use crate::plan::secret_variables;
use crate::redact::printable;
use crate::secret::Secret;
use crate::settings::{Value, looks_like_a_secret};
use crate::{SettingKind, Settings};

const REDACTED: &str = "[redacted]";
/// A shorter secret may be an ordinary word, and striking that out would give it away.
const SHORTEST_SECRET: usize = 8;

pub(super) struct Censor(Vec<Secret>);

impl Censor {
    pub(super) fn new(settings: &Settings) -> Self {
        let variables = secret_variables().filter_map(|name| settings.environment.get(&name));
        let given = settings.values.iter().filter_map(|(name, value)| match value {
            Value::Text(text) if name.setting().kind() == SettingKind::Secret => Some(text.clone()),
            _ => None,
        });
        Self(variables.chain(given).collect())
    }

    pub(super) fn learn<'a>(&mut self, secrets: impl IntoIterator<Item = &'a str>) {
        self.0.extend(secrets.into_iter().map(Secret::from));
    }

    pub(super) fn clean(&self, check: &mut Check) {
        let details = check.details.iter_mut().flat_map(|(label, text)| [label, text]);
        for text in details.chain([&mut check.summary]).chain(&mut check.hint) {
            let secrets = self.0.iter().map(|secret| secret.trim());
            for secret in secrets.filter(|secret| secret.len() >= SHORTEST_SECRET) {
                *text = text.replace(secret, REDACTED);
            }
            *text = crate::join(printable(text).split(' ').map(clean_word), " ");
        }
    }
}

fn clean_word(word: &str) -> String {
    let is_secret = |part: &str| part.starts_with("eyJ") || looks_like_a_secret(part);
    if word.split(['/', '\\', '=', '(', '"', '\'', ',']).any(is_secret) {
        return REDACTED.into();
    }
    match word.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?))) {
        Some((scheme, (user, host))) if user.contains(':') => format!("{scheme}://{host}"),
        _ => word.into(),
    }
}
