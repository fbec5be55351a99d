//! The library's log records, on stderr.

use std::io::{self, Write};

use log::{Level, LevelFilter};

pub(crate) fn install() {
    aztoken::binding::listen(print, LevelFilter::Debug);
}

fn print(level: Level, message: &str) {
    let _ = writeln!(io::stderr(), "{}: {message}", level.as_str().to_ascii_lowercase());
}
