//! A list that a forked child can read, whatever its parent's threads were doing to it.

use std::sync::{Arc, OnceLock, Weak};

use super::runtime::{ArcSwap, Mutex, lock};

const FEWEST_SPARE_SLOTS: usize = 4;

/// It keeps no item alive. Reading takes no lock, and adding takes constant time on average.
pub(super) struct WeakList<T> {
    slots: ArcSwap<Vec<OnceLock<Weak<T>>>>,
    /// How many slots are filled. Writers hold this lock.
    filled: Mutex<usize>,
}

impl<T> Default for WeakList<T> {
    fn default() -> Self {
        Self { slots: ArcSwap::default(), filled: Mutex::default() }
    }
}

impl<T> WeakList<T> {
    pub(super) fn push(&self, item: &Arc<T>) {
        let mut filled = lock(&self.filled);
        if *filled == self.slots.load().len() {
            *filled = self.rebuild(|_| true);
        }
        let _ = self.slots.load()[*filled].set(Arc::downgrade(item));
        *filled += 1;
    }

    /// This copies the list.
    pub(super) fn remove(&self, item: &Arc<T>) {
        let mut filled = lock(&self.filled);
        *filled = self.rebuild(|other| other.as_ptr() != Arc::as_ptr(item));
    }

    pub(super) fn living(&self) -> Vec<Arc<T>> {
        self.slots.load().iter().filter_map(|slot| slot.get()?.upgrade()).collect()
    }

    /// Keeps the living items that are `wanted`, with room for as many more, and counts them.
    fn rebuild(&self, wanted: impl Fn(&Weak<T>) -> bool) -> usize {
        let old = self.slots.load_full();
        let items = old.iter().filter_map(OnceLock::get);
        let kept = items.filter(|item| item.strong_count() > 0 && wanted(item));
        let mut slots: Vec<_> = kept.cloned().map(OnceLock::from).collect();
        let count = slots.len();
        slots.resize_with(2 * count + FEWEST_SPARE_SLOTS, OnceLock::new);
        self.slots.store(Arc::new(slots));
        count
    }
}
