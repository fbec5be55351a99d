//! Every log record of the process, at every level. A test finds its own by a value that only it uses.

use std::sync::{Mutex, Once};

use log::{Level, LevelFilter, Log, Metadata, Record};

struct Capture(Mutex<Vec<(Level, String)>>);

static CAPTURE: Capture = Capture(Mutex::new(Vec::new()));

impl Log for Capture {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        let text = record.args().to_string();
        self.0.lock().unwrap().push((record.level(), text));
    }

    fn flush(&self) {}
}

pub(crate) fn capture() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        log::set_logger(&CAPTURE).unwrap();
        log::set_max_level(LevelFilter::Trace);
    });
}

pub(crate) fn containing(text: &str) -> Vec<(Level, String)> {
    let records = CAPTURE.0.lock().unwrap();
    records.iter().filter(|record| record.1.contains(text)).cloned().collect()
}
