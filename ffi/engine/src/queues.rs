//! Who may go ahead, and who waits for a turn. Each host has its own queue, so a slow one delays
//! no other.

use std::collections::VecDeque;

use aztoken_core::Fingerprint;
use foldhash::HashMap;

use crate::owner::Generation;
use crate::waits::{Signal, WaitId, Waits};

/// For each host, and for each of credentials' files, `cache_dir`, signers and callbacks.
const MAX_AT_ONCE: usize = 64;
/// IMDS serves five requests at a time, to a whole machine.
const MAX_MANAGED_IDENTITY_REQUESTS: usize = 5;
/// Each `az` is a Python interpreter.
const MAX_RUNS_OF_A_PROGRAM: usize = 8;

/// What a turn is for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    Host(String, u16),
    ManagedIdentity(String, u16),
    Program(String),
    Files,
    CacheDir,
    Signers,
    Callbacks,
    /// One identity's part of a resource on this machine, so that its stuck work leaves room for others'.
    Share(Fingerprint, Box<Resource>),
    /// One fetch at a time uses an owner's sign-in, so that a person is prompted once.
    SignIn(Fingerprint, Generation),
    /// One credential at a time loads a custom cloud, and the others find it loaded.
    Cloud(Fingerprint),
}

impl Resource {
    /// What the identity with this cache id needs a turn at first, if anything.
    pub(crate) fn share_of(&self, cache_id: Fingerprint) -> Option<Self> {
        let is_remote = matches!(self, Self::Host(..) | Self::ManagedIdentity(..));
        (!is_remote).then(|| Self::Share(cache_id, self.clone().into()))
    }

    fn capacity(&self) -> usize {
        match self {
            Self::ManagedIdentity(..) => MAX_MANAGED_IDENTITY_REQUESTS,
            Self::Program(_) => MAX_RUNS_OF_A_PROGRAM,
            Self::Share(_, whole) => whole.capacity() / 2,
            Self::SignIn(..) | Self::Cloud(_) => 1,
            _ => MAX_AT_ONCE,
        }
    }
}

/// Turns go in the order in which they were asked for.
#[derive(Default)]
pub(crate) struct Queues {
    queues: HashMap<Resource, Queue>,
    /// The turns that have been given and not released.
    turns: HashMap<WaitId, Resource>,
}

#[derive(Default)]
struct Queue {
    in_use: usize,
    waiting: VecDeque<WaitId>,
}

impl Queues {
    /// The wait `id` gets [`Signal::Turn`], now or later.
    pub(crate) fn join(&mut self, resource: &Resource, id: WaitId, waits: &mut Waits) {
        self.queues.entry(resource.clone()).or_default().waiting.push_back(id);
        self.admit(resource, waits);
    }

    /// Passes on the turn that the wait `id` got, if it got one.
    pub(crate) fn release(&mut self, id: WaitId, waits: &mut Waits) {
        let Some(resource) = self.turns.remove(&id) else { return };
        self.queues.entry(resource.clone()).or_default().in_use -= 1;
        self.admit(&resource, waits);
    }

    fn admit(&mut self, resource: &Resource, waits: &mut Waits) {
        let Some(queue) = self.queues.get_mut(resource) else { return };
        while queue.in_use < resource.capacity()
            && let Some(id) = queue.waiting.pop_front()
        {
            if waits.signal(id, Signal::Turn).is_none() {
                queue.in_use += 1;
                self.turns.insert(id, resource.clone());
            }
        }
        if queue.in_use == 0 {
            self.queues.remove(resource);
        }
    }
}
