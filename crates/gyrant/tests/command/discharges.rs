//! Discharges and swarms.

mod convergence;
mod twins;
mod weak_fields;

use crate::{Sandbox, number};
use serde_json::Value;

/// A thousand steps take a few hundredths of a second.
pub const SMALL: [&str; 3] =
    ["capacitive-helium", "--set", "discharge={cells=64, particles_per_cell=150, steps_per_cycle=200}"];
/// It refines its grid, shortens its step and thins its particles within a few thousand steps.
const IGNITING: [&str; 7] = [
    "dc-glow",
    "--set",
    "electrodes={gap=0.01, area=1e-3, voltage=-1500, ballast_resistance=1e3, secondary_emission=0.3, electron_reflection=0.2}",
    "--set",
    "species.electron={density=1e16, temperature_ev=1.2}",
    "--set",
    "diagnostics=[{kind='density', species='ion', every=700}, {kind='trajectories', species='electron', every=50}, {kind='field', start=2000}]",
];

/// A model gas whose electrons meet it at a constant rate, and ionise and attach.
fn model_gas(database: &str) -> String {
    let block = |head: &str, rows: &[(f64, f64)]| {
        format!(
            "{head}\n-----\n{}-----\n",
            rows.iter().map(|(energy, area)| format!("{energy} {area:e}\n")).collect::<String>()
        )
    };
    let elastic: Vec<_> =
        (-80..=60).map(|n| 10f64.powf(0.05 * f64::from(n))).map(|energy| (energy, 1e-19 / energy.sqrt())).collect();
    format!("DATABASE: {database}\n")
        + &block("ELASTIC\nO2\n1.71e-5", &elastic)
        + &block("IONIZATION\nO2 -> O2^+\n12", &[(12.0, 0.0), (60.0, 3e-20)])
        + &block("ATTACHMENT\nO2 -> O^- + O", &[(4.0, 0.0), (6.0, 1e-21), (9.0, 0.0)])
}

fn mean(value: &Value) -> f64 {
    number(&value["mean"])
}

#[test]
fn waves_follow_their_dispersion_relations() {
    assert_eq!(Sandbox::new().gyrant(&["verify", "plasma-waves", "--json"]).json()["passed"], true);
}

#[test]
fn a_swarm_has_reids_transport() {
    let keys = "--set gas={name='Reid',density=1e23,temperature_kelvin=0} --set swarm={reduced_field_townsend=24,tolerance=0.003,particles=512}";
    let swarm = Sandbox::new().run(&["swarm"], keys).json()["swarm"].clone();
    // Flynn et al., J. Phys. D 57, 255204 (2024), to three error bars.
    for (name, expected) in [("mean_energy_ev", 0.4079), ("drift_velocity", 8.8857e4)] {
        assert!((mean(&swarm[name]) / expected - 1.0).abs() < 0.01, "{swarm}");
    }
}

#[test]
fn exact_collisions_give_drudes_mobility_at_a_long_step() {
    let sandbox = Sandbox::new();
    sandbox.write("gas.txt", model_gas("one"));
    // ν is 5.93e10 /s, so νΔt is 0.24. Too few electrons to screen the field drift for a fiftieth of the gap.
    let case = "solver='discharge'\ngas={name='O2', density=1e24, electron_cross_sections='gas.txt'}\nprocesses={ionisation=false, attachment=false}\n\
        electrodes={gap=0.01, voltage=-100}\nspecies.electron.density=1e6\ntime={step=4e-12, steps=1600}\n\
        discharge={cells=16, particles_per_cell=2000, collision_probability='exact'}";
    sandbox.write("case.toml", case);
    let summary = sandbox.run(&["case.toml"], "").json();
    let (power, electrons) = (
        number(&summary["discharge"]["species"]["electron"]["power"]),
        mean(&summary["discharge"]["species"]["electron"]["number"]),
    );
    let drift = power / (1.602e-19 * 1e4 * electrons);
    // e E/(m ν), to the noise of 2%. One trial in each step would be 12% off.
    assert!((drift / (1.7588e11 * 1e4 / 5.931e10) - 1.0).abs() < 0.06, "{drift}");
}

#[test]
fn a_capacitive_discharge_settles_and_balances() {
    let sandbox = Sandbox::new();
    let summary = sandbox.run(&SMALL, "--set time={} --set discharge.tolerance=0.03 --out run").json();
    let discharge = &summary["discharge"];
    assert!(
        summary["averaging"]["saturated"] == true && number(&discharge["power"]["residual"]).abs() < 0.02,
        "{discharge}"
    );
    // Turner's 1.4e14, with other cross sections, another sharing of energy and a seventh of the particles.
    assert!((mean(&discharge["species"]["ion"]["central_density"]) / 1.4e14 - 1.0).abs() < 0.2, "{discharge}");
    let page = sandbox.text("run/report.html");
    sandbox.gyrant(&["report", "run"]).expect(0, &[]);
    assert!(page == sandbox.text("run/report.html") && page.matches("<svg").count() == 17);
}

#[test]
fn a_current_source_passes_its_current() {
    let sandbox = Sandbox::new();
    let driven = "--set electrodes={gap=0.067,area=0.01,current=1e-3,current_amplitude=0.1,frequency=13.56e6} --set time.steps=20000";
    let summary = sandbox.run(&SMALL, driven).json();
    let wall = &summary["walls"]["driven"]["flux"];
    // The electrode's own charge changes little over 25 cycles.
    assert!((1.602e-19 * (mean(&wall["electron"]) - mean(&wall["ion"])) / 0.1 - 1.0).abs() < 0.2, "{wall}");
}

