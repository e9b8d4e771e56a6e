//! The fluxes and the free energy of one state, as [`Budget`] defines them.

use super::layout::PARTS;
use super::particles::tabulate;
use super::rates::hyperdiffusion;
use super::tables::Tables;
use crate::operator::{Budget, FieldEquations, Response, Sums};
use crate::setup::is_bulk;
use crate::terms;
use numerics::Complex;
use numerics::simd::Real;

/// All but the field energy and the losses of a stage. `values` and `fields` are of this rank's modes, which `order` lists.
pub fn measure<T: Real>(tables: Tables<T>, order: &[usize], values: &[T], fields: &[Complex]) -> Budget {
    let Tables { model, layout, particles, .. } = tables;
    let (grid, count, first) = (&model.grid, model.fields(), model.domain.modes.start);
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
            let slowed = !is_bulk(&model.plasma, species);
            for (n, at) in points.enumerate() {
                let part = |part: usize| values[part * stride + n].to_f64();
                let h = [Complex::new(part(0), part(1)), Complex::new(part(2), part(3))];
                let (weight, current) =
                    (mode.multiplicity * particles.energy[at].to_f64(), particles.current[at].to_f64());
                let mut chi = [Complex::ZERO; 2];
                for (field, value) in fields.iter().enumerate() {
                    // Only A∥ has an odd coupling.
                    let (parity, coupling) = match field {
                        0 => (0, shapes[n].to_f64()),
                        1 => (1, shapes[n].to_f64() * current),
                        _ => (0, shapes[stride + n].to_f64()),
                    };
                    let flux = |h: Complex| weight * mode.ky * coupling * (value.conj() * h).im;
                    let velocity = current / terms::current_coupling(species) * species.thermal_speed();
                    sums.heat[field] += energy[at] * flux(h[parity]);
                    sums.particle[field] += flux(h[parity]) / species.temperature;
                    sums.momentum[field] += species.mass * velocity * flux(h[1 - parity]) / species.temperature;
                    chi[parity] += coupling * value;
                }
                let number = weight / (species.density * species.temperature) * shapes[n].to_f64() * h[0];
                sums.correlate(fields[0], number, energy[at] * number);
                for ((sign, drive), [x, y]) in [1.0, -1.0].into_iter().zip(&particles.drive).zip(&particles.drift) {
                    let frequency = x[at].to_f64() * mode.kx + y[at].to_f64() * mode.ky;
                    let slowing = if slowed { terms::slowing(frequency, model.max_drift_frequency[own]) } else { 1.0 };
                    let (h, response) = (h[0] + sign * h[1], particles.boltzmann[own] * (chi[0] + sign * chi[1]));
                    sums.free_energy += 0.25 * weight * (h.conj() * (h - response)).re;
                    sums.drive += 0.5 * weight * mode.ky * slowing * drive[at].to_f64() * (response.conj() * h).im;
                }
            }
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
    Budget::of(model, totals)
}

/// The field equations for a given g, of the modes in `order`.
pub fn field_equations<T: Real>(tables: Tables<T>, order: &[usize]) -> FieldEquations {
    let Tables { model, layout, particles, .. } = tables;
    let (modes, mut equations) = (&model.domain.modes, FieldEquations::new(model));
    let weights = tabulate(model, layout, &|_, _, (_, _, weight)| weight);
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
