//! Fills in the keys that a case leaves out, from its plasma.

use super::resolution::{self, Cells, Waves};
use super::{Setup, flow, limits};
use crate::collisions;
use crate::keys::{GlobalPicTable, KEYS, MeshKind};
use crate::model::{Deposition, Integrator, Model, Preconditioner};
use case::{Refusal, forbid, within};
use global::linear::Ladder;
use global::trapped::Points;
use global::{Plasma, Start, Tables, Timing, whole_numbers};
use plasma::radial::Surfaces;
use run::Precision;
use std::collections::BTreeSet;

const BUFFER_WIDTH: f64 = 0.1;

/// The keys that differ between linear and nonlinear runs. Each kind of run forbids those of the other.
struct Regime {
    noise_control: f64,
    heat_source: f64,
    /// The rate and the width.
    buffer: [f64; 2],
    tolerance: f64,
    max_wavenumber: Option<f64>,
}

impl Regime {
    fn linear(plasma: &Plasma, table: &mut GlobalPicTable) -> Result<Self, Refusal> {
        forbid(
            "global_pic.toroidal_modes",
            &table.toroidal_modes,
            "in a linear run (`modes.toroidal` lists its modes)",
        )?;
        forbid("global_pic.max_wavenumber", &table.max_wavenumber, "in a linear run")?;
        forbid("global_pic.heat_source", &table.heat_source, "in a linear run")?;
        forbid("global_pic.buffer_rate", &table.buffer_rate, "in a linear run")?;
        forbid("global_pic.buffer_width", &table.buffer_width, "in a linear run")?;
        // A pinch's second radial mode grows nearly as fast as its first, and its markers have little noise.
        let usual = if plasma.torus.is_pinch() && !plasma.rings() { 0.005 } else { 0.02 };
        Ok(Self {
            noise_control: KEYS.number("noise_control", &mut table.noise_control, 0.0, 0.0..=1e6)?,
            heat_source: 0.0,
            buffer: [0.0, BUFFER_WIDTH],
            tolerance: KEYS.number("tolerance", &mut table.tolerance, usual, 1e-4..=0.5)?,
            max_wavenumber: None,
        })
    }

    fn nonlinear(plasma: &Plasma, starts: &[Start], table: &mut GlobalPicTable) -> Result<Self, Refusal> {
        forbid("modes.toroidal", &starts.get(1), "with more than one n in a nonlinear run, which starts from it")?;
        forbid("global_pic.tolerance", &table.tolerance, "in a nonlinear run")?;
        forbid("global_pic.convergence_check", &table.convergence_check, "in a nonlinear run")?;
        // Four ring points are good to about ky ρ = 1. A pinch keeps its first wave's second harmonic.
        let usual =
            starts.iter().map(|start| 2.2 * start.wavenumber(plasma)).fold(plasma.ion.gyroradius().recip(), f64::max);
        let (unit, torus) = (plasma.eddy_time(), f64::from(!plasma.torus.is_pinch()));
        let axisymmetric = table.toroidal_modes.as_ref().is_some_and(|modes| modes.0 == [0.0]);
        // With no turbulence the mesh need hold only a few poloidal harmonics.
        let usual = if axisymmetric && !plasma.torus.is_pinch() { 2.0 * plasma.unit_wavenumber().abs() } else { usual };
        // A decay of the weights would act as more collisions, and buffers would take the charge that makes a flux ambipolar.
        let damping = f64::from(!axisymmetric || plasma.ion.collision_frequency == 0.0) / unit;
        Ok(Self {
            max_wavenumber: Some(KEYS.number("max_wavenumber", &mut table.max_wavenumber, usual, 1e-6..=1e6)?),
            noise_control: KEYS.number("noise_control", &mut table.noise_control, 0.025 * damping, 0.0..=1e6)?,
            heat_source: KEYS.number("heat_source", &mut table.heat_source, 0.05 / unit, 0.0..=1e6)?,
            buffer: [
                KEYS.number("buffer_rate", &mut table.buffer_rate, torus * damping, 0.0..=1e6)?,
                KEYS.number("buffer_width", &mut table.buffer_width, BUFFER_WIDTH, 0.01..=0.5)?,
            ],
            tolerance: 0.0,
        })
    }
}

