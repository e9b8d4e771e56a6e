//! Holds every benchmark to a test that `.ci/run` runs: the benchmark itself, or a short twin that is named after it.

use super::{BENCHMARKS, WITH_FILES, devices};
use std::path::Path;

/// The text of every Rust and Python file under a folder.
fn sources(folder: &Path) -> Vec<String> {
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        match path.extension() {
            _ if path.is_dir() => sources(&path),
            Some(kind) if kind == "rs" || kind == "py" => vec![std::fs::read_to_string(path).unwrap()],
            _ => Vec::new(),
        }
    };
    std::fs::read_dir(folder).unwrap().flat_map(read).collect()
}

/// Whether a file has a test, neither ignored nor skipped, that is this benchmark's twin or requires it to pass.
fn covers(source: &str, name: &str) -> bool {
    let twin = format!("twin_of_{}(", name.replace('-', "_"));
    let (mut marked, mut skipped, mut runs, mut listing) = (false, false, false, false);
    source.lines().map(str::trim).any(|line| {
        if line.starts_with("#[") || line.starts_with('@') {
            marked |= line == "#[test]";
            skipped |= ["#[ignore", "@long", "@pytest.mark.skip", "@pytest.mark.xfail"]
                .iter()
                .any(|mark| line.starts_with(mark));
        } else if line.starts_with("fn ") || line.starts_with("def ") {
            runs = (marked || line.starts_with("def test_")) && !skipped;
            (marked, skipped) = (false, false);
            return runs && ["fn ", "def test_"].iter().any(|word| line.starts_with(&format!("{word}{twin}")));
        }
        // The macro makes a test of each of its lines.
        listing = line == "benchmarks! {" || listing && line != "}";
        if listing {
            return !line.starts_with("//") && line.ends_with(&format!(": \"{name}\","));
        }
        runs && line.starts_with("assert")
            && line.contains(&format!("\"verify\", \"{name}\""))
            && line.contains("[\"passed\"]")
    })
}

#[test]
fn every_benchmark_is_run_by_a_test_or_has_a_twin() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let sources = [sources(&root.join("crates")), sources(&root.join("tests"))].concat();
    let names = BENCHMARKS.iter().chain(WITH_FILES).chain([&devices::DEVICE]).map(|benchmark| benchmark.name);
    let uncovered: Vec<&str> = names.filter(|name| !sources.iter().any(|source| covers(source, name))).collect();
    assert!(uncovered.is_empty(), "write a test named twin_of_NAME, with _ for -, for each of {uncovered:?}");
}

#[test]
fn only_a_test_that_runs_covers_a_benchmark() {
    for (source, expected) in [
        ("#[test]\nfn twin_of_a_b() {", true),
        ("@pytest.mark.ranks\ndef test_twin_of_a_b(run):", true),
        ("benchmarks! {\n    it_holds: \"a-b\",\n}", true),
        ("def test_it(gyrant):\n    assert gyrant(\"verify\", \"a-b\")[\"passed\"]", true),
        ("fn twin_of_a_b() {", false),
        ("#[test]\nfn twin_of_a_b_c() {", false),
        ("#[test]\n#[ignore]\nfn twin_of_a_b() {", false),
        ("@long\ndef test_twin_of_a_b(run):", false),
        ("@long\ndef test_it(gyrant):\n    assert gyrant(\"verify\", \"a-b\")[\"passed\"]", false),
        ("def test_it(gyrant):\n    assert gyrant(\"verify\", \"a-b\", status=2)", false),
        ("benchmarks! {\n}\n    name: \"a-b\",", false),
    ] {
        assert_eq!(covers(source, "a-b"), expected, "{source}");
    }
}
