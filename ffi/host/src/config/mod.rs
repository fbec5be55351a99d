//! Reads the credential files that other tools already have.
//!
//! [`syntax`] makes a tree of any JSON, YAML or `.env`. [`formats`] finds the identities in it and
//! reads one as its own tool would. [`trust`] keeps a tenant's document to what is the tenant's.

mod clouds;
mod document;
mod formats;
mod node;
mod syntax;
mod trust;

pub(crate) use document::Document;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{fmt, fs, io};

use crate::files::{self, MAX_FILE};
use crate::secret::SecretBytes;
use crate::settings::Environment;
use crate::{Error, Result, Settings, join};
use formats::{Candidate, Secrets};
use node::{Node, Place};
use trust::Trust;

/// A document that holds one identity or several, in any format that aztoken knows.
///
/// [`Settings::from_file`] and [`Settings::from_data`] are short for the common cases.
#[derive(Clone)]
#[must_use]
pub struct Config {
    input: Input,
    identity: Option<String>,
    allowed: Vec<String>,
    /// Finds the file, and the files and variables that it points to.
    environment: Environment,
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
        Self { input, identity: None, allowed: Vec::new(), environment: Environment::default() }
    }

    pub(crate) fn environment(self, environment: Environment) -> Self {
        Self { environment, ..self }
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
    pub fn identities(&self) -> Result<Vec<String>> {
        Ok(formats::find(&self.parse()?)?.iter().map(Candidate::label).collect())
    }

    /// Its settings. Any that are set on the result override them.
    pub fn read(&self) -> Result<Settings> {
        let (trust, roots) = (self.trust()?, self.parse()?);
        let candidate = self.pick(formats::find(&roots)?)?;
        candidate.read(&Secrets::among(&roots), &trust).map(Settings::of_document)
    }

    /// Each identity's name and settings, from one reading of the file.
    pub(crate) fn read_each(&self) -> Result<Vec<(String, Result<Settings>)>> {
        let (trust, roots) = (self.trust()?, self.parse()?);
        let (candidates, mut names) = (formats::find(&roots)?, HashSet::new());
        let repeated = candidates.iter().map(Candidate::label).find(|it| !names.insert(it.clone()));
        if let Some(name) = repeated {
            // It fails, and says where they are.
            return self.clone().identity(name).pick(candidates).map(|_| Vec::new());
        }
        let secrets = Secrets::among(&roots);
        let read = |it: &Candidate| it.read(&secrets, &trust).map(Settings::of_document);
        Ok(candidates.iter().map(|it| (it.label(), read(it))).collect())
    }

    fn trust(&self) -> Result<Trust> {
        let Input::File(path) = &self.input else { return Trust::tenant(&self.allowed) };
        let mut directory = self.locate(path)?;
        if !directory.is_dir() {
            directory.pop();
        }
        Ok(Trust::Operator(self.environment.in_directory(directory)))
    }

    fn locate(&self, path: &Path) -> Result<PathBuf> {
        // It would name the working directory.
        if path.as_os_str().is_empty() {
            let hint = "name a file, or a mounted Secret's directory";
            return Err(Error::config("the path is empty", hint));
        }
        self.environment.locate(path)
    }

    fn name(&self) -> String {
        match &self.input {
            Input::File(path) => path.display().to_string(),
            Input::Data(_) => "the document".into(),
            Input::Keys(_) => "the Secret".into(),
        }
    }

    fn parse(&self) -> Result<Vec<Rc<Node>>> {
        let place = Place::whole(self.name());
        let keys = match &self.input {
            Input::Data(bytes) => return syntax::parse(bytes, &place),
            Input::File(path) => {
                let path = self.locate(path)?;
                let unreadable = |error| unreadable(&path, &error);
                if !path.is_dir() {
                    return syntax::parse(&files::read(&path).map_err(unreadable)?, &place);
                }
                read_mount(&path).map_err(unreadable)?
            }
            Input::Keys(keys) => {
                keys.iter().map(|(key, value)| (key.clone(), value.clone(), None)).collect()
            }
        };
        if keys.iter().map(|(key, value, _)| key.len() + value.len()).sum::<usize>() > MAX_FILE {
            return Err(syntax::too_large(&place));
        }
        Ok(vec![Node::secret(keys, &place)])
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

impl Settings {
    /// Reads the operator's own file or mounted Secret, in any [known format](Config). Settings
    /// that are set afterwards override it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Config::file(path.as_ref()).read()
    }

    /// Reads a tenant's document, which cannot run a command, read a file, redirect a request or
    /// use this process's own identity. [`Config`] takes a Secret's keys, and can allow more.
    pub fn from_data(bytes: impl AsRef<[u8]>) -> Result<Self> {
        Config::data(bytes).read()
    }

    fn of_document(document: Document) -> Self {
        Self { document: Some(Arc::new(document)), ..Self::new() }
    }
}

/// Each key of a mounted Secret, with its path. Kubernetes' own entries start with two dots.
fn read_mount(directory: &Path) -> io::Result<Vec<(String, SecretBytes, Option<String>)>> {
    let (mut keys, mut total) = (Vec::new(), 0);
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let (Ok(key), path) = (entry.file_name().into_string(), entry.path()) else { continue };
        if !key.starts_with("..") && path.is_file() {
            let value = files::read(&path)?;
            total += key.len() + value.len();
            if total > MAX_FILE {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            keys.push((key, value, path.to_str().map(str::to_owned)));
        }
    }
    keys.sort_unstable_by(|(one, ..), (other, ..)| one.cmp(other));
    Ok(keys)
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    let place = Place::whole(path.display().to_string());
    match error.kind() {
        io::ErrorKind::FileTooLarge => syntax::too_large(&place),
        _ => Error::config(
            format!("cannot read {place}: {error}"),
            "check the path, and that this user may read it",
        ),
    }
}
