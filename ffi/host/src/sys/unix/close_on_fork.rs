//! Descriptors that the child of a `fork` closes at once, even if it never calls this library.
//!
//! A child shares its parent's `flock` locks and connections for as long as it has their
//! descriptors, also after the parent has died.

use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{AsRawFd, RawFd};
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64};
use std::time::{Duration, Instant};

use super::fork::noticing_forks;
use crate::sys::generation;

/// A process that forks without a pause must still get its tokens.
const LONGEST_FORK_WAIT: Duration = Duration::from_secs(1);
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
        let (slot, descriptor) = (Slot::claim(), inner.as_raw_fd());
        let (device, inode) = file_behind(descriptor).unwrap_or_default();
        slot.device.store(device, SeqCst);
        slot.inode.store(inode, SeqCst);
        slot.descriptor.store(descriptor, SeqCst);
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
            self.slot.descriptor.store(FREE, SeqCst);
            // SAFETY: `inner` is not used again.
            unsafe { ManuallyDrop::drop(&mut self.inner) };
        }
    }
}

/// A list that a fork handler can walk. Slots are reused and never freed, so there are as many as
/// there have been descriptors open at once.
static SLOTS: AtomicPtr<Slot> = AtomicPtr::new(ptr::null_mut());

const FREE: RawFd = -1;
const CLAIMED: RawFd = -2;

#[derive(Default)]
struct Slot {
    /// Or `FREE`, or `CLAIMED` while the other fields are written.
    descriptor: AtomicI32,
    device: AtomicU64,
    inode: AtomicU64,
    next: AtomicPtr<Slot>,
}

impl Slot {
    fn all() -> impl Iterator<Item = &'static Self> {
        // SAFETY: a link is null or points to a slot that has been leaked.
        let follow = |link: &AtomicPtr<Self>| unsafe { link.load(SeqCst).as_ref() };
        std::iter::successors(follow(&SLOTS), move |slot| follow(&slot.next))
    }

    fn claim() -> &'static Self {
        let claim = |slot: &&Self| slot.descriptor.compare_exchange(FREE, CLAIMED, SeqCst, SeqCst);
        Self::all().find(|slot| claim(slot).is_ok()).unwrap_or_else(Self::add_claimed)
    }

    fn add_claimed() -> &'static Self {
        let slot = &*Box::leak(Box::new(Self { descriptor: CLAIMED.into(), ..Self::default() }));
        loop {
            let (first, own) = (SLOTS.load(SeqCst), ptr::from_ref(slot).cast_mut());
            slot.next.store(first, SeqCst);
            if SLOTS.compare_exchange(first, own, SeqCst, SeqCst).is_ok() {
                return slot;
            }
        }
    }
}

/// For the child's fork handler: it is async-signal-safe.
pub(super) fn close_all() {
    for slot in Slot::all() {
        let descriptor = slot.descriptor.swap(FREE, SeqCst);
        // The kernel copies descriptors and memory at different moments, and a program may close
        // descriptors that are not its own. Either way the number can be another file's.
        let registered = (slot.device.load(SeqCst), slot.inode.load(SeqCst));
        if descriptor >= 0 && file_behind(descriptor) == Some(registered) {
            // SAFETY: its `CloseOnFork` is of an earlier generation, so it never uses it again.
            unsafe { libc::close(descriptor) };
        }
    }
}

/// The device and the inode.
fn file_behind(descriptor: RawFd) -> Option<(u64, u64)> {
    let mut status = MaybeUninit::<libc::stat>::zeroed();
    // SAFETY: the call writes only to `status`, for which zeroes are valid too.
    let (result, status) =
        unsafe { (libc::fstat(descriptor, status.as_mut_ptr()), status.assume_init()) };
    (result == 0).then_some((status.st_dev as _, status.st_ino as _))
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::fs::File;

    use super::*;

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
