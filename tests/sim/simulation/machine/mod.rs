//! A machine that one thread plays: its processes, their tasks and its disk.

mod disk;
mod process;
mod scheduler;

pub(crate) use disk::Disk;
pub(crate) use process::Process;
pub(crate) use scheduler::{Machine, Performer, poll_once};
