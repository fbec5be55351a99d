//! The questions that resolving asks its caller, in place of doing I/O.

use std::cell::RefCell;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::cloud::CloudQuery;
use crate::error::{Error, Result};
use crate::system::{File, IoError};

/// Something that only I/O can tell.
#[derive(Clone, PartialEq, Eq)]
pub enum Question {
    /// A file's content. The answer is [`Answer::File`].
    File(PathBuf),
    /// The same, but for a directory the answer is [`Answer::Mount`].
    FileOrMount(PathBuf),
    /// Whether anything is at a path. The answer is [`Answer::Exists`].
    Exists(PathBuf),
    /// A custom cloud's endpoints. The answer is [`Answer::Cloud`].
    Cloud(Box<CloudQuery>),
}

/// The reply to a [`Question`].
#[derive(Clone, Serialize, Deserialize)]
pub enum Answer {
    /// A file, or why it or a directory cannot be read.
    File(Result<File, IoError>),
    /// A directory's regular files, by name, in any order.
    Mount(Vec<(String, File)>),
    /// Whether anything is at the path.
    Exists(bool),
    /// The cloud, packed by [`aztoken_core::cloud::Document::pack`].
    Cloud(Result<Arc<str>>),
}

/// The answers so far, and the questions that are still open.
///
/// A function that takes this never waits. When an answer is missing, it notes the question and
/// fails. The caller takes the questions, inserts their answers and calls the function again. The
/// result that leaves no question is the real one.
#[derive(Default)]
pub struct Answers {
    answered: Vec<(Question, Answer)>,
    open: RefCell<Vec<Question>>,
}

impl Answers {
    /// The questions that the last attempt left, each once.
    pub fn take_questions(&mut self) -> Vec<Question> {
        mem::take(self.open.get_mut())
    }

    /// Keeps `answer` for every later attempt.
    pub fn insert(&mut self, question: Question, answer: Answer) {
        self.answered.push((question, answer));
    }

    /// The outer error is for a missing answer, and must end the attempt.
    pub(crate) fn file(&self, path: &Path) -> Result<Result<File, IoError>> {
        match self.get(Question::File(path.into()))? {
            Answer::File(file) => Ok(file.clone()),
            _ => Err(wrong_answer()),
        }
    }

    pub(crate) fn exists(&self, path: &Path) -> Result<bool> {
        match self.get(Question::Exists(path.into()))? {
            Answer::Exists(exists) => Ok(*exists),
            _ => Err(wrong_answer()),
        }
    }

    pub(crate) fn cloud(&self, query: CloudQuery) -> Result<Arc<str>> {
        match self.get(Question::Cloud(query.into()))? {
            Answer::Cloud(packed) => packed.clone(),
            _ => Err(wrong_answer()),
        }
    }

    pub(crate) fn get(&self, question: Question) -> Result<&Answer> {
        if let Some((_, answer)) = self.answered.iter().find(|(asked, _)| *asked == question) {
            return Ok(answer);
        }
        let mut open = self.open.borrow_mut();
        if !open.contains(&question) {
            open.push(question);
        }
        Err(unanswered())
    }

    /// Fails if a question is open. It ends an attempt that went on after an error.
    pub(crate) fn check_complete(&self) -> Result<()> {
        if self.open.borrow().is_empty() { Ok(()) } else { Err(unanswered()) }
    }
}

fn unanswered() -> Error {
    Error::config("the settings need a file or a cloud", "answer the open questions, and try again")
}

pub(crate) fn wrong_answer() -> Error {
    Error::config("an answer does not fit its question", "this is a bug in the driver; report it")
}
