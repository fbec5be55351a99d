//! The emulator, seen from outside.

mod client;
mod control;
mod entra;
mod faults;
mod key_vault;
mod managed_identity;
mod program;
mod resource;
mod server;
