//! Settings with the place that each came from.

use std::fmt;

use aztoken_core::Fingerprinter;

use crate::secret::Secret;
use crate::settings::{Environment, Name, Value, needs_expansion};
use crate::{Error, Result, SettingKind, join};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Explicit,
    /// A file or a Secret.
    Document,
    /// The setting's own `AZTOKEN_*` variable.
    OwnVariable(Name),
    Variable(&'static str),
    /// It follows from other settings or from the machine.
    Implied,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Explicit => f.write_str("the settings"),
            Self::Document => f.write_str("the config file"),
            Self::OwnVariable(name) => f.write_str(&name.variable()),
            Self::Variable(variable) => f.write_str(variable),
            Self::Implied => f.write_str("the defaults"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Values {
    /// Sorted by name.
    entries: Vec<(Name, Value, Origin)>,
    /// The secrets of the variables that the caller gave, kept only to be struck out of quoted
    /// text. They are no part of the fingerprint.
    pub(super) unused_secrets: Box<[Secret]>,
}

impl Values {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &(Name, Value, Origin)> {
        self.entries.iter()
    }

    pub(super) fn set(&mut self, name: Name, value: Value, origin: Origin) {
        match self.entries.binary_search_by_key(&name, |(name, ..)| *name) {
            Ok(at) => self.entries[at] = (name, value, origin),
            Err(at) => self.entries.insert(at, (name, value, origin)),
        }
    }

    /// Sets `name` from a variable's text, unless it has a value. An error names the variable.
    pub(super) fn fill(&mut self, name: Name, text: Option<&str>, origin: Origin) -> Result<()> {
        if let (None, Some(text)) = (self.get(name), text) {
            let blame = |error: Error| {
                Error::config(format!("{origin}: {}", error.message()), error.hint())
            };
            self.set(name, Value::parse(name, text).map_err(blame)?, origin);
        }
        Ok(())
    }

    pub(super) fn remove(&mut self, name: Name) {
        self.entries.retain(|(other, ..)| *other != name);
    }

    pub(super) fn get(&self, name: Name) -> Option<&Value> {
        self.iter().find(|(other, ..)| *other == name).map(|(_, value, _)| value)
    }

    pub(super) fn origin(&self, name: Name) -> Option<Origin> {
        self.iter().find(|(other, ..)| *other == name).map(|(.., origin)| *origin)
    }

    /// Whether it is set, and not a flag that is off.
    pub(crate) fn has(&self, name: Name) -> bool {
        self.get(name).is_some_and(Value::is_on)
    }

    pub(crate) fn text(&self, name: Name) -> Option<&str> {
        if let Some(Value::Text(text)) = self.get(name) { Some(text) } else { None }
    }

    pub(crate) fn list(&self, name: Name) -> &[String] {
        if let Some(Value::List(items)) = self.get(name) { items } else { &[] }
    }

    pub(super) fn millis(&self, name: Name) -> Option<u32> {
        if let Some(Value::Seconds(seconds)) = self.get(name) { Some(seconds.millis) } else { None }
    }

    /// The name that the user gave it by.
    pub(super) fn spelling(&self, name: Name) -> String {
        match self.origin(name) {
            Some(origin @ (Origin::OwnVariable(_) | Origin::Variable(_))) => origin.to_string(),
            _ => name.to_string(),
        }
    }

    pub(super) fn describe(&self, names: &[Name]) -> String {
        join(
            names
                .iter()
                .filter_map(|&name| Some(format!("{name} {}", self.get(name)?.shown(name)))),
            ", ",
        )
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &str> {
        let secret = self.iter().filter(|(name, ..)| name.setting().kind() == SettingKind::Secret);
        secret.filter_map(|(name, ..)| self.text(*name))
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        let paths = self.iter().filter(|(name, ..)| name.setting().kind() == SettingKind::Path);
        paths.filter_map(|(name, ..)| self.text(*name))
    }

    pub(super) fn text_len(&self) -> usize {
        let len = |(_, value, _): &(Name, Value, Origin)| match value {
            Value::Text(text) => text.len(),
            Value::List(items) => items.iter().map(|item| item.len() + 1).sum(),
            _ => 0,
        };
        self.iter().map(len).sum()
    }

    pub(super) fn make_paths_absolute(&mut self, environment: &Environment) -> Result<()> {
        for (name, value, _) in &mut self.entries {
            match value {
                Value::Text(path) if name.setting().kind() == SettingKind::Path => {
                    *path = environment.absolute(path)?.into();
                }
                // Any other program is looked for when it runs.
                Value::List(words)
                    if *name == Name::Command && needs_expansion(words[0].as_ref()) =>
                {
                    words[0] = environment.absolute(&words[0])?;
                }
                _ => {}
            }
        }
        self.entries.shrink_to_fit();
        Ok(())
    }

    /// Adds all but the settings that cannot change a token. `source` is added in its one spelling.
    pub(super) fn add_to(&self, fingerprint: &mut Fingerprinter) {
        let neutral = [
            Name::TimeoutSeconds,
            Name::KeepWarm,
            Name::UseEnvironment,
            Name::Source,
            Name::CacheDir,
        ];
        for (name, value, _) in
            self.iter().filter(|(name, value, _)| !neutral.contains(name) && value.is_on())
        {
            fingerprint.add(name.setting().name().as_bytes());
            match value {
                Value::Text(text) => fingerprint.add(text.as_bytes()),
                Value::List(items) => fingerprint.add(items.join("\0").as_bytes()),
                other => fingerprint.add(other.shown(*name).as_bytes()),
            };
        }
    }
}
