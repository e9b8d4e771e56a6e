//! Benchmarks of a device. One that is itself a CPU gets smaller cases, so that it too ends within minutes.

use super::timing::{Figure, figure, nanoseconds, performance, step_time};
use device::{Cost, Device, probes};
use global_pic::summary::CPU_SHARE;
use run::Error;
use study::Job;

fn device<'a>(job: &Job<'a>) -> &'a Device {
    job.device.expect("these run only with a device")
}

fn sized<T>(job: &Job, [gpu, cpu]: [T; 2]) -> T {
    if device(job).description().is_cpu { cpu } else { gpu }
}

/// A run's step, and then each kernel that matters against its floor, from a run in which each is timed alone. That comes
/// first, since OpenCL may compile a kernel when it is first used.
fn profile(job: &Job, name: &str, example: &str, keys: &[&str]) -> Result<Vec<Figure>, Error> {
    let (bandwidth, profiled) = (probes::copy_bandwidth(device(job)).map_err(Error::failed)?, device(job).profiled());
    performance(&Job { device: Some(&profiled), ..job.clone() }, example, keys)?;
    let (costs, whole) = (profiled.take_costs(), performance(job, example, keys)?);
    let mut figures = vec![figure(format!("{name}: step"), step_time(&whole), "ns per unknown")];
    let (transfers, kernels): (Vec<_>, Vec<_>) = costs.into_iter().partition(|(_, cost)| cost.transfer);
    let total: f64 = kernels.iter().map(|(_, cost)| cost.seconds).sum();
    for (kernel, Cost { seconds, bytes, .. }) in kernels.into_iter().filter(|(_, cost)| cost.seconds > 0.01 * total) {
        figures.push(figure(format!("{name}: {kernel}"), 100.0 * seconds / total, "% of the kernels' time"));
        figures.push(figure(format!("{name}: {kernel}"), 100.0 * bytes / (seconds * bandwidth), "% of copy bandwidth"));
    }
    figures.push(figure(format!("{name}: all kernels"), nanoseconds(total, &whole), "ns per unknown"));
    for (way, Cost { seconds, bytes, .. }) in transfers {
        figures.push(figure(format!("{name}: transfers {way}"), 1e-9 * bytes / seconds, "GB/s"));
    }
    Ok(figures)
}

pub fn agreement(job: &Job) -> Result<Vec<Figure>, Error> {
    Ok(vec![figure(
        "checks against the CPU that pass, which is all",
        crate::commands::verify::check_device(job)? as f64,
        "checks",
    )])
}

pub fn memory(job: &Job) -> Result<Vec<Figure>, Error> {
    let mut figures =
        vec![figure("copy bandwidth", 1e-9 * probes::copy_bandwidth(device(job)).map_err(Error::failed)?, "GB/s")];
    for span in [1, 8, 32, 256, 4096, 1 << 16, 1 << 22] {
        let times =
            probes::accesses(device(job), span).map_err(Error::failed)?.into_iter().zip(["gather", "atomic sum"]);
        figures.extend(times.map(|(seconds, what)| {
            figure(format!("{what}, 32 items within {span} values"), 1e12 * seconds, "ps each")
        }));
    }
    Ok(figures)
}

/// GTC's size B20 with 16 planes, which is 48 million markers.
fn marker_keys<'a>(job: &Job, keys: &[&'a str]) -> Vec<&'a str> {
    let size = sized(
        job,
        [
            "global_pic={radial_cells=192, poloidal_cells=1408, toroidal_cells=16, markers_per_cell=20, integrator='rk2'}",
            "global_pic={radial_cells=48, poloidal_cells=352, toroidal_cells=2, markers_per_cell=10, integrator='rk2', max_wavenumber=0.3}",
        ],
    );
    [&["geometry.kind=circular", size, sized(job, ["time.steps=200", "time.steps=20"])], keys].concat()
}