/// The field-aligned mesh, unless only the splines can run this plasma.
pub fn usual_mesh(plasma: &Plasma) -> MeshKind {
    let general = plasma.needs_splines().is_some() || plasma.torus.is_pinch();
    let s_alpha = matches!(plasma.torus.annulus.surfaces, Surfaces::InverseField | Surfaces::LinearField);
    if general && !s_alpha { MeshKind::Spline } else { MeshKind::FieldAligned }
}

/// The problem with the keys as they are given, and defaults for the rest, which it writes into the tables.
pub fn as_given(plasma: &Plasma, tables: &mut Tables<'_>, table: &mut GlobalPicTable) -> Result<Setup, Refusal> {
    let mut warnings = [plasma.background.warnings.clone(), tables.time.validate()?].concat();
    let (nonlinear, unit, pinch) = (plasma.nonlinear, plasma.time_unit(), plasma.torus.is_pinch());
    table.mesh.get_or_insert(usual_mesh(plasma));
    limits::check_plasma(plasma, table.has_splines())?;
    let starts = if nonlinear && !pinch { Vec::new() } else { tables.starts(plasma)? };
    let zonal_flows = *table.zonal_flows.get_or_insert(true);
    forbid(
        "global_pic.zonal_flows",
        &starts.iter().find_map(Start::radial_wavenumber).filter(|_| !zonal_flows),
        "on the mode n = 0, which is a zonal flow",
    )?;
    // Kinetic electrons' noise, and their step, go with the largest k∥.
    let usual = if !plasma.adiabatic {
        3.0
    } else if nonlinear {
        4.0
    } else {
        5.0
    };
    let filter_width = KEYS.number("filter_width", &mut table.filter_width, usual, 1.0..=100.0)?;

    let Regime { noise_control, heat_source, buffer: [buffer_rate, buffer_width], tolerance, max_wavenumber } =
        if nonlinear {
            if tables.modes.is_some() && !pinch {
                warnings
                    .push("`[modes]` is for linear runs; `global_pic.toroidal_modes` filters a nonlinear one".into());
            }
            Regime::nonlinear(plasma, &starts, table)?
        } else {
            Regime::linear(plasma, table)?
        };

    let waves = Waves::new(plasma, &starts, max_wavenumber, filter_width);
    let whole_torus = table.toroidal_cells.is_some() || table.markers_per_cell.is_some();
    let Cells { radial_cells, poloidal_cells, toroidal_cells } = table.resolve_cells(plasma, &waves, filter_width)?;
    let listed =
        table.toroidal_modes.as_ref().map(|list| whole_numbers("global_pic.toroidal_modes", list, 0.0)).transpose()?;
    let usual = if whole_torus || listed.is_some() { vec![1.0] } else { table.usual_wedges(plasma, &starts) };
    let wedges = KEYS.wedges(&mut table.wedges, usual, starts.len().max(1))?;
    let (splines, ring_points) = (table.resolve_splines(plasma, &waves)?, table.resolve_ring_points(plasma, &waves)?);
    let integrator = *table.integrator.get_or_insert(Integrator::Rk4);
    let streaming = splines.as_ref().map_or(0.0, |_| limits::streaming_frequency(plasma, &starts, filter_width));
    let flow = flow::resolve(plasma, tables, &mut warnings)?;
    // The largest shift is at a wall, or of the shortest wave, where little of the field is.
    let highest = listed.as_ref().and_then(|list| list.iter().max()).map_or(waves.highest, |&n| n.into());
    let doppler = flow.map_or(0.0, |flow| 0.5 * highest * flow::doppler_shift(plasma, &flow));
    let (shortest, frequency) = (waves.shortest, plasma.fastest_frequency(waves.shortest).max(streaming) + doppler);
    let frequency = frequency.max(limits::collision_frequency(plasma));
    let usual_step = limits::longest_step(integrator, frequency);
    let step = tables.time.step.unwrap_or(usual_step);
    let iterative = plasma.torus.periods().is_some() && table.preconditioner != Some(Preconditioner::Jacobi);
    let turbulence_end = 300.0 * plasma.eddy_time();
    // A growing mode outruns the noise of collisions, and the noise control damps it. Else it has the whole run to grow in.
    let grows = !nonlinear && starts.iter().all(|start| start.radial_wavenumber().is_none());
    let settled = 5.0 * collisions::settling_time(plasma);
    let longest = if nonlinear && settled.is_finite() { turbulence_end.max(settled) } else { turbulence_end };
    let tolerated = if grows { 0.05 / plasma.eddy_time() } else { noise_control.max(longest.recip()) };
    let mut model = Model {
        markers_per_bin: collisions::markers_per_bin(plasma, tolerated),
        splines,
        zonal_flows,
        spare_eddies: noise_control > 0.0 && *table.spare_eddies.get_or_insert(true),
        buffer_rate,
        buffer_width,
        parallel_nonlinearity: nonlinear && *table.parallel_nonlinearity.get_or_insert(true),
        flow,
        trapped_points: Points::resolve(KEYS, plasma, &mut table.trapped_points)?,
        radial_cells,
        poloidal_cells,
        toroidal_cells,
        wedges: wedges[0],
        toroidal_modes: listed
            .map(|list| list.into_iter().map(|n| n as u32).chain([0]).collect::<BTreeSet<_>>().into_iter().collect()),
        filter_width,
        max_wavenumber,
        poisson_tolerance: KEYS.number(
            "poisson_tolerance",
            &mut table.poisson_tolerance,
            if iterative { 1e-4 } else { 1e-6 },
            1e-14..=1e-2,
        )?,
        markers: 0,
        max_velocity: KEYS.number("max_velocity", &mut table.max_velocity, 5.0, 2.0..=7.0)?,
        ring_points,
        integrator,
        deposition: *table.deposition.get_or_insert(Deposition::Auto),
        cpu_share: table.cpu_share.map(|share| within("global_pic.cpu_share", share, 0.0..=1.0)).transpose()?,
        sort_interval: within(
            "global_pic.sort_interval",
            *table.sort_interval.get_or_insert((unit / step).clamp(4.0, 20.0) as u64),
            1..=1_000_000,
        )?,
        start: Start::Modes(Vec::new()),
        initial_amplitude: KEYS.number("initial_amplitude", &mut table.initial_amplitude, 1.0, 1e-6..=1e3)?,
        // The markers' noise dwarfs single-precision rounding.
        precision: *tables.precision.get_or_insert(Precision::F32),
        seed: tables.seed,
        level: numerics::simd::level(),
        plasma: plasma.clone(),
    };
    // A gyro-ring at a wall feels the potential inside, whose E×B drift would carry a current through the wall, and so
    // through every surface. Rings change neoclassical transport only at higher order in ρ*.
    if model.is_neoclassical() {
        model.plasma.gyration = None;
    }
    let of_start = |(start, &wedges): (Start, &u32)| Model {
        wedges,
        toroidal_modes: Some(resolution::family(plasma, &start)),
        start,
        ..model.clone()
    };
    let mut models = if nonlinear {
        let turbulence = || Start::turbulence(plasma, model.wedges, model.toroidal_modes.as_deref());
        vec![Model { start: starts.into_iter().next().unwrap_or_else(turbulence), ..model }]
    } else {
        starts.into_iter().zip(&wedges).map(of_start).collect()
    };
    table.resolve_markers(&mut models)?;
    table.resolve_preconditioner(&mut models);

    let sampled = limits::sampled_frequency(&models, shortest) + doppler;
    let interval = if nonlinear { plasma.eddy_time() } else { (0.5 * unit).min(1.5 / sampled) };
    let sample_interval = KEYS.number("sample_interval", &mut table.sample_interval, interval, 1e-9..=1e9)?;
    if models[0].is_neoclassical() && (plasma.torus.periods().is_some() || plasma.beta > 0.0) {
        let cause = "a run of n = 0 alone has neoclassical transport only in a tokamak with no β";
        return Err(Refusal::new("global_pic.toroidal_modes", cause, "set `solver` to \"neoclassical\""));
    }
    if models[0].toroidal_modes.as_deref() == Some(&[0]) && nonlinear && plasma.trapped.is_some() {
        let cause = "`trapped` electrons have no neoclassical transport";
        return Err(Refusal::new("global_pic.toroidal_modes", cause, "make the electrons adiabatic"));
    }
    let setup = Setup {
        timing: Timing {
            given: tables.time.clone(),
            step,
            sample_interval,
            turbulence_end: if models[0].is_neoclassical() { longest } else { turbulence_end },
        },
        decomposition: table.decomposition.unwrap_or_default(),
        models,
        tolerance,
        noise_control,
        heat_source,
        ladder: Ladder::default(),
        warnings,
    };
    limits::check(setup, &waves, frequency, sampled)
}
