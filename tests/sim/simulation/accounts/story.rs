//! One seed's run: bursts of calls, sign-outs and crashes, each followed by a recovery.

use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;

use super::cast::{AUDIENCES, CACHE_DIR, Identity, Key, Person, SHARED_CLIENTS, Source};
use super::users::{AnswerSlot, Handle, Users};
use super::world::{Fault, World};
use super::{programs, recovery, tokens};
use crate::clock::{HOUR, SECOND};
use crate::dice::Dice;
use crate::journal::Journal;
use crate::machine::Process;

const BURSTS: usize = 2;
const ACTIONS_IN_A_BURST: usize = 60;
const MOST_CREDENTIALS: usize = 5;

#[derive(Clone, Copy)]
enum Action {
    Call,
    Build,
    Wait,
    ChangeAccount,
    Forget,
    Clear,
    Invalidate,
    ChangeFault,
    FillOrEmptyDisk,
    ChangeVariable,
    Crash,
    DamageFile,
    Reboot,
}

struct Story {
    rng: Rng,
    world: Rc<World>,
    users: Users,
    /// Most of this seed's credentials have this source, so that they meet.
    source: Source,
    /// Each as often as it is likely.
    actions: Vec<Action>,
    processes: Vec<Arc<Process>>,
    handles: Vec<Handle>,
    /// Each call so far, with its credential's number.
    answers: Vec<(usize, AnswerSlot)>,
    next_client: usize,
}

pub(crate) fn run(mut rng: Rng, prints: bool) -> Journal {
    let world = Rc::new(World::draw(rng.fork(), prints));
    programs::log_in_to_az(&world, Person::Alice);
    let mut users = Users::new(world.clone(), rng.fork());
    let processes = (0..2 + rng.below(2)).map(|_| users.start_process()).collect();
    let (source, (handles, answers)) = (draw_source(&mut rng), Default::default());
    let (actions, next_client) = (draw_actions(&mut rng), SHARED_CLIENTS);
    let mut story = Story {
        rng,
        world: world.clone(),
        users,
        source,
        actions,
        processes,
        handles,
        answers,
        next_client,
    };
    for _ in 0..BURSTS {
        story.burst();
        recovery::drain(&world, &mut story.users);
        let process = story.any_process();
        recovery::check(&world, &mut story.users, &process, source);
    }
    let empty = Journal::new(world.clock.clone(), false);
    std::mem::replace(&mut world.oracle().journal, empty)
}

/// A seed leaves out about half of the troubles, since one often undoes the state that another needs.
fn draw_actions(rng: &mut Rng) -> Vec<Action> {
    use Action::*;
    let usual = [(Call, 40), (Build, 10), (Wait, 6), (ChangeAccount, 9)];
    let removals = [(Forget, 10), (Forget, 4), (Clear, 4), (Invalidate, 3)];
    let faults = [(ChangeFault, 6), (FillOrEmptyDisk, 5), (ChangeVariable, 6), (DamageFile, 3)];
    let troubles = removals.into_iter().chain(faults).chain([(Crash, 5), (Reboot, 2)]);
    let chosen = usual.into_iter().chain(troubles.filter(|_| rng.bool()));
    chosen.flat_map(|(action, weight)| std::iter::repeat_n(action, weight)).collect()
}

fn draw_source(rng: &mut Rng) -> Source {
    let sign_in = Source::SignIn { client: 0 };
    rng.pick(&[Source::App, Source::Az, Source::Az, Source::Command, sign_in, sign_in, sign_in])
}

impl Story {
    fn burst(&mut self) {
        // A second person gets into the directory only when a tenant refuses the first.
        if self.source.is_sign_in() && self.rng.bool() {
            self.world.fault.set(Some(Fault::Revoking));
        }
        for _ in 0..ACTIONS_IN_A_BURST {
            while self.handles.len() < 2 {
                self.build();
            }
            self.act();
            let most = self.rng.pick(&[1, 30, 300, 2 * SECOND]);
            self.users.machine.pass(self.rng.i64(0..=most));
        }
    }

    fn act(&mut self) {
        let handle = self.any_handle();
        match self.rng.pick(&self.actions) {
            Action::Call => self.call(&handle),
            Action::Build => self.build(),
            Action::Wait => self.users.machine.pass(self.rng.i64(1..self.world.life)),
            Action::ChangeAccount => self.change_account(),
            Action::Forget => {
                self.aim_at_a_fetch();
                self.users.forget(&handle);
            }
            Action::Clear => {
                self.aim_at_a_fetch();
                self.users.clear(&handle.process);
            }
            Action::Invalidate => self.invalidate(&handle),
            Action::ChangeFault => self.change_fault(),
            Action::FillOrEmptyDisk => self.fill_or_empty_disk(),
            Action::ChangeVariable => {
                let is_on = self.world.oracle().uses_wrapper(handle.process.id);
                self.users.use_wrapper(&handle.process, !is_on);
            }
            Action::Crash => {
                if self.aim_at_a_fetch() {
                    self.world.oracle().journal.record("crash during a write", ());
                }
                self.crash(&handle.process);
                self.processes.push(self.users.start_process());
            }
            Action::DamageFile => self.damage_token_file(),
            Action::Reboot => self.reboot(),
        }
    }

