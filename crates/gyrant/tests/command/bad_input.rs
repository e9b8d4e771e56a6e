use crate::{Reply, SKETCH, Sandbox};

fn cyclone(sandbox: &Sandbox) -> String {
    sandbox.gyrant(&["examples", "cyclone"]).expect(0, &[]).out
}

#[test]
fn mistakes_are_refused_with_file_line_cause_and_remedy() {
    let sandbox = Sandbox::new();
    let case = cyclone(&sandbox);
    for (right, wrong, cause) in [
        ("magnetic_shear = 0.8", "magnetic_sheer = 0.8", "magnetic_shear"),
        ("radius = 0.18", "radius = \"small\"", "radius"),
        ("radius = 0.18", "radius = 0,18", ""),
        ("radius = 0.18", "radius\u{a0}= 0.18", "U+00A0"),
        ("radius = 0.18", "radius = 1.8", "radius"),
        ("safety_factor = 1.4", "safety_factor = nan", "safety_factor"),
        ("temperature = 1\ndensity_g", "temperature = -1\ndensity_g", "temperature"),
        ("ky = [0.1, 0.2, 0.3, 0.4, 0.5]", "ky = []", "modes.ky"),
        ("kind = \"s-alpha\"", "kind = \"salpha\"", "s-alpha"),
    ] {
        let line = case[..case.find(right).unwrap()].lines().count() + 1;
        sandbox.write("case.toml", case.replacen(right, wrong, 1));
        sandbox.run(&["case.toml"], "").expect(2, &[&format!("case.toml:{line}"), cause, "help:"]);
        assert!(!sandbox.path("runs").exists());
    }
}

#[test]
fn a_plasma_must_be_complete_and_quasineutral() {
    let sandbox = Sandbox::new();
    let case = cyclone(&sandbox);
    sandbox.write("case.toml", &case[..case.find("[species.electron]").unwrap()]);
    sandbox.run(&["case.toml"], "").expect(2, &["case.toml", "electron", "help:"]);
    sandbox.write("case.toml", &case[..case.find("[species.ion]").unwrap()]);
    sandbox.run(&["case.toml"], "").expect(2, &["case.toml", "species", "help:"]);
    for key in ["density=0.5", "density_gradient=1"] {
        sandbox.run(&["cyclone"], &format!("--set species.electron.{key}")).expect(2, &["quasineutral", "help:"]);
    }
}

#[test]
fn a_case_too_large_for_memory_is_refused_with_its_size() {
    let huge = "--set flux_tube.kx_modes=100001 --set flux_tube.ky_modes=100000";
    Sandbox::new().run(&["cyclone-turbulence"], huge).expect(2, &["needs", "B of memory", "help:"]);
}

#[test]
fn files_from_other_editors_resolve_to_the_same_case() {
    let sandbox = Sandbox::new();
    let check = |content: String| {
        sandbox.write("case.toml", content);
        sandbox.gyrant(&["check", "case.toml", "--json"]).json()["case"].clone()
    };
    let case = cyclone(&sandbox);
    assert_eq!(check(format!("\u{feff}{}", case.replace('\n', " \r\n"))), check(case));
}

#[test]
fn oversized_and_deeply_nested_files_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("large.toml", "# padding\n".repeat(200_000));
    sandbox.run(&["large.toml"], "").expect(2, &["limit"]);
    sandbox.write("deep.toml", format!("title = {}", "[".repeat(50_000)));
    sandbox.run(&["deep.toml"], "").expect(2, &["deep.toml"]);
}

#[test]
fn no_extreme_value_of_any_key_causes_a_fault() {
    let sandbox = Sandbox::new();
    let tube = ["geometry", "species/ion", "flux_tube", "time"];
    let discharge = ["gas", "electrodes", "species/electron", "discharge"];
    for (example, tables) in [("miller", tube), ("cyclone-turbulence", tube), ("dc-glow", discharge)] {
        let case = sandbox.gyrant(&["check", example, "--json"]).json()["case"].clone();
        for table in tables {
            for key in case.pointer(&format!("/{table}")).unwrap().as_object().unwrap().keys() {
                for value in ["0", "-1", "1e300", "1e-300", "inf", "9223372036854775807"] {
                    let assignment = format!("{}.{key}={value}", table.replace('/', "."));
                    let reply = sandbox.gyrant(&["check", example, "--set", &assignment]);
                    assert!(matches!(reply.status, Some(0 | 2)), "{assignment}: {}", reply.errors);
                }
            }
        }
    }
}

