//! Asks Python for an assertion, or to show a prompt.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use aztoken::Settings;
use aztoken::binding::{self, PerProcess, Role};
use aztoken_engine::CallbackRequest;
use aztoken_session::remote::{self, CallbackQuestion};
use aztoken_settings::secret::Secret;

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
    answer: Mutex<Option<remote::Reply>>,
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
        self.send(Ok(text.into()));
    }

    fn fail(&self, words: String) {
        self.send(Err(words));
    }
}

impl Reply {
    fn send(&self, answer: Result<Secret, String>) {
        let first = self.answer.lock().unwrap_or_else(PoisonError::into_inner).take();
        let _ = first.map(|reply| reply.send(answer));
    }
}

pub(crate) fn add_to(settings: Settings, role: Role, number: u64) -> Settings {
    let in_use = Arc::new(NumberInUse(number));
    binding::answered_by(settings, role, move |question, reply| ask(in_use.0, question, reply))
}

/// It lives as long as a credential or a fetch that could ask the callback with this number.
struct NumberInUse(u64);

impl Drop for NumberInUse {
    fn drop(&mut self) {
        released().push(self.0);
    }
}

/// The numbers, each once, of the callbacks that will not be asked again. Python collects them,
/// since a call into it from a drop could deadlock inside its garbage collector.
#[uniffi::export]
fn take_released_callbacks() -> Vec<u64> {
    std::mem::take(&mut released())
}

fn released() -> MutexGuard<'static, Vec<u64>> {
    static RELEASED: PerProcess<Mutex<Vec<u64>>> = PerProcess::new();
    RELEASED.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
}

fn ask(number: u64, question: CallbackQuestion, reply: remote::Reply) {
    let has_stopped = HAS_STOPPED.get_or_init(RwLock::default).read();
    let has_stopped = has_stopped.unwrap_or_else(PoisonError::into_inner);
    let Some(callbacks) = CALLBACKS.get().filter(|_| !*has_stopped) else { return };
    let reply =
        Reply { answer: Some(reply).into(), seconds: question.timeout.as_secs_f64() }.into();
    match question.request {
        CallbackRequest::Assertion { audience, .. } => callbacks.assertion(number, audience, reply),
        CallbackRequest::Prompt { url, user_code } => {
            callbacks.prompt(number, url, user_code, reply)
        }
        CallbackRequest::Signature { .. } => {}
    }
}
