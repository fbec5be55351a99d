//! The first story of each seed: one process, many identities, and weeks of faults of the network
//! and the clocks. It checks the refresh rules.

mod callers;
mod cast;
mod oracle;
mod server;
mod story;
mod world;

pub(crate) use story::run;

/// A check that nothing ever reaches would prove nothing, so each of these must happen.
pub(crate) const MUST_HAPPEN: &[&str] = &[
    "abandoned call",
    "eviction",
    "fetch without a call",
    "forget",
    "full queue",
    "hit",
    "garbled reply",
    "hung request",
    "invalidation",
    "invalidation ignored",
    "late poll",
    "outage",
    "recovery",
    "refresh",
    "rejection",
    "replayed failure",
    "retry",
    "revoked secret",
    "rotation",
    "served through a failure",
    "served with claims",
    "shared fetch",
    "slow reply",
    "suspend",
    "throttling",
    "token dead on arrival",
    "uptime step",
    "wait ended by rotation",
    "wall clock step",
];
