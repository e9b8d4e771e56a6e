//! The discrete equations written out plainly in `f64`, as a reference for the tuned kernels.
//!
//! It shares only the grid and the rates of dissipation with them: the bracket is a direct convolution with no transform, the
//! differences are taken of H itself, and the step is Gill's method in Butcher's form.

use crate::grid::{Grid, Mode, Point};
use crate::keys::Boundary;
use crate::model::Model;
use crate::setup::Wavenumbers;
use crate::terms::root_maxwellian;
use numerics::Complex;
use plasma::{Metric, Species};
use std::f64::consts::SQRT_2;

/// A function of every point, as `[plane][mode][v∥]`.
type Values = Vec<Complex>;

fn first_difference<V>(value: impl Fn(isize) -> V) -> V
where
    V: std::ops::Sub<Output = V> + std::ops::Mul<f64, Output = V>,
{
    (value(1) - value(-1)) * (8.0 / 12.0) - (value(2) - value(-2)) * (1.0 / 12.0)
}

fn second_difference(value: impl Fn(isize) -> Complex, at: isize) -> Complex {
    value(at - 1) - 2.0 * value(at) + value(at + 1)
}

/// The difference along v∥ at one point, tapered to nothing at the grid's edge.
fn velocity_difference(grid: &Grid, index: usize, value: impl Fn(isize) -> Complex) -> Complex {
    let edge = grid.velocity[0] - 0.5 * grid.velocity_step * grid.stretch[0];
    let slope = first_difference(|dv| {
        let other = index.wrapping_add_signed(dv);
        let Some(v) = grid.velocity.get(other) else { return Complex::ZERO };
        let taper = 1.0 - (root_maxwellian(edge) / root_maxwellian(0.5 * (v + grid.velocity[index]))).powi(2);
        taper * value(dv) / grid.stretch[other].sqrt()
    });
    slope / grid.stretch[index].sqrt()
}

/// The potential energy of a particle along the field.
fn well(s: &Species, mu: f64, metric: &Metric) -> f64 {
    let (potential, kinetic) = (metric.rotating.potential[0], metric.rotating.kinetic_energy[0]);
    mu * metric.field_strength + (s.charge * potential - s.mass * kinetic) / s.temperature
}

/// What stands for each v∥.
fn speeds(grid: &Grid) -> Vec<f64> {
    let speed = |index: usize| {
        let slope = velocity_difference(grid, index, |dv| grid.root_near(index, dv).into());
        -2.0 * slope.re / grid.root[index] / grid.velocity_step
    };
    (0..grid.velocity.len()).map(speed).collect()
}

