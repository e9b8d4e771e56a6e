//! Turbulence that begins from another run's, or that changes its box on the way.

use super::{Sandbox, TINY};

/// A strong drive and collisions keep the zonal flows of so small a box from quenching it.
const QUICK: &str = "--set flux_tube.initial_amplitude=10 --set flux_tube.convergence_check=false --threads 1 \
    --set species.ion.temperature_gradient=9 --set physics.collisions=lenard-bernstein \
    --set species.ion.collision_frequency=0.03";

#[test]
fn a_run_starts_from_a_folder_and_resumes_without_it() {
    let (sandbox, warm) =
        (Sandbox::new(), format!("{QUICK} --set start_from=first --set flux_tube.velocity_points=12"));
    sandbox.run(&TINY, &format!("{warm} --out second")).expect(2, &["start_from", "holds no checkpoint"]);
    sandbox.run(&TINY, &format!("{QUICK} --set time.end=5 --out first")).json();
    sandbox.run(&TINY, &format!("{warm} --out second")).expect(2, &["start_from", "no saturated turbulence"]);
    let first = sandbox.run(&TINY, &format!("{QUICK} --set time.end=130 --out first --resume")).json();
    let second = sandbox.run(&TINY, &format!("{warm} --set time.end=0.5 --out second")).json();
    let ratio = second["field_energy"].as_f64().unwrap() / first["field_energy"].as_f64().unwrap();
    assert!(second["grid"]["warm_start"] == true && (0.7..1.4).contains(&ratio), "{ratio}");
    std::fs::remove_dir_all(sandbox.path("first")).unwrap();
    assert_eq!(sandbox.run(&TINY, &format!("{warm} --set time.end=1 --out second --resume")).json()["time"], 1.0);
    sandbox.run(&["cyclone"], "--set start_from=second").expect(2, &["only a nonlinear flux tube"]);
}

#[test]
fn a_run_whose_box_has_grown_resumes_to_the_last_bit() {
    let (sandbox, keys) =
        (Sandbox::new(), format!("{QUICK} --set flux_tube.refine=['kx_modes'] --set flux_tube.kx_modes=7"));
    let whole = sandbox.run(&TINY, &format!("{keys} --set time.end=280 --out whole")).json();
    let part = sandbox.run(&TINY, &format!("{keys} --set time.end=270 --out parts")).json();
    assert!(part["grid"]["sizes"]["kx_modes"].as_f64() > Some(7.0) && part["grid"] == whole["grid"], "{part}");
    let resumed = sandbox.run(&TINY, &format!("{keys} --set time.end=280 --out parts --resume")).json();
    assert_eq!((&resumed["fluxes"], &resumed["field_energy"]), (&whole["fluxes"], &whole["field_energy"]));
    let films = ["whole", "parts"].map(|name| std::fs::read(sandbox.path(name).join("plots/film.svg")).unwrap());
    assert!(films[0] == films[1]);
}

#[test]
fn a_scan_starts_from_its_middle_point_unless_it_is_over_seeds() {
    for (vary, expected) in
        [("species.ion.temperature_gradient=8,9,10", &[true, false, true][..]), ("seed=1,2", &[false; 2])]
    {
        let scan = Sandbox::new().study("scan", &TINY, &format!("{QUICK} --set time.end=130 --vary {vary}")).json();
        let warm = scan["points"].as_array().unwrap().iter().map(|point| point["grid"]["warm_start"] == true);
        assert_eq!(Vec::from_iter(warm), expected);
    }
}
