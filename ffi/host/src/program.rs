//! Runs a helper program: without a shell, without our secrets, and within a deadline.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use crate::secret::SecretBytes;
use crate::settings::Environment;
use crate::{files, plan, sys};

/// Where, and with which variables, a credential's programs run.
pub(crate) struct Launcher {
    pub(crate) environment: Environment,
    pub(crate) directory: PathBuf,
}

pub(crate) struct Output {
    pub(crate) success: bool,
    pub(crate) stdout: SecretBytes,
    pub(crate) stderr: SecretBytes,
}

impl Launcher {
    /// A program that overruns `timeout` or prints over 1 MiB is killed with all that it started.
    pub(crate) fn run<'a>(
        &self,
        mut arguments: impl Iterator<Item = &'a str>,
        variables: impl Iterator<Item = (&'a str, &'a str)>,
        timeout: Duration,
    ) -> io::Result<Output> {
        let deadline = Instant::now() + timeout;
        let mut command = Command::new(self.find(arguments.next().unwrap_or_default())?);
        command.args(arguments).current_dir(&self.directory);
        self.environment.pass_to(&mut command);
        for secret in plan::secret_variables() {
            command.env_remove(secret);
        }
        command.envs(variables).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = sys::spawn_group(&mut command)?;
        collect(&mut child, deadline).inspect_err(|_| {
            sys::kill_group(&mut child);
            let _ = child.wait();
        })
    }

    /// A name is looked for in the absolute entries of `PATH` alone, so that no file in a
    /// checked-out repository can stand in for `az`.
    fn find(&self, program: &str) -> io::Result<PathBuf> {
        if program.contains(std::path::is_separator) {
            return Ok(self.directory.join(program));
        }
        let path = self.environment.get("PATH").unwrap_or_default();
        let directories = std::env::split_paths(&*path).filter(|directory| directory.is_absolute());
        let in_directory = |directory: PathBuf| {
            sys::PROGRAM_ENDINGS
                .iter()
                .map(move |ending| directory.join([program, ending].concat()))
        };
        let runnable = |candidate: &PathBuf| sys::is_runnable(Path::new(candidate));
        directories.flat_map(in_directory).find(runnable).ok_or_else(|| ErrorKind::NotFound.into())
    }
}

fn collect(child: &mut Child, deadline: Instant) -> io::Result<Output> {
    let time_left = || deadline.saturating_duration_since(Instant::now());
    let (sender, receiver) = mpsc::channel();
    drain(child.stdout.take(), 0, sender.clone())?;
    drain(child.stderr.take(), 1, sender)?;
    let mut outputs = [SecretBytes::default(), SecretBytes::default()];
    for _ in 0..outputs.len() {
        let (index, bytes) = receiver.recv_timeout(time_left()).map_err(|_| ErrorKind::TimedOut)?;
        outputs[index] = files::decode(bytes?)?;
    }
    let [stdout, stderr] = outputs;
    // Its pipes have closed, so it is all but gone.
    let mut pause = Duration::from_micros(100);
    while !time_left().is_zero() {
        match child.try_wait() {
            Ok(Some(status)) => return Ok(Output { success: status.success(), stdout, stderr }),
            Ok(None) => std::thread::sleep(pause.min(time_left())),
            // A daemon that reaps every child has taken the status, which leaves the output to go by.
            Err(_) => return Ok(Output { success: !stdout.is_empty(), stdout, stderr }),
        }
        pause = (pause * 2).min(Duration::from_millis(50));
    }
    Err(ErrorKind::TimedOut.into())
}

fn drain(
    pipe: Option<impl Read + Send + 'static>,
    index: usize,
    sender: Sender<(usize, io::Result<SecretBytes>)>,
) -> io::Result<()> {
    let pipe = pipe.ok_or(ErrorKind::BrokenPipe)?;
    sys::spawn("aztoken-pipe", move || _ = sender.send((index, files::read_limited(pipe))))
}