/// χ at every point.
pub fn potential(model: &Model, g: &[Complex]) -> Values {
    let (grid, physics, count, speeds) = (&model.grid, &model.physics, model.fields(), speeds(&model.grid));
    let modes = grid.modes.len();
    let adiabatic = |at: usize| {
        model.plasma.adiabatic.as_ref().map_or(0.0, |s| s.screening() * (-well(s, 0.0, &grid.metric[at / modes])).exp())
    };
    let square =
        |at: usize| grid.metric[at / modes].wavenumber_squared(grid.modes[at % modes].kx, grid.modes[at % modes].ky);
    let shapes = |p: Point| {
        let (s, mu) = (&model.plasma.kinetic[p.species], grid.moment[p.moment].0);
        let a = (square(p.z * modes + p.mode) * 2.0 * mu * s.temperature * s.mass / grid.metric[p.z].field_strength)
            .sqrt()
            / s.charge;
        let ring = if a == 0.0 { 1.0 } else { 2.0 * libm::j1(a) / a };
        [libm::j0(a), -s.thermal_speed() * speeds[p.velocity] * libm::j0(a), s.temperature / s.charge * mu * ring]
    };
    let mut sources = vec![vec![Complex::ZERO; count]; grid.theta.len() * modes];
    let mut matrices = vec![vec![Complex::ZERO; count * count]; sources.len()];
    for (p, g) in model.points().zip(g) {
        let (s, at, shapes) = (&model.plasma.kinetic[p.species], p.z * modes + p.mode, shapes(p));
        let root = grid.root[p.velocity] * (-0.5 * well(s, grid.moment[p.moment].0, &grid.metric[p.z])).exp();
        let weight = s.charge * s.density * grid.velocity_weight(p.moment, p.z) * root;
        sources[at].iter_mut().zip(shapes).for_each(|(source, shape)| *source += weight * shape * g);
        for (n, entry) in matrices[at].iter_mut().enumerate() {
            *entry +=
                weight * s.charge / s.temperature * root * (f64::from(n == 0) - shapes[n / count] * shapes[n % count]);
        }
    }
    for (at, matrix) in matrices.iter_mut().enumerate() {
        let vacuum = [
            physics.debye_length.powi(2) * square(at) + adiabatic(at),
            -2.0 * square(at) / physics.beta,
            -2.0 / physics.beta,
        ];
        (0..count).for_each(|n| matrix[n * count + n] += vacuum[n]);
        dense::invert(matrix);
    }
    let fields = |at: usize| {
        let (mode, mut source, mut fields) = (&grid.modes[at % modes], sources[at].clone(), vec![Complex::ZERO; count]);
        if mode.ky == 0.0 && model.plasma.has_adiabatic_electrons() {
            let column = || (at % modes..).step_by(modes).zip(&grid.average);
            let mean =
                column().map(|(n, weight)| weight * adiabatic(n) * sources[n][0] * matrices[n][0]).sum::<Complex>()
                    / column()
                        .map(|(n, weight)| weight * adiabatic(n) * (1.0 - adiabatic(n) * matrices[n][0]))
                        .sum::<Complex>();
            source[0] += adiabatic(at) * mean;
        }
        if mode.kx != 0.0 || mode.ky != 0.0 {
            dense::multiply(&mut fields, &matrices[at], count, &source);
        }
        fields
    };
    let fields: Vec<Vec<Complex>> = (0..sources.len()).map(fields).collect();
    model
        .points()
        .map(|p| fields[p.z * modes + p.mode].iter().zip(shapes(p)).map(|(field, shape)| field * shape).sum())
        .collect()
}

/// Moves g from the `earlier` modes to those whose kx they have after this much more strain.
pub fn sheared(model: &Model, earlier: &[Mode], g: &[Complex], strain: f64) -> Values {
    let origin = |now: &Mode| {
        earlier.iter().position(|then| then.ky == now.ky && (then.kx - strain * then.ky - now.kx).abs() < 1e-9)
    };
    let (origins, index): (Vec<_>, _) = (model.grid.modes.iter().map(origin).collect(), model.grid.indexing());
    model.points().map(|p| origins[p.mode].map_or(Complex::ZERO, |mode| g[index(Point { mode, ..p })])).collect()
}

