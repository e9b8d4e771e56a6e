//! Run folders that earlier releases wrote. They are never regenerated.

use crate::{Sandbox, number};
use std::path::Path;

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// Continues a stored run to this end, and compares one result with a fresh run's.
fn continues_as_a_fresh_run_would(kind: &str, end: &str, result: &str, tolerance: f64) {
    let (sandbox, stored) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored"));
    copy(&stored.join(format!("format-1-{kind}")), &sandbox.path("old"));
    sandbox.gyrant(&["report", "old"]).expect(0, &[]);
    let run = |options: &str| sandbox.run(&["old/case.toml"], &format!("--set {end} {options}"));
    let (fresh, resumed) = (run("--out fresh").json(), run("--out old --resume").expect(0, &["resuming"]).json());
    let ratio = number(resumed.pointer(result).unwrap()) / number(fresh.pointer(result).unwrap());
    assert!((ratio - 1.0).abs() < tolerance, "{kind}: {resumed} against {fresh}");
}

#[test]
fn every_stored_run_opens_and_continues() {
    // The stored steps may have been taken with another vector width, which changes the rounding.
    for kind in ["mode", "turbulence", "global-mode", "global-turbulence", "splines", "full-f"] {
        continues_as_a_fresh_run_would(kind, "time.end=3", "/field_energy", 1e-9);
    }
    // These store velocities in f32, or take many collisions in a step.
    continues_as_a_fresh_run_would("discharge", "time.steps=60", "/field_energy", 1e-4);
    continues_as_a_fresh_run_would("swarm", "time.steps=60", "/swarm/mean_energy_ev/mean", 1e-3);
}
