//! Reads a file or a pipe that may hold a secret.

use std::io::{self, ErrorKind, Read};

use aztoken_settings::secret::{SecretBytes, grow};
use aztoken_settings::system::File;
use aztoken_settings::text::MAX_FILE;

/// At most 1 MiB, as UTF-8 without a byte order mark.
pub fn read_text(source: impl Read) -> io::Result<SecretBytes> {
    let file = File { bytes: read_limited(source)?, is_regular: false, modified: None };
    file.content().map_err(|error| io::Error::new(ErrorKind::InvalidData, error.cause))
}

/// `read_to_end` would leave copies behind as its buffer grows.
pub(crate) fn read_limited(mut source: impl Read) -> io::Result<SecretBytes> {
    let (mut bytes, mut len) = (SecretBytes::default(), 0);
    while len <= MAX_FILE {
        if len == bytes.len() {
            grow(&mut bytes, (len * 4).clamp(4096, MAX_FILE + 1));
        }
        match source.read(&mut bytes[len..]) {
            Ok(0) => {
                bytes.truncate(len);
                return Ok(bytes);
            }
            Ok(count) => len += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::new(ErrorKind::FileTooLarge, "it is over 1 MiB"))
}
