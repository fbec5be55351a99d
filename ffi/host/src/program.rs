//! Runs a helper program: without a shell, without our secrets, and within a deadline.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use aztoken_core::Fingerprinter;

use crate::secret::{Secret, SecretBytes};
use crate::settings::{Environment, Name, secrets, secrets_among};
use crate::{files, plan, sys};

/// A shell changes these from one command to the next.
const SHELL_VARIABLES: [&str; 4] = ["_", "PWD", "OLDPWD", "SHLVL"];

/// Where, and with which variables, a credential's programs run. Both are fixed when it is built.
pub(crate) struct Launcher {
    variables: Vec<(OsString, OsString)>,
    /// The absolute entries of `PATH` alone, so that no file in a checked-out repository can stand
    /// in for `az`.
    search_path: Vec<PathBuf>,
    directory: PathBuf,
}

pub(crate) struct Output {
    pub(crate) success: bool,
    pub(crate) stdout: SecretBytes,
    pub(crate) stderr: SecretBytes,
}

impl Launcher {
    pub(crate) fn new(environment: &Environment, directory: PathBuf) -> Self {
        let secrets: Vec<_> = plan::secret_variables().collect();
        let mut variables = environment.snapshot();
        // Windows ignores the case of a name.
        variables.retain(|(name, _)| !secrets.iter().any(|it| name.eq_ignore_ascii_case(it)));
        let search_path = std::env::split_paths(&*environment.get("PATH").unwrap_or_default())
            .filter_map(|entry| environment.expand_home(&entry).ok())
            .filter(|entry| entry.is_absolute())
            .collect();
        Self { variables, search_path, directory }
    }

    /// Adds the variables, since any of them may choose whom a program answers for.
    pub(crate) fn add_to(&self, fingerprint: &mut Fingerprinter) {
        for (name, value) in &self.variables {
            if !SHELL_VARIABLES.iter().any(|it| name == it) {
                fingerprint.add(name.as_encoded_bytes()).add(value.as_encoded_bytes());
            }
        }
    }

    /// The secrets that a program inherits, or finds in a file that a variable names, and may print.
    pub(crate) fn secrets(&self) -> Vec<Secret> {
        let in_files = plan::variables_for(|name| name == Name::ClientSecretFile)
            .filter_map(|variable| self.read_file_named_by(&variable))
            .flat_map(|content| secrets::in_file(Name::ClientSecret, &content));
        in_files.chain(secrets_among(&self.variables)).collect()
    }

    /// Only a regular file, since a pipe would block.
    fn read_file_named_by(&self, variable: &str) -> Option<SecretBytes> {
        let (_, path) = self.variables.iter().find(|(name, _)| name == variable)?;
        let path = Some(self.directory.join(path)).filter(|path| path.is_file())?;
        files::read(path).ok()
    }

    /// A program that overruns `timeout` or prints over 1 MiB is killed with all that it started.
    pub(crate) fn run<'a>(
        &self,
        mut arguments: impl Iterator<Item = &'a str>,
        variables: impl Iterator<Item = (&'a str, &'a str)>,
        timeout: Duration,
    ) -> io::Result<Output> {
        let deadline = Instant::now() + timeout;
        let program = self.find(arguments.next().unwrap_or_default())?;
        let mut command = Command::new(&program);
        command.args(arguments).current_dir(&self.directory);
        command.env_clear().envs(self.variables.iter().map(|(name, value)| (name, value)));
        command.envs(variables).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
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

    fn find(&self, program: &str) -> io::Result<PathBuf> {
        if program.contains(std::path::is_separator) {
            return Ok(self.directory.join(program));
        }
        let mut candidates = self.search_path.iter().flat_map(|directory| {
            sys::PROGRAM_ENDINGS.iter().map(|ending| directory.join([program, ending].concat()))
        });
        candidates.find(|it| sys::is_runnable(it)).ok_or_else(|| ErrorKind::NotFound.into())
    }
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
    sys::spawn("aztoken-pipe", move || _ = sender.send((which, files::read_text(pipe))))
}
