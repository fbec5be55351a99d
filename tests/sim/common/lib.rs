//! What the simulation's driver and the interleavings' driver have in common: see docs/testing.md.

mod published;
mod resolving;
mod system;

pub use published::Published;
pub use resolving::identity_of;
pub use system::FakeSystem;