#[test]
fn values_may_be_spelt_as_people_type_them() {
    let sandbox = Sandbox::new();
    let resolved =
        |case: &str, key: &str| sandbox.gyrant(&["check", case, "--json", "--set", key]).json()["case"].clone();
    for (case, key, typed, plain) in [
        ("gtc-cyclone", "global_pic.markers", "1e6", "1000000"),
        (
            "gtc-cyclone",
            "global_pic",
            "{markers=2.5e5, max_velocity=4., integrator=RK2}",
            "{markers=250000, max_velocity=4, integrator='rk2'}",
        ),
        ("gtc-cyclone", "physics.gyroaverage", "Ring", "ring"),
        ("cyclone", "modes.ky", ".3", "0.3"),
        ("cyclone", "modes.ky", "[.1, 2d-1]", "[0.1, 0.2]"),
        ("cyclone", "modes.ky", "0.1,0.2", "[0.1, 0.2]"),
        ("cyclone", "parallel.pin_threads", "True", "true"),
        ("cyclone", "parallel.pin_threads", "yes", "true"),
        ("cyclone", "solver", "Flux_Tube", "flux-tube"),
        ("cyclone", "flux_tube.refine", "velocity_points", "['velocity_points']"),
        ("cyclone", "title", "1.50", "'1.50'"),
        ("capacitive-helium", "solver", "Discharge", "discharge"),
        ("capacitive-helium", "gas.name", "ar", "Ar"),
        ("capacitive-helium", "gas.name", "Argon", "Ar"),
    ] {
        assert_eq!(
            resolved(case, &format!("{key}={typed}")),
            resolved(case, &format!("{key}={plain}")),
            "{key}={typed}"
        );
    }
    // None of these has one plain meaning.
    for key in ["modes.ky=0,3", "flux_tube.parallel_points=12.5", "seed=1e30", "seed=-1.", "physics.nonlinear=2"] {
        sandbox.gyrant(&["check", "cyclone", "--set", key]).expect(2, &[key, "help:"]);
    }
    sandbox.write("case.toml", cyclone(&sandbox) + "\n[time]\nsteps = 1e3\n");
    assert_eq!(resolved("case.toml", "seed=0")["time"]["steps"], 1000);
    let planned = sandbox.gyrant(&["check", "cyclone", "--json", "--ranks", "1e1", "--device", "CPU"]).json();
    assert_eq!(planned["decomposition"]["ranks"], 10);
    let scan =
        sandbox.study("scan", &SKETCH, "--vary parallel.pin_threads=False --vary modes.ky=.2,.3 --vary seed=1e1");
    assert_eq!(
        scan.json()["points"][1]["values"].to_string(),
        r#"{"parallel.pin_threads":false,"modes.ky":0.3,"seed":10.0}"#
    );
}

#[test]
#[cfg(unix)]
fn a_tilde_is_the_home_folder() {
    let (sandbox, home) = (Sandbox::new(), Sandbox::new());
    let at_home =
        |mut command: std::process::Command| Reply::from(command.env("HOME", home.path("")).output().unwrap());
    at_home(sandbox.run_command(&SKETCH, "--out=~/run --trace=~/trace.json")).expect(0, &[]);
    assert!(home.path("trace.json").exists() && !sandbox.path("~").exists());
    at_home(sandbox.command(&["check", "~/run/case.toml"])).expect(0, &[]);
    for (case, keys) in
        [("cyclone", "geometry={kind=geqdsk,file=~/lost,flux=.5}"), ("swarm", "gas.electron_cross_sections=~/lost")]
    {
        at_home(sandbox.command(&["check", case, "--set", keys])).expect(2, &[home.path("lost").to_str().unwrap()]);
    }
}
