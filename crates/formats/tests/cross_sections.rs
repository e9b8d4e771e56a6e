//! A cross-section file means what its author meant, or the process is refused.

use formats::lxcat::{Contents, Kind, Process, parse};

/// `heading` has `|` for its line ends, and the table is level from 1 to 1000 eV.
fn block(heading: &str, area: &str) -> String {
    format!("{}\n-----\n1.0 {area}\n1000.0 {area}\n-----\n", heading.replace(" | ", "\n"))
}

fn one(heading: &str, area: &str) -> Process {
    let Contents { mut processes, flaws } = parse(&block(heading, area)).unwrap();
    assert!(flaws.is_empty() && processes.len() == 1);
    processes.remove(0)
}

fn refusal(heading: &str, area: &str) -> String {
    parse(&block(heading, area)).unwrap_err().cause
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 1e-12, "{found:e} for {expected:e}");
}

#[test]
fn a_threshold_is_found_wherever_it_stands() {
    for lines in [
        "0.29",
        "0.29 3.0",
        "0.29/ threshold: eV",
        "290 meV",
        "0.29eV",
        "E = 0.29 eV",
        "PARAM.:  E = 0.29 eV, g1/g0 = 1",
        "0.29 | PARAM.: E = 0.3 eV",
    ] {
        let process = one(&format!("EXCITATION | Xy -> Xy* | {lines}"), "1e-20");
        assert_close(process.threshold, 0.29);
        assert!(!process.threshold_inferred, "{lines}");
    }
    assert!(one("EXCITATION | Xy -> Xy* | PARAM.: complete set", "1e-20").threshold_inferred);
    assert!(refusal("EXCITATION | Xy -> Xy* | 0,29", "1e-20").contains("0,29"));
    assert_eq!(one("ELASTIC | Xy | PARAM.: m/M = 0.0001, complete set", "1e-19").mass_ratio, Some(1e-4));
}

#[test]
fn a_vibration_belongs_to_the_level_that_it_starts_from() {
    let from = |level: u8, comment: &str| {
        let reaction = format!("PROCESS: E + Xy(v={level}) -> E + Xy(v=9), Vibrational");
        one(&format!("SPECIES: e / Xy | {reaction} | PARAM.: E = 0.29 eV | COMMENT: {comment}"), "1e-20")
    };
    assert_eq!((from(0, "").kind, from(0, "").label()), (Kind::Excitation, "Xy -> Xy(v=9)".into()));
    assert_eq!(from(1, "").target, "Xy(v=1)");
    assert_eq!(from(0, "[e + Xy(X,v=3) <-> e + Xy(X,v=4), Vibrational] A source").target, "Xy(X,v=3)");
}

#[test]
fn a_table_is_brought_to_electronvolts_and_square_metres() {
    for (line, area, last_energy) in [
        ("SCALING: 2.0 4.0", "2.5e-20", 2e3),
        ("SCALING: 1 1e-20", "10", 1e3),
        ("COLUMNS: Energy (eV), Cross section (cm2)", "1e-15", 1e3),
        ("COLUMNS: Energy [meV], Cross section [10^-16 cm^2]", "10", 1.0),
        ("COLUMNS: Energy (keV), Cross section (Å²)", "10", 1e6),
        ("COMMENT: in cm^2", "1e-15", 1e3),
        ("COMMENT: converted from cm2", "1e-19", 1e3),
    ] {
        let process = one(&format!("ELASTIC | Xy | 1e-4 | {line}"), area);
        assert_close(process.cross_sections[1], 1e-19);
        assert_close(process.energies[1], last_energy);
    }
}

#[test]
fn a_unit_in_doubt_is_refused() {
    for (heading, area) in [
        ("ELASTIC | Xy | 1e-4", "1e-16"),
        ("ELASTIC | Xy | 1e-4 | COLUMNS: Energy (eV), Cross section (m2)", "1e-15"),
        ("EXCITATION | Xy | 1.0 | COMMENT: cm2", "1e-18"),
    ] {
        assert!(refusal(heading, area).contains("COLUMNS"), "{heading}");
    }
    assert!(refusal("ELASTIC | Xy | COLUMNS: Energy (J), Cross section (m2)", "1e-19").contains("`J`"));
    assert!(refusal("ELASTIC | Xy | SCALING: 2", "1e-19").contains("two"));
    let mixed = block("ELASTIC | Xy | 1e-4 | COMMENT: cm2", "1e-15") + &block("EXCITATION | Xy | 1.0", "1e-18");
    assert!(parse(&mixed).unwrap().flaws[0].error.cause.contains("states no unit"));
}

#[test]
fn three_body_attachment_is_per_cubic_centimetre_however_it_is_marked() {
    for (line, area, doubts) in [
        ("TIMES_N: CM3", "1e-41", 0),
        ("TIMES_N: M3", "1e-47", 0),
        ("COMMENT: 3-body, to be multiplied by the density in cm-3", "1e-41", 0),
        ("COMMENT: in m^5", "1e-47", 0),
        ("0.0", "1e-41", 1),
    ] {
        let process = one(&format!("ATTACHMENT | Xy -> Xy^- | {line}"), area);
        assert_eq!((process.three_body, process.doubts.len()), (true, doubts), "{line}");
        assert_close(process.cross_sections[0], 1e-41);
    }
    assert!(!one("ATTACHMENT | Xy", "1e-28").three_body);
    assert!(refusal("ATTACHMENT | Xy", "1e-47").contains("TIMES_N"));
}

#[test]
fn a_fault_stays_with_its_gas() {
    let sound = block("ELASTIC | Xy | 1e-4", "1e-19");
    for faulty in [
        block("ELASTIC | Zw | 1e-4", "-1e-19"),
        block("ELASTIC | Zw | 1e-4", "NaN"),
        block("ELASTIC | Zw | 1e-4", "1,5e-19 0"),
        block("ATTACHMENT | Zw", "1e-6"),
        block("EXCITATON | Zw -> Zw* | 1.0", "1e-20"),
        block("SPECIES: e / Zw | PROCESS: E + Zw -> E + Zw, Total", "1e-20"),
        "ELASTIC\nZw\n1e-4\n".into(),
        "ELASTIC\nZw\n1e-4\n-----\n1.0 1e-19\n".into(),
    ] {
        let Contents { processes, flaws } = parse(&(faulty.clone() + &sound)).unwrap();
        assert_eq!(processes, parse(&sound).unwrap().processes, "{faulty}");
        assert_eq!(flaws.iter().map(|flaw| &*flaw.target).collect::<Vec<_>>(), ["Zw"], "{faulty}");
    }
    // With no telling whose it is, or what a cut has taken, the file is refused.
    assert!(parse(&(sound.clone() + "-----\n1.0 1e-19\n-----\n")).is_err());
    assert!(parse(&(sound + "ELASTIC\nZw\n1e-4\n-----\n1.0 1e-19\n")).is_err());
}

#[test]
fn remarks_and_spare_columns_in_a_table_change_nothing() {
    let read = |rows: &str| parse(&format!("ELASTIC\nXy\n-----\n{rows}\n-----")).unwrap().processes;
    for rows in ["1 1e-19\n# 2 9e-19\n3 2e-19 ! a guess", "1, 1e-19\n3, 2e-19", "1 1e-19 NaN\n3 2e-19 0.1"] {
        assert_eq!(read(rows), read("1 1e-19\n3 2e-19"), "{rows}");
    }
}
