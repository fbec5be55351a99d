//! Reads the credential files that other tools already have.
//!
//! [`syntax`] makes a tree of any JSON, YAML or `.env`. [`formats`] finds the identities in it and
//! reads one as its own tool would. [`trust`] keeps a tenant's document to what is the tenant's.

mod clouds;
mod files;
mod formats;
mod reader;
mod trust;

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use crate::answers::wrong_answer;
use crate::environment::GivenEnvironment;
use crate::node::{Kind, Node, Place};
use crate::secret::SecretBytes;
use crate::syntax;
use crate::system::System;
use crate::text::{MAX_FILE, join};
use crate::{Answer, Answers, Error, Question, Result, Settings};
use formats::{Candidate, SecretIndex};
use reader::Reader;
use trust::Trust;

/// A document that holds one identity or several, in any format that aztoken knows.
#[derive(Clone)]
#[must_use]
pub struct Config {
    input: Input,
    identity: Option<String>,
    allowed: Vec<String>,
    /// Finds the file, and the files and variables that it points to.
    environment: GivenEnvironment,
}

#[derive(Clone)]
enum Input {
    File(PathBuf),
    Data(SecretBytes),
    Keys(Vec<(String, SecretBytes)>),
}

impl Config {
    /// The operator's own file, or a mounted Secret's directory. It is trusted.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(Input::File(path.into()))
    }

    /// A tenant's document. It may give only ids, inline secrets and a built-in cloud.
    pub fn data(bytes: impl AsRef<[u8]>) -> Self {
        Self::new(Input::Data(bytes.as_ref().to_vec().into()))
    }

    /// The decoded keys of a tenant's Secret, trusted as little as [`data`](Self::data).
    pub fn keys(keys: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[u8]>)>) -> Self {
        let keys =
            keys.into_iter().map(|(key, value)| (key.into(), value.as_ref().to_vec().into()));
        Self::new(Input::Keys(keys.collect()))
    }

    fn new(input: Input) -> Self {
        Self {
            input,
            identity: None,
            allowed: Vec::new(),
            environment: GivenEnvironment::default(),
        }
    }

    /// Finds the file, and what it points to, with the variables and the directory of `settings`.
    pub fn in_environment_of(self, settings: &Settings) -> Self {
        Self { environment: settings.environment.clone(), ..self }
    }

    /// Picks one of several identities, by `name` or `namespace/name`.
    pub fn identity(self, name: impl Into<String>) -> Self {
        Self { identity: Some(name.into()), ..self }
    }

    /// Lets a tenant's document use these sources and settings too, by their names.
    pub fn allow(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allowed.extend(names.into_iter().map(Into::into));
        self
    }

    /// The names of its identities.
    pub fn identities(&self, system: &dyn System, answers: &Answers) -> Result<Vec<String>> {
        let (roots, _) = self.parse(system, answers)?;
        Ok(formats::find(&roots)?.iter().map(Candidate::label).collect())
    }

    /// Its settings. Any that are set on the result override them.
    pub fn read(&self, system: &dyn System, answers: &Answers) -> Result<Settings> {
        let (roots, trust) = self.parse_with_trust(system, answers)?;
        let candidate = self.pick(formats::find(&roots)?)?;
        settings_of(&candidate, &SecretIndex::among(&roots), Reader::new(&trust, system, answers))
    }

    /// Each identity's name and settings. One attempt notes the questions of them all.
    pub fn read_each(
        &self,
        system: &dyn System,
        answers: &Answers,
    ) -> Result<Vec<(String, Result<Settings>)>> {
        let (roots, trust) = self.parse_with_trust(system, answers)?;
        let (candidates, mut names) = (formats::find(&roots)?, HashSet::new());
        let repeated = candidates.iter().map(Candidate::label).find(|it| !names.insert(it.clone()));
        if let Some(name) = repeated {
            // Picking by that name fails, and the error says where the identities are.
            return self.clone().identity(name).pick(candidates).map(|_| Vec::new());
        }
        let secrets = SecretIndex::among(&roots);
        let read = |it| settings_of(it, &secrets, Reader::new(&trust, system, answers));
        let all = candidates.iter().map(|it| (it.label(), read(it))).collect();
        answers.check_complete().map(|()| all)
    }

    fn name(&self) -> String {
        match &self.input {
            Input::File(path) => path.display().to_string(),
            Input::Data(_) => "the document".into(),
            Input::Keys(_) => "the Secret".into(),
        }
    }

    fn parse_with_trust<'a>(
        &self,
        system: &'a dyn System,
        answers: &Answers,
    ) -> Result<(Vec<Rc<Node>>, Trust<'a>)> {
        if !matches!(self.input, Input::File(_)) {
            let trust = Trust::tenant(&self.allowed)?;
            return Ok((self.parse(system, answers)?.0, trust));
        }
        let mut environment = self.environment.on(system);
        let (roots, directory) = self.parse(system, answers)?;
        environment.given.directory = directory;
        Ok((roots, Trust::Operator(environment)))
    }

    /// The documents, and for a file the directory that its relative paths count from.
    fn parse(
        &self,
        system: &dyn System,
        answers: &Answers,
    ) -> Result<(Vec<Rc<Node>>, Option<PathBuf>)> {
        let place = Place::whole(self.name());
        match &self.input {
            Input::Data(bytes) => Ok((syntax::parse(bytes, &place)?, None)),
            Input::Keys(keys) => {
                if keys.iter().map(|(key, it)| key.len() + it.len()).sum::<usize>() > MAX_FILE {
                    return Err(place.too_large());
                }
                let keys = keys.iter().map(|(key, it)| (key.clone(), Kind::Text(it.clone())));
                Ok((vec![Node::secret(keys.collect(), &place)], None))
            }
            // An empty path would name the working directory.
            Input::File(path) if path.as_os_str().is_empty() => {
                let hint = "name a file, or a mounted Secret's directory";
                Err(Error::config("the path is empty", hint))
            }
            Input::File(path) => {
                let environment = self.environment.on(system);
                let path = environment.locate(path)?;
                match answers.get(Question::FileOrMount(path.clone()))? {
                    Answer::File(file) => {
                        let roots = files::parse_file(file.clone(), &path, &place)?;
                        Ok((roots, Some(environment.directory_of(&path))))
                    }
                    Answer::Mount(keys) => {
                        Ok((vec![files::parse_mount(keys, &path, &place, system)?], Some(path)))
                    }
                    _ => Err(wrong_answer()),
                }
            }
        }
    }

    fn pick(&self, candidates: Vec<Candidate>) -> Result<Candidate> {
        let name = self.name();
        let list = |candidates: &[Candidate]| {
            join(candidates.iter().take(20).map(Candidate::describe), ", ")
        };
        let all = list(&candidates);
        let is_wanted =
            |it: &Candidate| self.identity.as_ref().is_none_or(|name| it.is_called(name));
        let mut wanted: Vec<_> = candidates.into_iter().filter(is_wanted).collect();
        match (wanted.len(), &self.identity) {
            (1, _) => Ok(wanted.remove(0)),
            (0, Some(identity)) if !all.is_empty() => Err(Error::config(
                format!("{name} holds no identity called {identity:.64}"),
                format!("it holds {all}"),
            )),
            (0, _) => Err(Error::config(
                format!("{name} holds no identity in a known format"),
                formats::KNOWN,
            )),
            (count, None) => Err(Error::config(
                format!("{name} holds {count} identities: {all}"),
                "choose one with identity (--identity NAME)",
            )),
            (count, Some(identity)) => Err(Error::config(
                format!("{name} holds {count} identities called {identity:.64}: {}", list(&wanted)),
                "give NAMESPACE/NAME, or rename one",
            )),
        }
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("input", &self.name())
            .field("identity", &self.identity)
            .finish()
    }
}

fn settings_of(
    candidate: &Candidate,
    secrets: &SecretIndex,
    reader: Reader<'_>,
) -> Result<Settings> {
    let document = candidate.read(secrets, reader)?;
    Ok(Settings { document: Some(Arc::new(document)), ..Settings::default() })
}
