//! The entries that this thread was last served from. While their table has not changed, a hit
//! costs one atomic operation here, where a read of the table costs three.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use aztoken_core::Uptime;

use crate::token::{Token, TokenHandle};

const SLOTS: usize = 8;

/// A look-up in one state of one table. Keys may share a digest, so the caller checks what it gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TableQuery {
    pub(super) digest: u64,
    pub(super) version: u64,
}

struct Recent {
    lookup: TableQuery,
    until: Uptime,
    /// Weak, so that an idle thread does not keep a forgotten token from being wiped.
    token: Weak<TokenHandle>,
}

thread_local! {
    static RECENT: RefCell<[Option<Recent>; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) };
}

impl TableQuery {
    /// What the same look-up found before, if serving it is still all there is to do.
    #[inline(always)]
    pub(super) fn recall(self, now: Uptime) -> Option<Token> {
        let recalled = RECENT.try_with(|slots| {
            let slots = slots.try_borrow().ok()?;
            let recent = slots[self.slot()].as_ref().filter(|recent| recent.lookup == self)?;
            if now.has_reached(recent.until) { None } else { recent.token.upgrade() }
        });
        recalled.ok()?.map(Token)
    }

    pub(super) fn remember(self, token: &Token, until: Uptime) {
        // A thread that is ending has no slots any more, and reads the table each time.
        let _ = RECENT.try_with(|slots| {
            let token = Arc::downgrade(&token.0);
            slots.borrow_mut()[self.slot()] = Some(Recent { lookup: self, until, token });
        });
    }

    #[inline(always)]
    fn slot(self) -> usize {
        self.digest as usize % SLOTS
    }
}
