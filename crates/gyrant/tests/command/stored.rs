//! Run folders that earlier releases wrote. They are never regenerated.

use crate::{SKETCH, Sandbox, copy, number};
use serde_json::Value;
use std::path::Path;

/// A sandbox with a stored folder in it.
fn stored(name: &str, folder: &str, hidden: bool) -> Sandbox {
    let sandbox = Sandbox::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name), &sandbox.path(folder), hidden);
    sandbox
}

/// Continues a stored run to this end, and compares one result with a fresh run's.
fn continues_as_a_fresh_run_would(kind: &str, end: &str, result: &str, tolerance: f64) {
    let sandbox = stored(&format!("format-1-{kind}"), "old", true);
    sandbox.gyrant(&["report", "old"]).expect(0, &[]);
    let run = |options: &str| sandbox.run(&["old/case.toml"], &format!("--set {end} {options}"));
    // Resuming writes the defaults that it kept into the case, so the fresh run has the same scheme.
    let (resumed, fresh) = (run("--out old --resume").expect(0, &["resuming"]).json(), run("--out fresh").json());
    let ratio = number(resumed.pointer(result).unwrap()) / number(fresh.pointer(result).unwrap());
    assert!((ratio - 1.0).abs() < tolerance, "{kind}: {resumed} against {fresh}");
}

#[test]
fn every_stored_run_opens_and_continues() {
    // The stored steps may have been taken with another vector width, which changes the rounding.
    for kind in ["mode", "turbulence", "global-mode", "global-turbulence", "splines"] {
        continues_as_a_fresh_run_would(kind, "time.end=3", "/field_energy", 1e-9);
    }
    // Its stored steps conserved by planes, and the fresh ones by surfaces. Either correction is of second order in a wave
    // whose size is 10⁻³.
    continues_as_a_fresh_run_would("full-f", "time.end=3", "/field_energy", 1e-6);
    // These store velocities in f32, or take many collisions in a step.
    continues_as_a_fresh_run_would("discharge", "time.steps=60", "/field_energy", 1e-4);
    continues_as_a_fresh_run_would("swarm", "time.steps=60", "/swarm/mean_energy_ev/mean", 1e-3);
}

/// The runs that release bbb7665 stored: each one's name, example, keys and steps. Last is a stored regression value, the
/// field energy that the same release gave on resuming it to twice those steps.
const FIRST_RELEASE: [(&str, &str, &str, u64, f64); 7] = [
    (
        "mode",
        "cyclone",
        "modes.ky=0.3 flux_tube={parallel_points=6,velocity_points=6,magnetic_moment_points=3,refine=[]} \
         geometry.poloidal_turns=1",
        4,
        0.5656842693305008,
    ),
    (
        "turbulence",
        "cyclone-turbulence",
        "precision=f64 flux_tube={ky_min=0.15,kx_min=0.2,kx_modes=5,ky_modes=2,parallel_points=6,velocity_points=6,\
         magnetic_moment_points=3}",
        4,
        0.9007288540705506,
    ),
    (
        "sheared",
        "cyclone-turbulence",
        "precision=f64 physics.flow_shear=0.3 flux_tube={ky_min=0.15,kx_min=0.2,kx_modes=5,ky_modes=2,parallel_points=6,\
         velocity_points=6,magnetic_moment_points=3}",
        4,
        0.8979782645268315,
    ),
    (
        "markers",
        "global-turbulence",
        "precision=f64 physics.rho_star=0.02 global_pic={markers=500,radial_cells=8,poloidal_cells=32,toroidal_cells=4}",
        2,
        0.012546089309579359,
    ),
    // Its transform is rational, so rounding decides which modes it holds.
    (
        "stellarator",
        "stellarator-turbulence",
        "precision=f64 physics.rho_star=0.04 geometry.radial_range=[0,0.9] global_pic={markers=500,radial_cells=7,\
         poloidal_cells=21,toroidal_cells=14,max_wavenumber=0.3}",
        2,
        0.02551167407335702,
    ),
    (
        "full-f",
        "flux-driven",
        "precision=f64 physics.rho_star=0.015 geometry.radial_range=[0.036,0.324] species.ion.temperature_gradient=6.96 \
         semi_lagrangian={radial_points=10,poloidal_points=16,toroidal_points=1,velocity_points=12,\
         magnetic_moment_points=4,sources={heat=0.01}}",
        2,
        6.053829452076362,
    ),
    (
        "discharge",
        "capacitive-helium",
        "precision=f64 discharge={cells=32,particles_per_cell=20,steps_per_cycle=200}",
        20,
        0.0001098529955048071,
    ),
];

#[test]
fn the_first_releases_runs_go_on_with_the_scheme_that_they_began_with() {
    for (name, example, keys, steps, energy) in FIRST_RELEASE {
        let keys: String = keys.split(' ').map(|key| format!(" --set {key}")).collect();
        for (case, keys, hidden) in [("old/case.toml", "", true), (example, &*keys, false)] {
            let sandbox = stored(&format!("bbb7665-{name}"), "old", hidden);
            let resume =
                |steps: u64| sandbox.run(&[case], &format!("{keys} --set time.steps={steps} --out old --resume"));
            // The reports, and the markers' arrays, were left out for their size.
            resume(steps).expect(0, &["already finished", "report.html"]);
            sandbox.gyrant(&["report", "old"]).expect(0, &[]);
            // In two parts, since the second starts from this version's checkpoint.
            resume(steps + 1).expect(0, &["resuming"]);
            let resumed = resume(2 * steps).expect(0, &["resuming"]).json();
            // The full-f torus goes on with its walls corrected, and says so. Two of its ten rings are walls.
            let migrated = resumed["warnings"].to_string().contains("false ion current");
            assert_eq!(migrated, name == "full-f", "{resumed}");
            // Rounding differs with the vector width, and the markers' field is found by iteration. A corrected run should come
            // near a fresh one, though half of its steps had the old walls.
            let fresh = || sandbox.run(&["old/case.toml"], "--set time.steps=4 --out fresh").json();
            let (energy, tolerance) = if migrated { (number(&fresh()["field_energy"]), 0.1) } else { (energy, 1e-6) };
            assert!(
                (number(&resumed["field_energy"]) / energy - 1.0).abs() < tolerance,
                "{name} from {case}: {resumed}"
            );
        }
    }
}

#[test]
fn the_first_releases_scan_is_extended_and_overwritten() {
    for hidden in [true, false] {
        let sandbox = stored("bbb7665-scan", "study", hidden);
        let before: Value = serde_json::from_str(&sandbox.text("study/summary.json")).unwrap();
        let scan = |more: &str| sandbox.study("scan", &SKETCH, &format!("--vary geometry.magnetic_shear={more}"));
        scan("2 --resume --set seed=1").expect(2, &["changed physics"]);
        let after = scan("0.5:1.5:3 --resume").json();
        for index in 0..2 {
            for field in ["folder", "performance", "field_energy"] {
                assert_eq!(after["points"][index][field], before["points"][index][field]);
            }
        }
        scan("2 --overwrite").expect(0, &[]);
        assert_eq!(std::fs::read_dir(sandbox.path("study/points")).unwrap().count(), 1);
    }
}