pub fn markers(job: &Job) -> Result<Vec<Figure>, Error> {
    let (mut figures, mut fastest) = (Vec::new(), (f64::INFINITY, String::new()));
    for method in ["atomics", "replicas", "tiles", "binned"] {
        let key = format!("global_pic.deposition={method}");
        let time = step_time(&performance(
            job,
            "gtc-b",
            &marker_keys(job, &[&key, "global_pic.cpu_share=0", "time.steps=20"]),
        )?);
        figures.push(figure(format!("step with deposition by {method}"), time, "ns per marker"));
        fastest = if time < fastest.0 { (time, key) } else { fastest };
    }
    let alone = profile(job, "alone", "gtc-b", &marker_keys(job, &[&fastest.1, "global_pic.cpu_share=0"]))?;
    let helped = performance(job, "gtc-b", &marker_keys(job, &[&fastest.1]))?;
    let (ratio, share) = (
        step_time(&helped) / alone[0].value,
        helped.offloading.and_then(|own| own.sections.get(CPU_SHARE)).unwrap_or(0.0),
    );
    figures.extend(alone);
    figures.push(figure("step with the CPU's help, over that alone", ratio, "times"));
    figures.push(figure("the CPU's share in the end", 100.0 * share, "% of the markers"));
    Ok(figures)
}

pub fn splines(job: &Job) -> Result<Vec<Figure>, Error> {
    let markers = sized(job, ["global_pic.markers=20000000", "global_pic.markers=50000"]);
    let keys = [markers, "global_pic.cpu_share=0", "global_pic.deposition=atomics", "time={steps=10}"];
    profile(job, "stellarator", "stellarator-turbulence", &keys)
}

/// On a GPU the bracket has 128 × 128 points.
pub fn flux_tube(job: &Job) -> Result<Vec<Figure>, Error> {
    let grid = sized(
        job,
        [
            "flux_tube={kx_modes=85, ky_modes=43, ky_min=0.05, parallel_points=32, velocity_points=32, magnetic_moment_points=16}",
            "flux_tube={kx_modes=41, ky_modes=21, ky_min=0.05, parallel_points=16, velocity_points=16, magnetic_moment_points=4}",
        ],
    );
    let time = sized(job, ["time={step=0.002, steps=200}", "time={step=0.002, steps=10}"]);
    profile(job, "f32", "cyclone-turbulence", &[grid, time, "precision=f32"])
}

/// The advection in one dimension is the kernel `shift_planes`.
pub fn advection(job: &Job) -> Result<Vec<Figure>, Error> {
    let grid = sized(
        job,
        [
            "semi_lagrangian={radial_points=256, poloidal_points=256, toroidal_points=32, velocity_points=64}",
            "semi_lagrangian={radial_points=64, poloidal_points=64, toroidal_points=32, velocity_points=32}",
        ],
    );
    profile(job, "f32", "screw-pinch", &["physics.nonlinear=true", grid, "time={step=2, steps=10}", "precision=f32"])
}

/// The implicit step with all that a real machine needs: three species, three fields, collisions and a rotation.
pub fn implicit_flux_tube(job: &Job) -> Result<Vec<Figure>, Error> {
    let plasma = [
        "species.ion.density=0.82",
        "species.carbon={charge=6, mass=6, density=0.03, temperature=1, density_gradient=2.22, temperature_gradient=6.9}",
        "species.electron={response='kinetic', charge=-1, mass=2.7e-4, density=1, temperature=1, density_gradient=2.22, \
         temperature_gradient=6.9}",
        "physics={nonlinear=true, beta=0.002, parallel_magnetic_field=true, collision_frequency=0.3, rotation=0.15, flow_shear=0.1}",
        "precision=f32",
    ];
    let small = "flux_tube={scheme='implicit', kx_modes=31, ky_modes=8, ky_min=0.09, parallel_points=16, velocity_points=12, \
                 magnetic_moment_points=8}";
    let large = "flux_tube={scheme='implicit', kx_modes=85, ky_modes=22, ky_min=0.05, parallel_points=24, velocity_points=24, \
                 magnetic_moment_points=8}";
    let mut figures = Vec::new();
    for (name, grid, steps) in
        sized(job, [&[("small", small, 2000), ("large", large, 200)][..], &[("small", small, 5)]]).iter().copied()
    {
        let time = format!("time={{step=0.002, steps={steps}}}");
        figures.extend(profile(job, name, "cyclone-turbulence", &[&plasma[..], &[grid, &time]].concat())?);
    }
    Ok(figures)
}
