//! Benchmarks of global PIC on the spline mesh.

use super::markers::plane;
use super::timing::{Figure, figure, nanoseconds, performance, speed_up_on_threads, step_time};
use catalogue::Case;
use global_pic::summary::MARKERS;
use numerics::ceilings;
use run::Error;
use study::Job;

/// EUTERPE's case in Sáez et al.: its mesh, its markers and its scheme. The geometry follows.
const PAPER: [&str; 2] = [
    "global_pic={mesh='spline', spline_degree=2, radial_cells=32, poloidal_cells=64, toroidal_cells=64, \
     markers=1000000, ring_points=4, max_wavenumber=0.35}",
    "time={steps=20}",
];
const CYLINDER: [&str; 4] = [
    "solver=global-pic",
    "physics={nonlinear=true, rho_star=0.25}",
    "modes.poloidal=5",
    "geometry.radial_range=[0, 14.5]",
];

/// Useful operations in a stage of a marker, with quadratic splines and four ring points in a tokamak: 910 for the
/// equilibrium, 200 for the motion, and for each point 140 to place it twice, 210 to gather and 65 to deposit.
const OPERATIONS: f64 = 910.0 + 200.0 + 4.0 * (140.0 + 210.0 + 65.0);

pub fn step(job: &Job) -> Result<Vec<Figure>, Error> {
    let mut figures = Vec::new();
    for degree in [2, 3] {
        let mesh = format!(
            "global_pic={{mesh='spline', spline_degree={degree}, radial_cells=192, poloidal_cells=1408, toroidal_cells=1, \
             markers=3019520, ring_points=4, integrator='rk2'}}"
        );
        let run = plane(job, &[&mesh, "time.steps=40"])?;
        figures.push(figure(format!("degree {degree} step"), step_time(&run), "ns per marker"));
        if degree == 2 {
            let (rate, peak) = (2e9 * OPERATIONS / nanoseconds(run.phases["push"], &run), 2.0 * ceilings::arithmetic());
            figures.push(figure("its push", 100.0 * rate / (peak * job.threads as f64), "% of peak in f32"));
        }
    }
    Ok(figures)
}

pub fn paper(job: &Job) -> Result<Vec<Figure>, Error> {
    let mut figures = Vec::new();
    for (name, example, keys) in
        [("cylinder", "screw-pinch", &CYLINDER[..]), ("stellarator", "stellarator-turbulence", &[])]
    {
        let keys = [keys, &PAPER].concat();
        let whole = performance(job, example, &keys)?;
        let field: f64 =
            ["charge", "poisson", "field"].iter().map(|&phase| nanoseconds(whole.phases[phase], &whole)).sum();
        figures.push(figure(format!("{name}: RK4 step"), step_time(&whole), "ns per marker"));
        figures.push(figure(
            format!("{name}: field solve and transforms"),
            100.0 * field / step_time(&whole),
            "% of a step",
        ));
        let memory =
            whole.peak_memory_bytes.filter(|_| figures.len() == 2).map(|bytes| bytes as f64 / whole.unknowns as f64);
        figures.extend(memory.map(|memory| figure(format!("{name}: peak memory"), memory, "bytes per marker")));
        let short = [&keys[..], &["time.steps=8"]].concat();
        figures.push(speed_up_on_threads(job, &format!("{name}: "), |job| {
            Ok(step_time(&performance(job, example, &short)?))
        })?);
    }
    for preconditioner in ["toroidal", "jacobi"] {
        for scale in [1, 2, 4] {
            let [radial, around] = [32 * scale, 64 * scale];
            let keys = [
                PAPER[0].into(),
                "time={steps=1}".into(),
                format!("global_pic.preconditioner={preconditioner}"),
                "global_pic.poisson_tolerance=1e-4".into(),
                format!("global_pic.radial_cells={radial}"),
                format!("global_pic.poloidal_cells={around}"),
                format!("global_pic.toroidal_cells={around}"),
            ];
            let markers = job.answer(&Case::example("stellarator-turbulence", &keys)?)?.get(MARKERS);
            let name = format!("stellarator: {preconditioner} on {radial} × {around} × {around}");
            figures.extend(markers.and_then(|own| own.field_iterations).map(|count| figure(name, count, "iterations")));
        }
    }
    Ok(figures)
}
