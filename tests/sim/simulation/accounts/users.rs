//! The processes and their credentials, and the calls that a user can make on them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;

use aztoken_engine::{
    Callback, CallbackHandler, CallbackRequest, Credential, IssuedToken, Outcome, Work, WorkError,
    clear_cache_dir,
};
use aztoken_settings::Result;
use aztoken_sim::FakeSystem;
use fastrand::Rng;

use super::cast::{CACHE_DIR, Identity, Key};
use super::oracle::Removal;
use super::programs::{HOME, LOGIN_VARIABLE, WRAPPER};
use super::world::World;
use super::{authority, files, programs};
use crate::machine::{Machine, Performer, Process, poll_once};

/// More than any process uses, so that nothing is evicted.
const MAX_ENTRIES: usize = 1000;

/// A credential, with its number for the oracle.
#[derive(Clone)]
pub(crate) struct Handle {
    pub number: usize,
    pub identity: Identity,
    pub process: Arc<Process>,
    credential: Arc<Credential>,
}

/// Gets a call's answer when that comes.
pub(crate) type AnswerSlot = Rc<RefCell<Option<Result<Arc<IssuedToken>>>>>;

pub(crate) struct Users {
    pub machine: Machine<World>,
    world: Rc<World>,
    /// How often the machine has been restarted.
    pub boots: u32,
}

impl Performer for World {
    async fn perform(&self, process: usize, work: Work) -> Result<Outcome, WorkError> {
        Ok(match work {
            Work::Send(exchange) => {
                Outcome::Reply(authority::send(self, process, &exchange).await?)
            }
            Work::Run(program) => Outcome::Exit(programs::run(self, process, &program).await?),
            other => files::perform(self, process, other).await?,
        })
    }
}

impl Users {
    pub(crate) fn new(world: Rc<World>, rng: Rng) -> Self {
        Self { machine: Machine::new(world.clone(), world.clock.clone(), rng), world, boots: 0 }
    }

    /// Each is started from another shell.
    pub(crate) fn start_process(&mut self) -> Arc<Process> {
        let process = self.machine.start_process(FakeSystem::new(self.boots), MAX_ENTRIES);
        process.system.set_variable("HOME", HOME);
        for name in ["_", "PWD", "OLDPWD", "SHLVL"] {
            process.system.set_variable(name, &process.id.to_string());
        }
        self.use_wrapper(&process, false);
        process
    }

    pub(crate) fn use_wrapper(&self, process: &Process, is_on: bool) {
        process.system.set_variable(LOGIN_VARIABLE, if is_on { WRAPPER } else { "own" });
        self.world.oracle().variable_changed(process.id, is_on);
    }

    pub(crate) fn build(&self, process: &Arc<Process>, identity: Identity) -> Handle {
        let number = self.world.oracle().built(process.id, identity, self.world.az_login.get());
        let prompt = identity.source.is_sign_in().then(|| self.prompt(number));
        let handler = CallbackHandler { prompt, ..CallbackHandler::default() };
        let credential = process.credential(&identity.settings(), handler, &self.world.disk());
        Handle { number, identity, process: process.clone(), credential }
    }

    /// Asks the engine only if nothing that it has published will do, as a real driver does.
    pub(crate) fn call(&mut self, handle: &Handle, key: Key) -> AnswerSlot {
        let (request, call) = (key.request(), self.world.oracle().called(handle.number, key));
        let (world, slot) = (self.world.clone(), AnswerSlot::default());
        let answer = slot.clone();
        let conclude = move |result: Result<Arc<IssuedToken>>| {
            world.oracle().answered(&call, result.as_ref().map(|token| token.value()));
            answer.replace(Some(result));
        };
        if let Some(token) = handle.process.hit(&handle.credential, &request) {
            self.world.oracle().first_polled(&call, true);
            conclude(Ok(token));
            return slot;
        }
        let mut future = Box::pin(handle.credential.token(&request));
        let poll = poll_once(future.as_mut());
        self.world.oracle().first_polled(&call, matches!(poll, Poll::Ready(Ok(_))));
        match poll {
            Poll::Ready(result) => conclude(result),
            Poll::Pending => {
                self.machine.spawn(&handle.process, async move { conclude(future.await) })
            }
        }
        slot
    }

    pub(crate) fn forget(&mut self, handle: &Handle) {
        let (credential, removal) =
            (handle.credential.clone(), Removal::Forget { credential: handle.number });
        self.remove(&handle.process, removal, async move { credential.forget().await });
    }

    pub(crate) fn invalidate(&mut self, handle: &Handle, token: Arc<IssuedToken>) {
        let credential = handle.credential.clone();
        self.remove(&handle.process, Removal::Invalidate, async move {
            credential.invalidate(token.value()).await;
        });
    }

    pub(crate) fn clear(&mut self, process: &Arc<Process>) {
        let link = process.link();
        self.remove(process, Removal::Clear, async move {
            clear_cache_dir(&link, CACHE_DIR.as_ref()).await.expect("files can always be removed");
        });
    }

    fn remove(&mut self, process: &Process, removal: Removal, work: impl Future + 'static) {
        let (world, id) = (self.world.clone(), process.id);
        self.machine.spawn(process, async move {
            let began = world.oracle().removal_began(id, removal);
            work.await;
            world.oracle().removal_ended(began);
        });
    }

    fn prompt(&self, credential: usize) -> Callback {
        let prompts = self.world.prompts.clone();
        Arc::new(move |request| {
            let CallbackRequest::Prompt { user_code, .. } = request else { unreachable!() };
            let code = user_code.parse().expect("one of the authority's codes");
            prompts.lock().expect("there is one thread").insert(code, credential);
            Box::pin(async { Ok(Vec::new().into()) })
        })
    }
}
