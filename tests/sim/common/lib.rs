//! What the simulation's driver and the interleavings' driver have in common: see docs/testing.md.

mod published;
mod system;

pub use published::Published;
pub use system::FakeSystem;
