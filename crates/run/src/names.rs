//! The names of the files in a run's folder.

use std::fs;
use std::path::Path;

pub const CASE_FILE: &str = "case.toml";
pub const SUMMARY_FILE: &str = "summary.json";
pub const RESULTS_FILE: &str = "results.nc";
/// Says which study a folder holds, and in a study's run, whose it is.
pub const STUDY_FILE: &str = "study.json";
pub const POINT_FILE: &str = "point.json";
/// Counts the jobs that reached their time limit with nothing gained.
pub const STALLS_FILE: &str = "checkpoint/stalls.json";
pub(crate) const CHECKPOINT_PREFIX: &str = "checkpoint/state-";

/// Newest first.
fn checkpoint_numbers(folder: &Path) -> Vec<u64> {
    let number = |entry: fs::DirEntry| {
        let name = format!("checkpoint/{}", entry.file_name().to_str()?);
        let number = name.strip_prefix(CHECKPOINT_PREFIX)?.strip_suffix(".bin")?.parse::<u32>().ok()?.into();
        (checkpoint_name(number) == name).then_some(number)
    };
    let mut numbers: Vec<u64> =
        fs::read_dir(folder.join("checkpoint")).into_iter().flatten().flatten().filter_map(number).collect();
    numbers.sort_unstable_by(|a, b| b.cmp(a));
    numbers
}

/// The names of a folder's checkpoints, newest first.
pub fn checkpoints(folder: &Path) -> Vec<String> {
    checkpoint_numbers(folder).into_iter().map(checkpoint_name).collect()
}

fn checkpoint_name(number: u64) -> String {
    format!("{CHECKPOINT_PREFIX}{number:06}.bin")
}

/// The name for a checkpoint that is newer than all in the folder.
pub(crate) fn next_checkpoint(folder: &Path) -> String {
    checkpoint_name(checkpoint_numbers(folder).first().map_or(0, |newest| newest + 1))
}
