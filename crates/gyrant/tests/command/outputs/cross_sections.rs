//! Which processes of a file a run takes.

use crate::{Reply, Sandbox, number};

const CASE: &str = "solver = 'discharge'
gas = {name = 'Xy', mass = 9.109e-27, density = 1e25, electron_cross_sections = 'gas.txt'}
swarm = {reduced_field_townsend = 20, particles = 64}
time.steps = 3";

fn block(keyword: &str, reaction: &str, number: &str, area: &str) -> String {
    format!("{keyword}\n{reaction}\n{number}\n-----\n0.0 {area}\n1000.0 {area}\n-----\n")
}

fn swarm(more: &str, options: &str) -> Reply {
    let sandbox = Sandbox::new();
    sandbox.write("case.toml", CASE);
    sandbox.write("gas.txt", block("ELASTIC", "Xy", "1e-4", "1e-19") + more);
    sandbox.run(&["case.toml"], &format!("--threads 1 {options}"))
}

fn excitation(reaction: &str) -> String {
    block("EXCITATION", reaction, "0.5", "1e-20")
}

#[test]
fn a_process_is_kept_however_its_target_is_spelt() {
    let expected = swarm(&excitation("Xy -> Xy*"), "").json()["swarm"].clone();
    assert_ne!(swarm("", "").json()["swarm"], expected);
    for reaction in ["Xy --> Xy*", "XY -> Xy*", "e + xy → Xy*", "Xy(X,v=0) -> Xy*"] {
        assert_eq!(swarm(&excitation(reaction), "").json()["swarm"], expected, "{reaction}");
    }
    assert_eq!(swarm(&excitation("Xy -> Xy*"), "--set gas.name=xy").json()["swarm"], expected);
    swarm(&excitation("Xy to Xy*"), "").expect(2, &["Xy to Xy*", "not clear"]);
    swarm(&(excitation("Xy -> Xy*") + &excitation("XY -> Xy*")), "").expect(2, &["twice"]);
}

#[test]
fn other_gases_and_other_states_are_left_out() {
    let (alone, faulty) = (swarm("", "").json()["swarm"].clone(), block("ELASTIC", "Zw", "1e-4", "-1e-19"));
    let whole_set = block("ELASTIC", "XY", "1e-4", "1e-20") + &excitation("XY -> XY*");
    for more in [&faulty, &whole_set, &excitation("Xy2 -> Xy2*")] {
        assert_eq!(swarm(more, "").json()["swarm"], alone, "{more}");
    }
    assert_eq!(swarm(&excitation("Xy(v=1) -> Xy*"), "").expect(0, &["Xy(v=1)", "left out"]).json()["swarm"], alone);
    swarm(&faulty, "--set gas.name=Zw").expect(2, &["gas.txt:12", "negative"]);
}

#[test]
fn a_three_body_table_is_a_two_body_one_times_the_density() {
    let energy =
        |area: &str| number(&swarm(&block("ATTACHMENT", "Xy", "", area), "").json()["swarm"]["mean_energy_ev"]["mean"]);
    // There are 1e19 molecules in a cm³. The two differ by rounding, and so take the same collisions.
    assert!((energy("1e-40") / energy("1e-21") - 1.0).abs() < 1e-6);
    assert_ne!(energy("1e-40"), energy("0"));
}

#[test]
fn a_built_in_gas_is_found_in_any_letter_case() {
    assert_eq!(
        Sandbox::new().gyrant(&["check", "swarm", "--json", "--set", "gas.name=ar"]).json()["case"]["gas"]["name"],
        "Ar"
    );
}
