//! The second story of each seed: several processes that share one `cache_dir`, while people sign in
//! and out, programs change their accounts and processes crash. It checks the rules of
//! "One credential is one identity" in docs/sources.md, and those of docs/cache.md.

mod authority;
mod cast;
mod files;
mod oracle;
mod programs;
mod recovery;
mod story;
mod tokens;
mod users;
mod world;

pub(crate) use story::run;

/// A check that nothing ever reaches would prove nothing, so each of these must happen.
pub(crate) const MUST_HAPPEN: &[&str] = &[
    "account changed during a run",
    "answer for another tenant",
    "app request that nothing disturbed",
    "clear",
    "crash during a sign-out",
    "crash during a write",
    "damaged file",
    "failed write",
    "held token served",
    "invalidation",
    "new credential for a new account",
    "prompt answered by someone else",
    "prompt answered after its sign-out",
    "reboot",
    "refresh after a sign-out",
    "refusal that names both",
    "run after a variable changed",
    "served from memory after a sign-out",
    "shared app token",
    "shared az token",
    "shared sign-in",
    "sign-in after a sign-out",
    "sign-out",
    "token from another process",
    "two people signed in",
    "wait for a lock",
];
