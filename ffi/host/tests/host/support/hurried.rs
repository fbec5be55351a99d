//! An `Access` whose waits take no real time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use aztoken::Settings;
use aztoken::access::Access;

use super::Rig;

/// What was reported of each wait so far.
pub(crate) type Waits = Arc<Mutex<Vec<String>>>;

/// Each wait moves the clock by just the time that it reports, so a longer one would hang.
pub(crate) fn hurried(rig: &Rig, settings: Settings) -> (Access, Waits) {
    let (client, clock, waits) = (rig.client.clone(), rig.clock.clone(), Waits::default());
    let told = waits.clone();
    let access = Access::new(&rig.credential(settings)).progress(move |sentence| {
        told.lock().unwrap().push(sentence.to_owned());
        let seconds = sentence.rsplit(' ').next().unwrap().trim_end_matches('s');
        clock.advance(Duration::from_secs_f64(seconds.parse().unwrap()));
        client.settle();
    });
    (access, waits)
}
