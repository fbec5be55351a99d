//! The descriptors that the child of a `fork` is to close.

use std::mem::MaybeUninit;
use std::os::fd::RawFd;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64};

/// A list that a fork handler can walk. Slots are reused and never freed, so there are as many as
/// there have been descriptors open at once.
static SLOTS: AtomicPtr<Slot> = AtomicPtr::new(ptr::null_mut());

const FREE: RawFd = -1;
const CLAIMED: RawFd = -2;

#[derive(Default)]
pub(super) struct Slot {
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

    pub(super) fn register(descriptor: RawFd) -> &'static Self {
        let (slot, (device, inode)) = (Self::claim(), file_behind(descriptor).unwrap_or_default());
        slot.device.store(device, SeqCst);
        slot.inode.store(inode, SeqCst);
        slot.descriptor.store(descriptor, SeqCst);
        slot
    }

    pub(super) fn free(&self) {
        self.descriptor.store(FREE, SeqCst);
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
pub(super) fn file_behind(descriptor: RawFd) -> Option<(u64, u64)> {
    let mut status = MaybeUninit::<libc::stat>::zeroed();
    // SAFETY: the call writes only to `status`, for which zeroes are valid too.
    let (result, status) =
        unsafe { (libc::fstat(descriptor, status.as_mut_ptr()), status.assume_init()) };
    (result == 0).then_some((status.st_dev as _, status.st_ino as _))
}
