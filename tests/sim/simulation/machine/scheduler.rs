//! Runs the tasks and timers of every process, in an order that the seed chooses.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Wake, Waker};

use aztoken_engine::{Action, Outcome, Work, WorkError, run_fetch};
use aztoken_sim::FakeSystem;
use fastrand::Rng;

use super::process::Process;
use crate::clock::{Clock, Millis};
use crate::dice::Dice;

/// More steps than this without time moving are a busy loop.
const MOST_STEPS: usize = 100_000;

/// What lies outside the processes, and does their work.
pub(crate) trait Performer: 'static {
    async fn perform(&self, process: usize, work: Work) -> Result<Outcome, WorkError>;
}

pub(crate) struct Machine<P> {
    performer: Rc<P>,
    clock: Arc<Clock>,
    rng: Rng,
    processes: Vec<Arc<Process>>,
    processes_started: usize,
    tasks: BTreeMap<u64, Task>,
    tasks_spawned: u64,
    ready: Arc<ReadyTasks>,
}

struct Task {
    process: usize,
    future: Pin<Box<dyn Future<Output = ()>>>,
    waker: Waker,
}

#[derive(Default)]
struct ReadyTasks(Mutex<Vec<u64>>);

struct TaskWaker {
    task: u64,
    ready: Arc<ReadyTasks>,
}

impl ReadyTasks {
    fn ids(&self) -> MutexGuard<'_, Vec<u64>> {
        self.0.try_lock().expect("there is one thread")
    }
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.ready.ids().push(self.task);
    }
}

impl<P: Performer> Machine<P> {
    pub(crate) fn new(performer: Rc<P>, clock: Arc<Clock>, rng: Rng) -> Self {
        let (processes, tasks, ready) = Default::default();
        Self {
            performer,
            clock,
            rng,
            processes,
            processes_started: 0,
            tasks,
            tasks_spawned: 0,
            ready,
        }
    }

    pub(crate) fn start_process(&mut self, system: FakeSystem, max_entries: usize) -> Arc<Process> {
        let (id, seed) = (self.processes_started, std::array::from_fn(|_| self.rng.u8(..)));
        let process = Process::new(id, system, self.clock.clone(), max_entries, seed);
        self.processes_started += 1;
        self.processes.push(process.clone());
        process
    }

    /// Its tasks end wherever they are, and its locks are released. It does no more work.
    pub(crate) fn kill(&mut self, process: &Process) {
        self.processes.retain(|it| it.id != process.id);
        self.tasks.retain(|_, task| task.process != process.id);
    }

    pub(crate) fn spawn(&mut self, process: &Process, future: impl Future<Output = ()> + 'static) {
        self.tasks_spawned += 1;
        let task = self.tasks_spawned;
        let waker = Arc::new(TaskWaker { task, ready: self.ready.clone() }).into();
        self.tasks.insert(task, Task { process: process.id, future: Box::pin(future), waker });
        self.ready.ids().push(task);
    }

    /// Whether no process has a task, a timer or anything to begin.
    pub(crate) fn is_idle(&self) -> bool {
        let is_idle = |it: &Arc<Process>| it.timer().is_none() && it.outbox_len() == 0;
        self.tasks.is_empty() && self.processes.iter().all(is_idle)
    }

    /// Polls one task or fires one process's timers, and returns whether there was any to run.
    pub(crate) fn step(&mut self) -> bool {
        self.begin_actions();
        let now = self.clock.read().uptime();
        let is_due = |it: &&Arc<Process>| it.timer().is_some_and(|at| now.has_reached(at));
        let (due, ready) = (self.processes.iter().find(is_due), self.ready.ids().len());
        let choices = ready + usize::from(due.is_some());
        if choices == 0 {
            return false;
        }
        match (self.rng.below(choices), due) {
            (chosen, Some(process)) if chosen == ready => process.link().with(|_| ()),
            (chosen, _) => {
                let task = self.ready.ids().swap_remove(chosen);
                self.poll(task);
            }
        }
        true
    }

    pub(crate) fn run_until_blocked(&mut self) {
        assert!((0..MOST_STEPS).any(|_| !self.step()), "the tasks never come to rest");
    }

    /// Once nothing can run: moves time on by `most`, or only until something is due, and returns how far that was.
    pub(crate) fn advance(&self, most: Millis) -> Millis {
        let timers = self.processes.iter().filter_map(|it| it.timer());
        let waits = timers.map(|at| at.as_millis() as Millis - self.clock.uptime_millis());
        self.clock.advance(waits.fold(most, Millis::min))
    }

    /// Whatever is due at the very end has not run yet, so the story's next action races with it.
    pub(crate) fn pass(&mut self, mut length: Millis) {
        while length > 0 {
            self.run_until_blocked();
            length -= self.advance(length);
        }
    }

    fn begin_actions(&mut self) {
        for at in 0..self.processes.len() {
            for action in self.processes[at].take_outbox() {
                self.begin(self.processes[at].clone(), action);
            }
        }
    }

    fn begin(&mut self, process: Arc<Process>, action: Action) {
        let (link, id) = (process.link(), process.id);
        match action {
            Action::Fetch(fetch) => self.spawn(&process, run_fetch(link, fetch)),
            Action::Spawn(task) => self.spawn(&process, task),
            Action::Perform(wait, work) => {
                let performer = self.performer.clone();
                self.spawn(&process, async move {
                    let outcome = performer.perform(id, work).await;
                    link.with(|engine| engine.handle_outcome(wait, outcome));
                });
            }
            _ => unreachable!("a process does the other actions itself"),
        }
    }

    /// A task that has ended, or was killed, may still be woken.
    fn poll(&mut self, id: u64) {
        let Some(task) = self.tasks.get_mut(&id) else { return };
        if task.future.as_mut().poll(&mut Context::from_waker(&task.waker)).is_ready() {
            self.tasks.remove(&id);
        }
    }
}

/// What `future` gives without any wait.
pub(crate) fn poll_once<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}