#[test]
fn a_resumed_run_is_the_uninterrupted_one_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let whole = sandbox
        .run(&IGNITING, "--set time.steps=6000 --out whole --threads 1")
        .expect(0, &["cells, for the Debye length", "electrons per debye length"])
        .json();
    assert!(number(&whole["discharge"]["resolution"]["weight"]) > 1e16 * 0.01 / 12800.0, "it was not thinned");
    for threads in ["2", "3"] {
        sandbox
            .run(&["whole/case.toml"], &format!("--out parts --resume --max-wall-time 0 --threads {threads}"))
            .expect(3, &[]);
    }
    while sandbox.run(&["whole/case.toml"], "--out parts --resume --max-wall-time 0.2s --threads 2").status == Some(3) {
    }
    sandbox.assert_same_results("whole", "parts");
    sandbox.run(&["whole/case.toml"], "--set time.steps=1001 --out extended").expect(0, &[]);
    assert_eq!(
        sandbox.run(&["whole/case.toml"], "--out extended --resume").json()["field_energy"],
        whole["field_energy"]
    );
    sandbox.run(&["whole/case.toml"], "--out whole --resume --set gas.pressure=60").expect(2, &["changed physics"]);
}

#[test]
fn negative_ions_are_made_and_lost_as_the_reactions_say() {
    let sandbox = Sandbox::new();
    sandbox.write("gas.txt", model_gas("one"));
    let case = "solver='discharge'\nelectrodes={gap=0.03, voltage_amplitude=200, frequency=13.56e6}\ntime.end=1.474926e-7\n\
        discharge={particles_per_cell=400, averaged_cycles=2}\n\
        species={electron.density=2e14, 'O-'.density=1e14}\n\
        reactions=[{kind='detachment', reactants=['O-', 'O2'], rate_coefficient=1e-14}, {kind='recombination', reactants=['O-', 'Ar+'], rate_coefficient=1e-9}]\n\
        [gas]\npressure=5\ncomponents=[{name='Ar', fraction=0.9}, {name='O2', fraction=0.1, electron_cross_sections='gas.txt'}]";
    sandbox.write("case.toml", case);
    let summary = sandbox
        .run(&["case.toml"], "")
        .expect(0, &["Langevin", "`O- + O2+ recombination` is not in", "beyond the end"])
        .json();
    let (discharge, densities) = (&summary["discharge"], &summary["profiles"]["density"]);
    let product = |node: usize| number(&densities["O-"][node]) * number(&densities["ion"][node]);
    let nodes = densities["ion"].as_array().unwrap().len();
    let overlap = (0..nodes).map(product).sum::<f64>() * 0.03 / (nodes - 1) as f64;
    let expected = [
        ("O- + O2 detachment", 1e-14 * 0.5 / (1.3806e-23 * 300.0) * mean(&discharge["species"]["O-"]["number"])),
        ("O- + Ar+ recombination", 1e-9 * overlap),
    ];
    // At least 700 of each are counted in the two cycles, so this is four standard errors.
    for (label, rate) in expected {
        assert!(
            (number(&discharge["process_rates"][label]) / rate - 1.0).abs() < 0.15,
            "{label}: {rate:e} against {discharge}"
        );
    }
}

#[test]
fn a_discharge_that_dies_out_or_runs_away_says_so() {
    Sandbox::new()
        .run(
            &["dc-glow"],
            "--set electrodes.voltage=-60 --set species.electron.density=1e11 --set discharge.particles_per_cell=5",
        )
        .expect(1, &["died out"]);
    let shorted = "--set electrodes.ballast_resistance=0 --set discharge={max_density=2e16,particles_per_cell=10}";
    Sandbox::new().run(&IGNITING, shorted).expect(1, &["ran away", "ballast_resistance"]);
    Sandbox::new().run(&["swarm"], "--set swarm.reduced_field_townsend=1e5 --set gas.name=He").expect(1, &["ran away"]);
}

#[test]
fn cases_that_cannot_work_say_what_to_choose() {
    let sandbox = Sandbox::new();
    sandbox.write("two.txt", model_gas("one") + &model_gas("other"));
    sandbox.write("none.txt", "LXCat, www.lxcat.net\n");
    for (keys, phrase) in [
        ("gas={name='O2',pressure=1,electron_cross_sections='two.txt'}", "set `database` to one of \"one\", \"other\""),
        ("gas={name='N2',pressure=1,electron_cross_sections='two.txt'}", "one of \"O2\""),
        ("gas.electron_cross_sections=none.txt", "no collision processes"),
        ("gas.name=Xe", "not built in"),
        ("species.ions.density=1", "the choices are electron, ion"),
        ("processes.off=['elastic']", "\"He elastic\""),
        ("electrodes.ballast_resistance=1", "`electrodes.area` is missing"),
        ("electrodes.drive=[{amplitude=1,frequency=1e6,phase=90}]", "radians"),
        ("discharge.steps_per_cycle=10", "far too long"),
        ("diagnostics=[{kind='density'}]", "one of electron, ion"),
        ("diagnostics=[{kind='field'},{kind='field'}]", "is in use"),
    ] {
        sandbox.gyrant(&["check", "capacitive-helium", "--set", keys]).expect(2, &[phrase]);
    }
    let listed = sandbox.gyrant(&["inspect", "two.txt", "--json"]).json()["processes"][4].clone();
    assert!(listed["kind"] == "ionisation" && listed["target"] == "O2" && listed["threshold"] == 12.0);
}

#[test]
fn electrons_at_rest_give_a_summary_that_can_be_read_back() {
    let sandbox = Sandbox::new();
    let keys = "--set species.electron.beam_velocity=0 --set time.steps=1 --out cold";
    let summary = sandbox.run(&["two-stream"], keys).expect(0, &[]).json();
    assert_eq!(summary.get("warnings"), None);
    sandbox.gyrant(&["report", "cold"]).expect(0, &[]);
}
