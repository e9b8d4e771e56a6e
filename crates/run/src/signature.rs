//! How Gyrant's files begin, by which they are known in a folder that has lost its list of them.

use crate::checkpoint::MAGIC;
use crate::names::{
    CASE_FILE, CHECKPOINT_PREFIX, POINT_FILE, RESULTS_FILE, STALLS_FILE, STUDY_FILE, SUMMARY_FILE, checkpoints,
};
use crate::records::Records;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// More than any signature needs, and than any case file holds.
const HEAD: u64 = 1 << 20;

/// Whether the file `name` of a folder is what Gyrant would write under that name.
pub(crate) fn matches(folder: &Path, name: &str) -> bool {
    let (path, mut bytes) = (folder.join(name), Vec::new());
    if !path.is_file() || File::open(&path).and_then(|file| file.take(HEAD).read_to_end(&mut bytes)).is_err() {
        return false;
    }
    let text = String::from_utf8_lossy(&bytes);
    match name {
        // People start their own from a resolved one, and then it has no run beside it, or has their comments.
        CASE_FILE => {
            let remark = |line: &str| line.starts_with('#') && !line.starts_with("# warning");
            let beside_run = matches(folder, SUMMARY_FILE) || !checkpoints(folder).is_empty();
            beside_run && text.starts_with("format = ") && !text.lines().any(remark)
        }
        SUMMARY_FILE => {
            text.starts_with("{\n  \"format\": ") && (text.contains("\"solver\": ") || text.contains("\"study\": "))
        }
        RESULTS_FILE => Records::read(&path).is_ok(),
        STUDY_FILE | POINT_FILE => text.starts_with("{\"study\":"),
        STALLS_FILE => text.starts_with("{\"jobs\":"),
        _ if name.starts_with(CHECKPOINT_PREFIX) => bytes.starts_with(MAGIC),
        _ if name.starts_with("export/") => text.contains("Gyrant") || text.contains("gyrokinetics_local"),
        _ if name.ends_with(".html") => text.starts_with("<!doctype html>\n") && text.contains(".figures { display"),
        _ if name.ends_with(".svg") => {
            text.starts_with("<svg xmlns=") && text.contains(r#"stroke-linejoin="round"><rect width="#)
        }
        _ => false,
    }
}
