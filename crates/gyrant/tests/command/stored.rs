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

#[test]
fn every_stored_run_opens_and_continues_as_a_fresh_one_would() {
    for name in
        ["mode", "turbulence", "global-mode", "global-turbulence", "full-f"].map(|kind| format!("format-1-{kind}"))
    {
        let sandbox = Sandbox::new();
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(&name), &sandbox.path("old"));
        sandbox.gyrant(&["report", "old"]).expect(0, &[]);
        let fresh = sandbox.run(&["old/case.toml"], "--set time.end=3 --out fresh").json();
        let resumed =
            sandbox.run(&["old/case.toml"], "--set time.end=3 --out old --resume").expect(0, &["resuming"]).json();
        // The stored steps may have been taken with another vector width, which changes the rounding.
        let ratio = number(&resumed["field_energy"]) / number(&fresh["field_energy"]);
        assert!((ratio - 1.0).abs() < 1e-9, "{name}: {resumed} against {fresh}");
    }
}
