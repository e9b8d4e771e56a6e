//! The fluxes and the free energy of one state, as [`Budget`] defines them.

use super::layout::PARTS;
use super::particles::{particle, tabulate};
use super::rates::hyperdiffusion;
use super::tables::Tables;
use crate::operator::{Budget, FieldEquations, Response, Sums, torque};
use crate::setup::is_bulk;
use crate::terms::{self, Particle};
use numerics::Complex;
use numerics::simd::Real;

/// All but the field energy and the losses of a stage. `values` and `fields` are of this rank's modes, which `order` lists, and
/// `shown` has those fields too.
pub fn measure<T: Real>(
    tables: Tables<T>,
    order: &[usize],
    values: &[T],
    (fields, shown): (&[Complex], &FieldEquations),
) -> Budget {
    let Tables { model, layout, particles, .. } = tables;
    let (grid, count, first, slopes) = (&model.grid, model.fields(), model.domain.modes.start, &*torque::SLOPES);
    let of_particle = |value: fn(Particle) -> f64| {
        tabulate(model, layout, &|species, z, (cell, speed, _)| value(particle(model, species, z, cell, speed)))
    };
    let (radius, compression) =
        (of_particle(terms::gyroradius), of_particle(|own| terms::compression_coupling(own, 0.0)));
    let energy = tabulate(model, layout, &|_, _, (_, speed, _)| 0.5 * speed * speed);
    let of_mode = |index: usize| {
        let (mode, coupling) = (&grid.modes[order[index]], tables.coupling(&(first + index..first + index + 1)));
        let mut sums = vec![Sums::default(); layout.species];
        for plane in 0..layout.planes() {
            let (z, own) = (plane / layout.species, plane % layout.species);
            let (species, sums, points) = (&model.plasma.kinetic[own], &mut sums[own], layout.points(plane));
            let (values, shapes) =
                (&values[index * layout.len()..][layout.values(plane)], coupling.gyroaverages(0, plane));
            let (fields, stride) = (&fields[(index * layout.nodes() + z) * count..][..count], values.len() / PARTS);
            let (slowed, metric) = (!is_bulk(&model.plasma, species), &grid.metric[z]);
            let wavenumber = metric.wavenumber_squared(mode.kx, mode.ky).sqrt();
            // By field: Σ weight ψ H times 1, the energy and the ψ of A∥, and Σ weight (∂ψ/∂k⊥²) H.
            let mut moments = [[Complex::ZERO; 4]; 3];
            for (n, at) in points.enumerate() {
                let part = |part: usize| values[part * stride + n].to_f64();
                let h = [Complex::new(part(0), part(1)), Complex::new(part(2), part(3))];
                let (weight, current) =
                    (mode.multiplicity * particles.energy[at].to_f64(), particles.current[at].to_f64());
                let [ring, disc] = slopes.at(wavenumber * radius[at]).map(|slope| slope * radius[at] * radius[at]);
                let mut chi = [Complex::ZERO; 2];
                for (field, (value, moments)) in fields.iter().zip(&mut moments).enumerate() {
                    // Only A∥ has an odd coupling.
                    let (parity, coupling, slope) = match field {
                        0 => (0, shapes[n].to_f64(), ring),
                        1 => (1, shapes[n].to_f64() * current, ring * current),
                        _ => (0, shapes[stride + n].to_f64(), disc * compression[at]),
                    };
                    let number = weight * coupling * h[parity];
                    moments[0] += number;
                    moments[1] += energy[at] * number;
                    moments[2] += weight * coupling * current * h[1 - parity];
                    moments[3] += weight * slope * h[parity];
                    chi[parity] += coupling * value;
                }
                for ((sign, drive), [x, y]) in [1.0, -1.0].into_iter().zip(&particles.drive).zip(&particles.drift) {
                    let frequency = x[at].to_f64() * mode.kx + y[at].to_f64() * mode.ky;
                    let slowing = if slowed { terms::slowing(frequency, model.max_drift_frequency[own]) } else { 1.0 };
                    let (h, response) = (h[0] + sign * h[1], particles.boltzmann[own] * (chi[0] + sign * chi[1]));
                    sums.free_energy += 0.25 * weight * (h.conj() * (h - response)).re;
                    sums.drive += 0.5 * weight * mode.ky * slowing * drive[at].to_f64() * (response.conj() * h).im;
                }
            }
            let ([along, carried, _], lever) = (metric.rotating.levers, torque::shear_lever(metric, mode));
            for (field, (value, [number, heat, current, slope])) in fields.iter().zip(moments).enumerate() {
                let flux = |moment: Complex| mode.ky * (value.conj() * moment).im / species.temperature;
                let momentum =
                    species.mass * species.thermal_speed() / terms::current_coupling(species) * flux(current);
                sums.heat[field] += species.temperature * flux(heat + metric.rotating.energy(species)[0] * number);
                sums.particle[field] += flux(number);
                sums.momentum[field] += momentum;
                sums.toroidal_momentum[field] += along * momentum
                    + carried * species.mass * flux(number)
                    + lever * particles.boltzmann[own] * (value.conj() * slope).re;
            }
            let [number, heat, ..] = moments[0].map(|own| own / (species.density * species.temperature));
            sums.correlate(fields[0], number, heat);
        }
        sums.iter_mut()
            .for_each(|sums| sums.hyperdiffusion = 2.0 * hyperdiffusion(model, order[index]) * sums.free_energy);
        sums
    };
    let ky_modes = grid.modes.len() / grid.kx_modes();
    let mut totals = vec![Sums::default(); layout.species * ky_modes];
    for (mode, sums) in order.iter().zip(parallel::map(0..order.len(), of_mode)) {
        totals[mode / grid.kx_modes()..].iter_mut().step_by(ky_modes).zip(sums).for_each(|(total, own)| *total += own);
    }
    Budget::of(model, shown, totals)
}

/// The field equations for a given g, of the modes in `order`.
pub fn field_equations<T: Real>(tables: Tables<T>, order: &[usize]) -> FieldEquations {
    let Tables { model, layout, particles, .. } = tables;
    let (modes, mut equations) = (&model.domain.modes, FieldEquations::new(model));
    let weights = tabulate(model, layout, &|species, z, (_, _, weight)| weight * model.density(species, z));
    let (coupling, mut response) = (tables.coupling(modes), std::mem::take(&mut equations.response));
    for (index, mode) in order.iter().enumerate() {
        for plane in 0..layout.planes() {
            let (points, shapes) = (layout.points(plane), coupling.gyroaverages(index, plane));
            let own: &mut Response = &mut response[plane / layout.species * modes.len() + mode - modes.start];
            let screening = model.plasma.kinetic[plane % layout.species].screening();
            for (n, at) in points.clone().enumerate() {
                let compression = if model.physics.compressible { shapes[points.len() + n].to_f64() } else { 0.0 };
                let ring = shapes[n].to_f64();
                own.add([screening * weights[at]; 2], [ring, ring * particles.current[at].to_f64(), compression]);
            }
        }
    }
    equations.set_response(model, response);
    equations
}