/// Adds {χ, g}(k) = Σ (p_y q_x − p_x q_y) χ(p) g(q) over p + q = k, for one plane.
fn add_bracket(model: &Model, chi: &[Complex], g: &[Complex], rate: &mut [Complex]) {
    let Wavenumbers::Box { kx_min, ky_min, x_harmonics, .. } = model.grid.wavenumbers else { return };
    let (nx, count) = (x_harmonics as isize, model.grid.velocity.len());
    // Where the mode nearest to this kx is stored, and whether as its conjugate.
    let find = |kx: f64, y: isize| {
        let (first, kx) = (y.abs() * (2 * nx + 1) + nx, if y < 0 { -kx } else { kx });
        let x = ((kx - model.grid.modes.get(first as usize)?.kx) / kx_min).round() as isize;
        (x.abs() <= nx).then_some((first + x) as usize)
    };
    let real_field = |value: Complex, y: isize| if y < 0 { value.conj() } else { value };
    for (target, (k, rate)) in model.grid.modes.iter().zip(rate.chunks_mut(count)).enumerate() {
        for (stored, mode) in model.grid.modes.iter().enumerate() {
            let harmonic = stored as isize / (2 * nx + 1);
            for sign in [1, -1].into_iter().take(mode.multiplicity as usize) {
                let (qx, qy) = (sign as f64 * mode.kx, sign * harmonic);
                let (px, py) = (k.kx - qx, target as isize / (2 * nx + 1) - qy);
                let Some(partner) = find(px, py) else { continue };
                let coupling = ky_min * (py as f64 * qx - px * qy as f64);
                for ((rate, &chi), &g) in rate.iter_mut().zip(&chi[partner * count..]).zip(&g[stored * count..]) {
                    *rate += coupling * real_field(chi, py) * real_field(g, qy);
                }
            }
        }
    }
}

/// The terms of ∂g/∂t other than the bracket, at one point whose v∥ stands as `speed` and whose
/// parallel dissipation has this `factor`.
fn linear_rate(model: &Model, g: &[Complex], chi: &[Complex], point: Point, speed: f64, factor: f64) -> Complex {
    let (grid, dissipation, index) = (&model.grid, model.dissipation, model.grid.indexing());
    let Point { species, moment, z, mode, velocity } = point;
    let (s, metric, mu) = (&model.plasma.kinetic[species], &grid.metric[z], grid.moment[moment].0);
    let (count, v, k) = (grid.velocity.len(), grid.velocity[velocity], &grid.modes[mode]);
    // Everything is a function of the offsets along z and v∥.
    let root =
        |dz: isize, dv: isize| grid.root_near(velocity, dv) * (-0.5 * well(s, mu, grid.metric_near(z, dz))).exp();
    let h = |dz: isize, dv: isize| {
        let (there, velocity) = (grid.neighbour(z, mode, dz), velocity.wrapping_add_signed(dv));
        let Some((z, mode)) = there.filter(|_| velocity < count) else { return Complex::ZERO };
        let at = index(Point { z, mode, velocity, ..point });
        g[at] + s.charge / s.temperature * root(dz, dv) * chi[at]
    };
    let streaming = s.thermal_speed() * metric.parallel_gradient / grid.theta_step;
    let scale = model.dissipation_scales[species];
    let force = -2.0 * first_difference(|dz| root(dz, 0)) / root(0, 0) / grid.velocity_step;
    let mut rate = -streaming
        * (speed * first_difference(|dz| h(dz, 0)) - force * velocity_difference(grid, velocity, |dv| h(0, dv)));
    let open = |dz: isize| grid.neighbour(z, mode, dz).is_none();
    if model.boundary != Boundary::Outflow && (open(-1) || open(1)) {
        rate -= 0.5 * streaming * speed.abs() * h(0, 0);
    } else if model.boundary == Boundary::Outflow {
        let out = if open(2) { 1 } else { -1 };
        let continued = |dz: isize| {
            if streaming * speed * out as f64 >= 0.0 {
                h(dz, 0)
            } else {
                let at = |velocity: usize| index(Point { z: z.wrapping_add_signed(dz), velocity, ..point });
                s.charge / s.temperature * root(dz, 0) * 0.5 * (chi[at(velocity)] + chi[at(count - 1 - velocity)])
            }
        };
        let ghost = |dz: isize| {
            let last = if open(out) { 0 } else { out };
            if open(dz) {
                continued(last) + ((dz - last) * out - 1) as f64 * (continued(last) - continued(last - out))
            } else {
                Complex::ZERO
            }
        };
        rate -= streaming * speed * first_difference(ghost);
    }

    let (energy, along) = (mu * metric.field_strength, |[x, y]: [f64; 2]| x * k.kx + y * k.ky);
    let (rotating, own) = (&metric.rotating, v * s.thermal_speed());
    let drift = s.temperature / s.charge
        * (v * v * along(metric.curvature_drift) + energy * along(metric.gradient_drift))
        + s.mass / s.charge * (own * along(rotating.coriolis_drift) + along(rotating.centrifugal_drift))
        + along(rotating.electric_drift);
    let flow = s.mass / s.temperature * (own * rotating.parallel_drive + rotating.centrifugal_drive);
    let drive = k.ky * (s.density_gradient + (0.5 * v * v + well(s, mu, metric) - 1.5) * s.temperature_gradient + flow);
    rate += Complex::I * drive * root(0, 0) * chi[index(point)];
    rate -= Complex::I * drift.clamp(-model.max_drift_frequency[species], model.max_drift_frequency[species]) * h(0, 0);

    let along_z = |centre: isize| {
        let volume = metric.parallel_gradient / grid.metric_near(z, centre).parallel_gradient;
        volume * root(centre, 0).powi(2) * second_difference(|dz| h(dz, 0) / root(dz, 0), centre)
    };
    let along_v = |centre: isize| {
        let inside = f64::from((1..count - 1).contains(&velocity.wrapping_add_signed(centre)));
        inside * root(0, centre).powi(2) * second_difference(|dv| h(0, dv) / root(0, dv), centre)
    };
    rate -= (factor * scale.parallel * dissipation.parallel * second_difference(along_z, 0)
        + scale.velocity * dissipation.velocity * second_difference(along_v, 0))
        / root(0, 0);
    if let Wavenumbers::Box { kx_min, ky_min, x_harmonics, y_harmonics } = grid.wavenumbers {
        let (kx, order) = ((k.kx / kx_min).round() / x_harmonics as f64, dissipation.hyperdiffusion_order);
        let damping = kx.abs().powi(order) + (k.ky / ky_min / y_harmonics as f64).powi(order);
        rate -= dissipation.hyperdiffusion * damping * g[index(point)];
    }
    rate
}

