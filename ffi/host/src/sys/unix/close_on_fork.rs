//! Descriptors that the child of a `fork` closes at once, even if it never calls this library.
//!
//! A child shares its parent's `flock` locks and connections for as long as it has their
//! descriptors, also after the parent has died.

use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use super::descriptors::Slot;
use super::fork::{LONGEST_FORK_WAIT, noticing_forks};
use crate::sys::generation;

const POLL: Duration = Duration::from_millis(1);

/// A file or socket that is open only in the process that opened it.
pub(crate) struct CloseOnFork<T> {
    inner: ManuallyDrop<T>,
    slot: &'static Slot,
    generation: usize,
}

impl<T: AsRawFd> CloseOnFork<T> {
    /// `open` may run several times, and must neither lock nor connect what it opens.
    ///
    /// A child that is forked between opening and registering keeps the descriptor. So after any
    /// fork that overlaps those steps this opens another, and the child's is never used.
    pub(crate) fn open(open: impl Fn() -> io::Result<T>) -> io::Result<Self> {
        let began = Instant::now();
        loop {
            let (opened, has_forked) = noticing_forks(|| open().map(Self::register));
            if !has_forked || opened.is_err() || began.elapsed() > LONGEST_FORK_WAIT {
                return opened;
            }
            drop(opened);
            std::thread::sleep(POLL);
        }
    }

    fn register(inner: T) -> Self {
        let slot = Slot::register(inner.as_raw_fd());
        Self { inner: ManuallyDrop::new(inner), slot, generation: generation() }
    }
}

impl<T> CloseOnFork<T> {
    /// `None` in a child, where the descriptor's number may be another file's by now.
    pub(crate) fn get(&self) -> Option<&T> {
        (self.generation == generation()).then_some(&self.inner)
    }
}

impl<T> Drop for CloseOnFork<T> {
    /// A child that is forked during this keeps the descriptor, so unlock or shut it down first.
    fn drop(&mut self) {
        if self.get().is_some() {
            self.slot.free();
            // SAFETY: `inner` is not used again.
            unsafe { ManuallyDrop::drop(&mut self.inner) };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::fs::File;
    use std::os::fd::RawFd;

    use super::*;
    use crate::sys::os::descriptors::file_behind;

    fn is_open_in_a_child(descriptor: RawFd) -> bool {
        let mut status = 0;
        // SAFETY: the child makes only async-signal-safe calls, and ends in `_exit`.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(file_behind(descriptor).is_none().into()),
                child => assert_eq!(libc::waitpid(child, &mut status, 0), child),
            }
        }
        status == 0
    }

    #[test]
    fn a_descriptor_that_a_child_got_before_it_was_registered_is_not_used() {
        let has_forked = Cell::new(false);
        let open = || {
            if has_forked.replace(true) {
                return File::open("/dev/null");
            }
            let escaping = File::open("/")?;
            assert!(is_open_in_a_child(escaping.as_raw_fd()));
            Ok(escaping)
        };
        let opened = CloseOnFork::open(open).unwrap();
        let file = opened.get().unwrap();
        assert!(!file.metadata().unwrap().is_dir());
        assert!(!is_open_in_a_child(file.as_raw_fd()));
    }

    #[test]
    fn a_child_keeps_another_file_that_has_taken_a_registered_number() {
        let opened = CloseOnFork::open(|| File::open("/dev/null")).unwrap();
        let (number, other) = (opened.get().unwrap().as_raw_fd(), File::open("/").unwrap());
        // SAFETY: both descriptors are this test's, and both stay open.
        assert_eq!(unsafe { libc::dup2(other.as_raw_fd(), number) }, number);
        assert!(is_open_in_a_child(number));
    }
}
