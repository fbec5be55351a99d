//! Measures cached hits with aztoken and with azure_identity, and prints each sample as a line of
//! JSON. With the argument `credentials` it measures the cost of many credentials instead.
//! `tests/bench/run.py` starts it and does the statistics.

mod allocations;
mod credentials;
mod emulator;
mod ours;
mod peer;
mod timing;

use std::hint::black_box;

use rustix::time::{ClockId, clock_gettime};

use crate::emulator::Emulator;
use crate::ours::Ours;
use crate::peer::Peer;
use crate::timing::Timer;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const ROUNDS: usize = 100;
const MANY: usize = 10_000;
const HOT_SCOPE: &str = "https://management.azure.com/.default";

#[global_allocator]
static ALLOCATOR: allocations::Counting = allocations::Counting;

fn main() -> Result<()> {
    let emulator = Emulator::from_env()?;
    if std::env::args().nth(1).as_deref() == Some("credentials") {
        return credentials::measure(&emulator);
    }
    let mut scopes: Vec<_> = (0..MANY)
        .map(|number| format!("https://account{number:05}.blob.core.windows.net/.default"))
        .collect();
    // Neither first nor last in, either of which a cache might favour.
    scopes[MANY / 2] = HOT_SCOPE.into();

    let alone = Ours::holding(&emulator, &[HOT_SCOPE.into()])?;
    let crowded = Ours::holding(&emulator, &scopes)?;
    let peer = Peer::holding(&emulator, HOT_SCOPE)?;

    let timer = Timer::new()?;
    for _ in 0..ROUNDS {
        let time = |name, nanoseconds| print_sample(name, "ns", nanoseconds);
        time("clock", timer.per_call(1, |_| _ = black_box(clock_gettime(ClockId::Boottime)))?);
        time("rust.hit", timer.per_call(1, |_| alone.hit(HOT_SCOPE))?);
        time("azure_identity.hit", timer.per_call(1, |_| peer.hit(HOT_SCOPE))?);
        time("rust.hot_among_many", timer.per_call(1, |_| crowded.hit(HOT_SCOPE))?);
        time("rust.many_in_turn", timer.per_call(1, |call| crowded.hit(&scopes[call % MANY]))?);
        time("rust.two_threads", timer.per_call(2, |_| alone.hit(HOT_SCOPE))?);
        time("azure_identity.two_threads", timer.per_call(2, |_| peer.hit(HOT_SCOPE))?);
    }

    let count = |name, allocations| print_sample(name, "allocations", allocations);
    count("rust.allocations", allocations::per_call(|| alone.hit(HOT_SCOPE)));
    count("azure_identity.allocations", allocations::per_call(|| peer.hit(HOT_SCOPE)));

    alone.confirm_only_hits()?;
    crowded.confirm_only_hits()
}

fn print_sample(name: &str, unit: &str, value: f64) {
    println!(r#"{{"name":"{name}","unit":"{unit}","value":{value}}}"#);
}
