//! Runs the built command against the emulator.

mod bad_input;
mod manual;
mod run;
mod serve;
mod token;
mod usage;
