//! Tells a binding that keeps tokens of its own that one of them may have been withdrawn.

use std::sync::atomic::{AtomicU32, Ordering};

static COUNT: AtomicU32 = AtomicU32::new(0);

/// It changes after `invalidate`, after `forget`, and after any fetch with claims, on any
/// client. Read it before asking for the token that is to be kept.
pub fn withdrawals() -> &'static AtomicU32 {
    &COUNT
}

/// Call it once the cache has changed, and before the caller is answered.
pub(crate) fn announce() {
    COUNT.fetch_add(1, Ordering::Release);
}