fn rate(model: &Model, factors: &[f64], g: &[Complex]) -> Values {
    let (modes, count) = (model.grid.modes.len(), model.grid.velocity.len());
    let (chi, speeds, mut rate) = (potential(model, g), speeds(&model.grid), vec![Complex::ZERO; g.len()]);
    parallel::for_chunks(&mut rate, modes * count, 1, &|plane, rate| {
        let ((species, moment, z), first) = (model.domain.plane(plane), plane * modes * count);
        for (at, rate) in rate.iter_mut().enumerate() {
            let point = Point { species, moment, z, mode: at / count, velocity: at % count };
            *rate = linear_rate(model, g, &chi, point, speeds[point.velocity], factors[point.mode]);
        }
        add_bracket(model, &chi[first..], &g[first..], rate);
    });
    rate
}

/// The change of g over one step, with these factors on the modes' parallel dissipation.
pub fn change(model: &Model, factors: &[f64], g: &[Complex], step: f64) -> Values {
    let tableau: [&[f64]; 4] = [
        &[0.5],
        &[(SQRT_2 - 1.0) / 2.0, (2.0 - SQRT_2) / 2.0],
        &[0.0, -SQRT_2 / 2.0, (2.0 + SQRT_2) / 2.0],
        &[1.0 / 6.0, (2.0 - SQRT_2) / 6.0, (2.0 + SQRT_2) / 6.0, 1.0 / 6.0],
    ];
    let (mut rates, mut change) = (Vec::<Values>::new(), vec![Complex::ZERO; g.len()]);
    for weights in tableau {
        rates.push(rate(model, factors, &g.iter().zip(&change).map(|(g, change)| g + change).collect::<Values>()));
        for (at, change) in change.iter_mut().enumerate() {
            *change = weights.iter().zip(&rates).map(|(weight, rate)| step * weight * rate[at]).sum();
        }
    }
    change
}