    fn any_handle(&mut self) -> Handle {
        self.handles[self.rng.below(self.handles.len())].clone()
    }

    fn any_process(&mut self) -> Arc<Process> {
        self.processes[self.rng.below(self.processes.len())].clone()
    }

    fn build(&mut self) {
        let source = match if self.rng.one_in(8) { draw_source(&mut self.rng) } else { self.source }
        {
            Source::SignIn { .. } if self.rng.one_in(8) => Source::SignIn { client: 1 },
            Source::SignIn { .. } if self.rng.one_in(6) => {
                self.next_client += 1;
                Source::SignIn { client: self.next_client }
            }
            source => source,
        };
        if self.handles.len() == MOST_CREDENTIALS {
            self.handles.swap_remove(self.rng.below(MOST_CREDENTIALS));
        }
        let (process, identity) = (self.any_process(), Identity::draw(source, &mut self.rng));
        let handle = self.users.build(&process, identity);
        if self.rng.bool() {
            self.call(&handle);
        }
        self.handles.push(handle);
    }

    fn call(&mut self, handle: &Handle) {
        let Identity { source, tenant, .. } = handle.identity;
        let tenant = if self.rng.one_in(4) { tenant.other() } else { tenant };
        let audience = if self.rng.bool() { 0 } else { self.rng.below(AUDIENCES.len()) };
        let answer = self.users.call(handle, Key { source, tenant, audience });
        self.answers.push((handle.number, answer));
    }

    /// The last token that the credential got.
    fn invalidate(&mut self, handle: &Handle) {
        let mut own = self.answers.iter().rev().filter(|(number, _)| *number == handle.number);
        if let Some(token) = own.find_map(|(_, answer)| answer.borrow().clone()?.ok()) {
            self.users.invalidate(handle, token);
        }
    }

    fn change_account(&mut self) {
        let world = &self.world;
        // Nothing shows whose a wrapper's opaque token is, so no client could follow that change.
        let of_wrapper = !world.is_opaque && !self.source.is_sign_in() && self.rng.one_in(3);
        let login = match self.source {
            _ if of_wrapper => &world.wrapper_login,
            Source::Az => &world.az_login,
            Source::App | Source::Command => &world.command_login,
            Source::SignIn { .. } => &world.browser_login,
        };
        let person = login.get().other();
        login.set(person);
        if self.source == Source::Az && !of_wrapper {
            programs::log_in_to_az(world, person);
        }
        world.oracle().journal.record("account change", (self.source, of_wrapper, person));
    }

    fn change_fault(&mut self) {
        use Fault::*;
        let faults = [Failing, Rejecting, Revoking, Slow, Slow, OtherTenant];
        let fault = (!self.rng.one_in(3)).then(|| self.rng.pick(&faults));
        self.world.fault.set(fault);
        self.world.oracle().journal.record("fault", fault);
    }

    fn fill_or_empty_disk(&mut self) {
        let is_full = !self.world.is_disk_full.get() && self.rng.bool();
        self.world.is_disk_full.set(is_full);
        self.world.oracle().disk_changed(is_full);
    }

    /// A fetch is too short to be hit by chance, so this may begin one and stop in the middle of it.
    /// Returns whether a file is being written then.
    fn aim_at_a_fetch(&mut self) -> bool {
        if self.rng.one_in(3) {
            return false;
        }
        let handle = self.any_handle();
        self.call(&handle);
        let drafts = |it: &World| it.disk().files().filter(|file| file.0.ends_with(".new")).count();
        self.users.machine.run_until_blocked();
        let (before, mut patience) = (drafts(&self.world), self.rng.pick(&[20, 100, 1500]));
        while patience > 0 && drafts(&self.world) <= before {
            patience -= self.users.machine.advance(patience);
            self.users.machine.run_until_blocked();
        }
        drafts(&self.world) > before
    }

    fn crash(&mut self, process: &Process) {
        self.users.machine.kill(process);
        self.processes.retain(|it| it.id != process.id);
        self.handles.retain(|it| it.process.id != process.id);
        self.world.oracle().crashed(process.id);
    }

    fn reboot(&mut self) {
        let old = self.processes.clone();
        old.iter().for_each(|process| self.crash(process));
        self.users.boots += 1;
        let new_uptime = self.rng.span(HOUR);
        self.world.clock.turn_uptime_back(self.world.clock.uptime_millis() - new_uptime);
        self.processes = old.iter().map(|_| self.users.start_process()).collect();
        self.world.oracle().journal.record("reboot", ());
    }

    /// It leaves valid JSON, with a token that was never issued.
    fn damage_token_file(&mut self) {
        let mut disk = self.world.disk();
        let files =
            disk.files().filter(|it| it.0.starts_with(CACHE_DIR) && it.0.ends_with(".token"));
        let files: Vec<_> = files.collect();
        if files.is_empty() {
            return;
        }
        let (path, content) = self.rng.pick(&files);
        let (path, content) = (path.to_owned(), tokens::damage(content));
        disk.create(path.as_ref(), &content);
        self.world.oracle().journal.record("damaged file", path);
        self.world.oracle().disturb_sharing();
    }
}
