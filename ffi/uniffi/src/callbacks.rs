//! Asks Python for an assertion, or to show a prompt.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use aztoken::Settings;
use aztoken::binding::PerProcess;
use aztoken::binding::questions::{self, Answer, Question, Role};

/// One object serves all credentials, each of which has a number. So it is never freed, which a
/// thread of ours might otherwise do after Python has ended.
///
/// Both methods must return at once, and give the reply from a thread of Python's own. Python ends
/// a thread that is still in it at exit, which would abort the process if that were one of ours.
#[uniffi::export(callback_interface)]
pub(crate) trait Callbacks: Send + Sync {
    fn assertion(&self, number: u64, audience: String, reply: Arc<Reply>);
    fn prompt(&self, number: u64, url: String, user_code: String, reply: Arc<Reply>);
}

static CALLBACKS: OnceLock<Box<dyn Callbacks>> = OnceLock::new();
/// Read-locked while a thread of ours is in Python.
static HAS_STOPPED: PerProcess<RwLock<bool>> = PerProcess::new();

#[uniffi::export]
fn start_callbacks(callbacks: Box<dyn Callbacks>) {
    CALLBACKS.get_or_init(|| callbacks);
}

/// Waits until no thread of ours is in Python, and lets none in again.
#[uniffi::export]
fn stop_callbacks() {
    *HAS_STOPPED.get_or_init(RwLock::default).write().unwrap_or_else(PoisonError::into_inner) =
        true;
}

/// Where one question's answer goes. To drop it unanswered cancels the fetch.
#[derive(uniffi::Object)]
pub(crate) struct Reply {
    answer: Sender<Answer>,
    seconds: f64,
}

#[uniffi::export]
impl Reply {
    /// How long the fetch waits for it.
    fn seconds(&self) -> f64 {
        self.seconds
    }

    /// The assertion, or anything for a prompt.
    fn give(&self, text: String) {
        let _ = self.answer.send(Ok(text.into()));
    }

    fn fail(&self, words: String) {
        let _ = self.answer.send(Err(words));
    }
}

pub(crate) fn add_to(settings: Settings, role: Role, number: u64) -> Settings {
    questions::answered_by(settings, role, move |question, timeout| {
        let (answer, answers) = mpsc::channel();
        ask(number, question, Reply { answer, seconds: timeout.as_secs_f64() }.into());
        questions::wait_for(&answers, role, timeout)
    })
}

fn ask(number: u64, question: Question, reply: Arc<Reply>) {
    let has_stopped = HAS_STOPPED.get_or_init(RwLock::default).read();
    let has_stopped = has_stopped.unwrap_or_else(PoisonError::into_inner);
    let Some(callbacks) = CALLBACKS.get().filter(|_| !*has_stopped) else { return };
    match question {
        Question::Assertion { audience } => callbacks.assertion(number, audience, reply),
        Question::Prompt { url, user_code } => callbacks.prompt(number, url, user_code, reply),
    }
}
