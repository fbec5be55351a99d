//! Runs the built command against the emulator.

mod bad_input;
mod cloud;
mod config;
mod decode;
mod doctor;
mod kubectl;
mod manual;
#[cfg(unix)]
mod programs;
mod run;
mod serve;
mod token;
mod usage;
