//! Runs a helper program without a shell, and within a deadline.

use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use aztoken_engine::{Output, Program};
use aztoken_settings::launcher::Launcher;
use aztoken_settings::secret::SecretBytes;

use crate::reading::read_limited;
use crate::sys;

pub(super) fn run(Program { launcher, arguments, timeout }: &Program) -> io::Result<Output> {
    let deadline = Instant::now() + *timeout;
    let (name, arguments) = arguments.split_first().ok_or(ErrorKind::NotFound)?;
    let program = find(launcher, name)?;
    let mut command = Command::new(&program);
    command.args(arguments).current_dir(&launcher.directory);
    command.env_clear().envs(launcher.variables.iter().map(|(name, value)| (name, value)));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = sys::spawn_group(&mut command).map_err(|error| match error.kind() {
        ErrorKind::NotFound if program.exists() => {
            io::Error::other("its interpreter is missing, or /dev/null is")
        }
        _ => error,
    })?;
    collect(&mut child, deadline).inspect_err(|_| {
        sys::kill_group(&mut child);
        let _ = child.wait();
    })
}

fn find(launcher: &Launcher, program: &str) -> io::Result<PathBuf> {
    if program.contains(std::path::is_separator) {
        return Ok(launcher.directory.join(program));
    }
    let mut candidates = launcher.search_path.iter().flat_map(|directory| {
        sys::PROGRAM_ENDINGS.iter().map(|ending| directory.join([program, ending].concat()))
    });
    candidates.find(|it| sys::is_runnable(it)).ok_or_else(|| ErrorKind::NotFound.into())
}

/// Like a shell, it waits for the exit and the end of stdout. A daemon that the program left
/// behind may hold stderr for ever, so that is awaited only to explain a failure.
fn collect(child: &mut Child, deadline: Instant) -> io::Result<Output> {
    let time_left = || deadline.saturating_duration_since(Instant::now());
    let (sender, receiver) = mpsc::channel();
    drain(child.stdout.take(), Pipe::Stdout, sender.clone())?;
    drain(child.stderr.take(), Pipe::Stderr, sender)?;
    let mut stderr = SecretBytes::default();
    let stdout = loop {
        match receiver.recv_timeout(time_left()).map_err(|_| ErrorKind::TimedOut)? {
            (Pipe::Stdout, bytes) => break bytes?,
            (Pipe::Stderr, bytes) => stderr = bytes?,
        }
    };
    // Its stdout has closed, so it is all but gone.
    let mut pause = Duration::from_micros(100);
    let success = loop {
        match child.try_wait() {
            Ok(Some(status)) => break status.success(),
            Ok(None) if time_left().is_zero() => return Err(ErrorKind::TimedOut.into()),
            Ok(None) => std::thread::sleep(pause.min(time_left())),
            // A daemon that reaps every child has taken the status, which leaves the output to go by.
            Err(_) => break !stdout.is_empty(),
        }
        pause = (pause * 2).min(Duration::from_millis(50));
    };
    if !success && let Ok((_, bytes)) = receiver.recv_timeout(time_left()) {
        stderr = bytes?;
    }
    Ok(Output { success, stdout, stderr })
}

enum Pipe {
    Stdout,
    Stderr,
}

fn drain(
    pipe: Option<impl Read + Send + 'static>,
    which: Pipe,
    sender: Sender<(Pipe, io::Result<SecretBytes>)>,
) -> io::Result<()> {
    let pipe = pipe.ok_or(ErrorKind::BrokenPipe)?;
    sys::spawn("aztoken-pipe", move || _ = sender.send((which, read_limited(pipe))))
}
