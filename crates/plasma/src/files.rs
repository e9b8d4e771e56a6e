//! The files that a case names.

use case::{Refusal, require};
use formats::FormatError;
use std::path::{Path, PathBuf};

/// Returns the file that `key` names and its checksum, and makes its path one that holds from any folder.
pub(crate) fn read<T>(
    key: &str,
    file: &mut Option<PathBuf>,
    folder: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, FormatError>,
) -> Result<(T, u32), Refusal> {
    let path = folder.join(require(key, file.as_ref(), "the file's path, from the folder of the case")?);
    let fault = |error: FormatError| {
        Refusal::new(key, error.in_file(&path), "give the path of a whole file, from the folder of the case")
    };
    let bytes = formats::read(&path).map_err(fault)?;
    let parsed = parse(&bytes).map_err(fault)?;
    let whole = path.canonicalize().ok().filter(|path| path.to_str().is_some());
    *file = Some(whole.ok_or_else(|| fault(FormatError::whole("its full path cannot be written as UTF-8")))?);
    Ok((parsed, crc32fast::hash(&bytes)))
}
