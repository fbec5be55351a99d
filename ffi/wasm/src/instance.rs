//! The engine, and what happens to the actions and the messages that come out of it.

use std::sync::{Arc, Mutex};

use aztoken_core::Uptime;
use aztoken_engine::{Action, Backup, Driver, Engine, FetchReport, LOG, Link, Options, run_fetch};
use aztoken_session::messages::{self, LogRecord};
use aztoken_session::remote::CallbackQuestion;
use aztoken_session::{Outbox, Session};
use aztoken_settings::secret::Secret;
use aztoken_settings::system::System;
use log::{LevelFilter, Log, Metadata, Record};

use crate::go::{self, Emitted};
use crate::system::GoProcess;
use crate::{tasks, work};

pub(crate) struct Instance {
    engine: Mutex<(Engine, Backup)>,
    system: GoProcess,
}

impl Instance {
    pub(crate) fn start(
        options: Options,
        seed: [u8; 32],
        is_windows: bool,
    ) -> (Arc<Self>, Session) {
        let mut engine = Engine::new(options, seed);
        let backup = Backup::of(&mut engine);
        let system = GoProcess { is_windows };
        let instance = Arc::new(Self { engine: Mutex::new((engine, backup)), system });
        let _ = log::set_logger(&Messages);
        let session = Session::resumable(instance.link(), Box::new(Messages));
        (instance, session)
    }

    pub(crate) fn restore(self: &Arc<Self>, record: &[u8]) {
        self.link().with(|engine| Backup::restore(engine, record));
    }

    /// Does all that needs no wait, and returns the milliseconds to the next timer, or -1.
    pub(crate) fn run(self: &Arc<Self>) -> i64 {
        tasks::poll_ready();
        loop {
            // A visit fires the timers that are due, and the tasks that those wake may set more.
            let timer =
                self.link().with(|it| Some(it.now().uptime().millis_until(it.poll_timeout()?)));
            if !tasks::poll_ready() {
                return timer.map_or(-1, i64::from);
            }
        }
    }

    fn link(self: &Arc<Self>) -> Link {
        Link::new(self.clone())
    }

    fn dispatch(self: &Arc<Self>, action: Action) {
        let link = self.link();
        match action {
            Action::Fetch(fetch) => tasks::spawn(run_fetch(link, fetch)),
            Action::Spawn(task) => tasks::spawn(task),
            Action::Wake(waker) => waker.wake(),
            Action::Perform(id, it) => tasks::spawn(async move {
                let outcome = work::perform(it).await;
                link.with(|engine| engine.handle_outcome(id, outcome));
            }),
            // Go serves hits from the session's results, as it does over the C library.
            Action::Publish(..) | Action::Unpublish(_) | Action::Withdraw => {}
        }
    }
}

impl Driver for Instance {
    fn system(&self) -> &dyn System {
        &self.system
    }

    fn report_fetch(&self, report: &FetchReport<'_>) {
        Messages.send(messages::fetched(report));
    }

    fn enter(self: Arc<Self>, visit: &mut dyn FnMut(&mut Engine)) {
        let mut guard = self.engine.lock().expect("a panic ends the instance");
        let (engine, backup) = &mut *guard;
        engine.handle_time(go::now(), Uptime::ZERO);
        let timed: Vec<_> = std::iter::from_fn(|| engine.poll_action()).collect();
        visit(engine);
        let actions: Vec<_> = std::iter::from_fn(|| engine.poll_action()).collect();
        timed.iter().chain(&actions).for_each(|action| backup.handle_action(action));
        while let Some((name, record)) = backup.poll_record(engine) {
            go::keep(&name, record.unwrap_or_default().as_bytes());
        }
        drop(guard);
        // A refresh that a timer starts is not for whoever happens to be visiting.
        tasks::for_nobody(|| timed.into_iter().for_each(|action| self.dispatch(action)));
        actions.into_iter().for_each(|action| self.dispatch(action));
    }
}

/// Sends the driver every message but the results.
struct Messages;

impl Outbox for Messages {
    fn ask(&self, request: u64, callback: &str, question: CallbackQuestion) {
        self.send(messages::question(request, callback, &question, go::now().uptime()));
    }

    fn set_log_level(&self, level: LevelFilter) {
        log::set_max_level(level);
    }

    /// This driver always watches.
    fn watch_fetches(&self) {}

    fn send(&self, message: Secret) {
        go::emit(Emitted::Message, 0, message.as_bytes());
    }
}

impl Log for Messages {
    /// Other crates make no promise to keep secrets out of their records.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == LOG
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            self.send(messages::log(&LogRecord::of(record)));
        }
    }

    fn flush(&self) {}
}
