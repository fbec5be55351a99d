//! Runs the program. The console gives Ctrl-C to each of its processes, so we only outlive it.

use std::io;
use std::process::{self, Command, ExitStatus};
use std::sync::Arc;

pub(crate) fn run(command: &mut Command) -> io::Result<ExitStatus> {
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGBREAK] {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    command.status()
}

pub(crate) fn exit_as(status: ExitStatus) -> ! {
    process::exit(status.code().unwrap_or(1))
}
