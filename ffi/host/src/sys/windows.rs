//! Windows. This is compiled, but no test runs it.

use std::ffi::c_int;
use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub(crate) const IS_WINDOWS: bool = true;

#[link(name = "kernel32")]
unsafe extern "system" {
    /// It counts sleep and hibernation.
    safe fn GetTickCount64() -> u64;
}

pub(crate) fn uptime_millis() -> u64 {
    GetTickCount64()
}

/// The zone is unknown, so a token from an `az` before 2.54 counts as short-lived.
pub(crate) fn offset_from_utc(_: i64) -> Option<i64> {
    None
}

pub(crate) fn boot_id() -> Option<String> {
    None
}

/// There is no `fork`.
pub(super) fn watch_forks() {}

pub(crate) fn hold_off_forks() -> impl Sized {}

pub(crate) struct CloseOnFork<T>(T);

impl<T> CloseOnFork<T> {
    pub(crate) fn open(open: impl Fn() -> io::Result<T>) -> io::Result<Self> {
        open().map(Self)
    }

    pub(crate) fn get(&self) -> Option<&T> {
        Some(&self.0)
    }
}

pub(crate) fn connect(
    address: SocketAddr,
    timeout: Duration,
) -> io::Result<CloseOnFork<TcpStream>> {
    TcpStream::connect_timeout(&address, timeout).map(CloseOnFork)
}

pub(super) fn start_thread(name: &str, work: Box<dyn FnOnce() + Send>) -> io::Result<()> {
    std::thread::Builder::new().name(name.into()).spawn(work).map(drop)
}

pub(crate) const PROGRAM_ENDINGS: &[&str] = &[".exe", ".cmd", ""];

fn system_directory() -> String {
    std::env::var("SystemRoot").unwrap_or_else(|_| r"C:\Windows".into())
}

pub(crate) fn is_runnable(path: &Path) -> bool {
    path.is_file()
}

pub(crate) fn spawn_group(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// `az` is a script that starts Python, so ending the child alone would not do.
pub(crate) fn kill_group(child: &mut Child) {
    let id = child.id().to_string();
    let mut taskkill = Command::new(Path::new(&system_directory()).join(r"System32\taskkill.exe"));
    taskkill.args(["/F", "/T", "/PID", &id]).stdin(Stdio::null());
    if !taskkill.output().is_ok_and(|output| output.status.success()) {
        log::warn!("what process {id} started may still be running");
        let _ = child.kill();
    }
}

/// Access lists are neither read nor set, so each function on private files fails or assumes the worst.
pub const HAS_PRIVATE_FILES: bool = false;

pub(crate) fn create_private_directory(_: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

pub(crate) fn open_private(_: &Path, _: &mut OpenOptions) -> io::Result<File> {
    Err(ErrorKind::Unsupported.into())
}

/// Any file may be.
pub fn is_open_to_others(_: &Metadata) -> bool {
    true
}

pub(crate) fn only_we_can_write(_: &Metadata) -> bool {
    false
}

pub(crate) fn is_removed(_: &File) -> bool {
    true
}

pub(crate) fn is_same_file(_: &Metadata, _: &Metadata) -> bool {
    false
}

pub(crate) fn try_lock(_: &File) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

pub(crate) fn unlock(_: &File) {}

/// Windows has no descriptor that every event loop can watch.
pub struct Readiness;

impl Readiness {
    /// Never fails.
    pub fn open() -> io::Result<Self> {
        Ok(Self)
    }

    /// Always -1.
    pub fn descriptor(&self) -> c_int {
        -1
    }

    /// Nobody is watching.
    pub fn set(&self, _: bool) {}
}
