//! A file's bytes and its text.

use crate::FormatError;
use std::io::Read;
use std::path::Path;

/// The largest file that is read. A finely resolved stellarator takes a tenth of this.
pub const MAX_BYTES: u64 = 1 << 29;

pub fn read(path: &Path) -> Result<Vec<u8>, FormatError> {
    let too_large = || FormatError::whole("it is larger than the limit of 512 MiB");
    if std::fs::metadata(path).is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    match read {
        Err(error) => Err(FormatError::whole(format!("cannot read it: {error}"))),
        Ok(count) if count as u64 > MAX_BYTES => Err(too_large()),
        Ok(_) => Ok(bytes),
    }
}

/// With every line end as LF.
pub fn text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}
