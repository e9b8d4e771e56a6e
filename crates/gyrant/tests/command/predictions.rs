use crate::{Sandbox, number};
use serde_json::Value;

const CASE: &str = r#"
solver = "flux-tube"
geometry.file = "tokamak.gacode"
profiles.file = "tokamak.gacode"
species.electron.response = "adiabatic"

[transport]
radii = [0.4, 0.7]
neoclassical = false
exchange = false
sources.beam = { ions_megawatts = 2.0, width = 0.3 }
"#;

/// Concentric circles with a = 0.6 m, R = 1.8 m, B = 2 T and q = 1.2 + 2 (r/a)². `peaking` steepens the ions' temperature,
/// and leaves it at r/a = 0.7.
fn tokamak(peaking: f64) -> Sandbox {
    let mut text = String::from(
        "# nexp\n41\n# nion\n1\n# name\nD\n# type\n[therm]\n# mass\n2.0\n# z\n1.0\n# torfluxa | Wb/radian\n0.36\n",
    );
    let columns: [(&str, &dyn Fn(f64) -> f64); 10] = [
        ("rho | -", &|x| x),
        ("rmin | m", &|x| 0.6 * x),
        ("rmaj | m", &|_| 1.8),
        ("kappa | -", &|_| 1.0),
        ("q | -", &|x| 1.2 + 2.0 * x * x),
        ("polflux | Wb/radian", &|x| 0.18 * (1.0 + x * x / 0.6).ln()),
        ("ne | 10^19/m^3", &|x| 4.0 - x * x),
        ("ni | 10^19/m^3", &|x| 4.0 - x * x),
        ("te | keV", &|x| (2.0 * (0.49 - x * x)).exp()),
        ("ti | keV", &|x| (peaking * (0.49 - x * x)).exp()),
    ];
    for (name, value) in columns {
        text += &format!("# {name}\n");
        text.extend((0..=40).map(|n| format!("{} {:.9e}\n", n + 1, value(f64::from(n) / 40.0))));
    }
    let sandbox = Sandbox::new();
    sandbox.write("tokamak.gacode", text);
    sandbox.write("case.toml", CASE);
    sandbox
}

fn predict(sandbox: &Sandbox, more: &str) -> Value {
    sandbox.study("predict", &["case.toml"], more).json()
}

fn ions(prediction: &Value, name: &str) -> [f64; 2] {
    [0, 1].map(|node| number(&prediction["points"][node]["species"]["ion"][name]))
}

#[test]
fn the_exported_profile_carries_off_the_power_that_is_put_in() {
    let sandbox = tokamak(2.0);
    let prediction = predict(&sandbox, "");
    assert!(prediction["status"] == "converged" && number(&prediction["evaluations"]) <= 10.0, "{prediction}");
    assert!(sandbox.text("study/report.html").contains("confinement time"));
    for (radius, target) in [0.4_f64, 0.7].into_iter().zip(ions(&prediction, "target_megawatts")) {
        // The volume rises as r², so this much of a Gaussian lies within.
        let within = |radius: f64| 1.0 - (-(radius / 0.3).powi(2)).exp();
        assert!((target / (2.0 * within(radius) / within(1.0)) - 1.0).abs() < 0.002, "{target}");
        if radius < 0.7 {
            let keys = "--set profiles.file=study/input.gacode --set geometry.file=study/input.gacode \
                --set geometry.radius=0.4 --set physics.nonlinear=true --set flux_tube.quasilinear=true --out fresh";
            let carried = number(&sandbox.run(&["case.toml"], keys).json()["quasilinear"]["power_megawatts"]["ion"]);
            // The tolerance is 5%, and the file's rows round off the corner of the gradient.
            assert!((carried / target - 1.0).abs() < 0.15, "{carried} against {target}");
        }
    }
}

#[test]
fn the_answer_does_not_depend_on_the_first_guess() {
    let [flat, steep] = [0.5, 3.5].map(|peaking| predict(&tokamak(peaking), "--set transport.tolerance=0.01"));
    for (flat, steep) in ions(&flat, "temperature_gradient").into_iter().zip(ions(&steep, "temperature_gradient")) {
        assert!((flat / steep - 1.0).abs() < 0.02, "{flat} against {steep}");
    }
}

#[test]
fn a_prediction_that_ran_out_of_rounds_gives_no_profile_and_goes_on() {
    let sandbox = tokamak(0.5);
    let short = predict(&sandbox, "--set transport.most_evaluations=2");
    assert!(short["status"] == "unconverged" && short["warnings"][0].to_string().contains("not a prediction"));
    assert!(!sandbox.path("study/input.gacode").exists());
    let earlier = sandbox.files("study/points");
    let (resumed, whole) = (predict(&sandbox, "--resume"), predict(&tokamak(0.5), ""));
    assert!(resumed["status"] == "converged" && resumed["points"] == whole["points"], "{resumed}\n{whole}");
    let later = sandbox.files("study/points");
    assert!(earlier.iter().filter(|file| file.0.ends_with("summary.json")).all(|file| later.contains(file)));
}

#[test]
fn a_sink_that_outweighs_the_heating_has_no_steady_state() {
    let sandbox = tokamak(2.0);
    let prediction = predict(
        &sandbox,
        "--set transport.sources.sink={ions_megawatts=-1.9,width=0.1}  --set transport.radii=[0.15,0.7]",
    );
    assert!(prediction["status"] != "converged" && !sandbox.path("study/input.gacode").exists(), "{prediction}");
}

#[test]
fn what_cannot_be_predicted_is_refused() {
    let sandbox = tokamak(2.0);
    for (keys, cause) in [
        ("transport.radii=[0.7,0.4]", "transport.radii"),
        ("transport.radii=[]", "transport.radii"),
        ("transport.evolve=['density']", "adiabatic electrons"),
        ("transport.sources.beam.ions_megawatts=0", "nothing heats"),
        ("transport.sources.beam.width=nan", "width"),
        ("species.ion.temperature_gradient=3", "every radius"),
    ] {
        sandbox.study("predict", &["case.toml"], &format!("--set {keys}")).expect(2, &[cause]);
    }
    sandbox.study("predict", &["cyclone"], "").expect(2, &["an equilibrium file"]);
    assert!(!sandbox.path("study").exists());
}
