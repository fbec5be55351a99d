//! Prints the C header of a crate, as the `cbindgen.toml` in its directory describes it.

use std::error::Error;
use std::path::PathBuf;
use std::{env, io};

use cbindgen::{Builder, Config};

fn main() -> Result<(), Box<dyn Error>> {
    let directory = PathBuf::from(env::args_os().nth(1).ok_or("usage: headers CRATE_DIRECTORY")?);
    let config = Config::from_file(directory.join("cbindgen.toml"))?;
    // Starting from the source spares `cargo metadata`, which fetches every platform's crates.
    let builder = Builder::new().with_config(config).with_src(directory.join("src/lib.rs"));
    builder.generate()?.write(io::stdout().lock());
    Ok(())
}
