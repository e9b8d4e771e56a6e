//! The E×B advection of G, and the damping of the shortest waves that it makes.
//!
//! It is spectral in y, with no aliasing. In r it takes differences of the flux, of the fourth order, so that a surface's charge
//! changes by just what crosses it, as the ions' does.

use super::Electrons;
use super::transform::Advection;
use numerics::Complex;
use numerics::fourier::Fourier;

/// The five rings about one. Those beyond an end are the last.
fn about(ring: usize, count: usize) -> [usize; 5] {
    std::array::from_fn(|n| (ring + n).saturating_sub(2).min(count - 1))
}

impl Electrons {
    /// ṙ_E + i ẏ_E against y, for each band of a ring.
    fn velocities(&self, advection: &Advection, ring: usize, scratch: &mut [Complex]) -> Vec<Complex> {
        let (mut lines, mobility) =
            (vec![Complex::ZERO; self.bands * advection.points()], self.surfaces[ring].mobility);
        for (band, line) in lines.chunks_mut(advection.points()).enumerate() {
            advection.pack(line, |mode| {
                let felt = |ring: usize| self.felt[(ring * self.toroidal.len() + mode) * self.bands + band];
                let [first, inner, own, outer, last] = about(ring, self.surfaces.len()).map(felt);
                let slope = ((outer - inner) * 8.0 - (last - first)) / (12.0 * advection.spacing);
                [-Complex::I * f64::from(self.toroidal[mode]) * own, slope].map(|part| part * mobility)
            });
        }
        advection.fourier[0].inverse.process_with_scratch(&mut lines, scratch);
        lines
    }

    fn highest(&self, ring: usize) -> f64 {
        self.surfaces[ring].modes.iter().max().map_or(0.0, |&mode| self.toroidal[mode].into())
    }

    /// The largest frequency that the E×B flow gives a wave.
    pub(super) fn fastest_advection(&self) -> f64 {
        let Some(advection) = &self.advection else { return 0.0 };
        let of_ring = |ring: usize| {
            let frequency =
                |flow: &Complex| 1.4 * flow.re.abs() / advection.spacing + self.highest(ring) * flow.im.abs();
            self.velocities(advection, ring, &mut Fourier::scratch(&advection.fourier))
                .iter()
                .map(frequency)
                .fold(0.0, f64::max)
        };
        parallel::map(0..self.surfaces.len(), of_ring).into_iter().fold(0.0, f64::max)
    }

    /// Sets a ring's rates from the advection in y, and its flows in r. Its `damped` is h, or at n = 0 G less its mean.
    fn carry(&self, advection: &Advection, ring: usize, [rates, flows, damped]: [&mut [Complex]; 3]) {
        let ([block, len], speeds, points, surface) =
            (self.strides(), self.energies.len(), advection.points(), &self.surfaces[ring]);
        let (state, mut scratch) = (&self.state[ring * len..][..len], Fourier::scratch(&advection.fourier));
        let (velocities, mut lines) =
            (self.velocities(advection, ring, &mut scratch), vec![Complex::ZERO; speeds * points]);
        for (band, velocities) in velocities.chunks(points).enumerate() {
            for (at, line) in (band * speeds..).zip(lines.chunks_mut(points)) {
                advection.pack(line, |mode| [state[mode * block + at], Complex::ZERO]);
            }
            advection.fourier[0].inverse.process_with_scratch(&mut lines, &mut scratch);
            for line in lines.chunks_mut(points) {
                line.iter_mut().zip(velocities).for_each(|(value, velocity)| *value = velocity * value.re);
            }
            advection.fourier[0].forward.process_with_scratch(&mut lines, &mut scratch);
            let (half, held) = (0.5 / points as f64, surface.volume * surface.species.density * surface.weights[band]);
            for (at, line) in (band * speeds..).zip(lines.chunks(points)) {
                for ((at, &place), &toroidal) in (at..).step_by(block).zip(&advection.places).zip(&self.toroidal) {
                    let (own, mirror) = (line[place], line[if place == 0 { 0 } else { points - place }].conj());
                    flows[at] = (own + mirror) * (half * held);
                    rates[at] = (mirror - own) * (half * f64::from(toroidal));
                }
            }
        }
        for (line, (damped, values)) in damped.chunks_mut(speeds).zip(state.chunks(speeds)).enumerate() {
            let shift = match self.toroidal[line / self.bands] {
                0 => -surface.mean(&state[..block], &self.energies, |_| 1.0),
                _ => self.felt[ring * len / speeds + line] * surface.boltzmann(),
            };
            damped.iter_mut().zip(values).for_each(|(damped, value)| *damped = value + shift);
        }
    }

    /// Adds the radial advection and the damping to a ring's rates.
    fn spread(&self, advection: &Advection, ring: usize, damped: &[Complex], rates: &mut [Complex]) {
        let ([block, len], speeds, count, surface) =
            (self.strides(), self.energies.len(), self.surfaces.len(), &self.surfaces[ring]);
        let near = about(ring, count).map(|ring| ring * len);
        for (mode, (rates, &toroidal)) in rates.chunks_mut(block).zip(&self.toroidal).enumerate() {
            let along = (f64::from(toroidal) / self.highest(ring).max(1.0)).powi(6);
            let damping = |at: usize| {
                let [first, inner, own, outer, last] = near.map(|start| damped[start + at]);
                ((first + last - (inner + outer) * 4.0 + own * 6.0) / 16.0 + own * along) * advection.damping
            };
            let dampings: Vec<Complex> = (mode * block..(mode + 1) * block).map(damping).collect();
            let charge = if toroidal == 0 { surface.mean(&dampings, &self.energies, |_| 1.0) } else { Complex::ZERO };
            for (band, (rates, dampings)) in rates.chunks_mut(speeds).zip(dampings.chunks(speeds)).enumerate() {
                let held = 12.0 * advection.spacing * surface.volume * surface.species.density * surface.weights[band];
                // Nothing passes the ends.
                let [inward, outward] = [ring > 0, ring + 1 < count].map(|open| f64::from(open) / held);
                for ((rate, damping), at) in rates.iter_mut().zip(dampings).zip(mode * block + band * speeds..) {
                    let [first, inner, own, outer, last] = near.map(|start| advection.flows[start + at]);
                    *rate += ((inner + own) * 7.0 - first - outer) * inward
                        - ((own + outer) * 7.0 - inner - last) * outward
                        + (charge - damping);
                }
            }
        }
    }

    /// Sets the rates to the nonlinear terms. In a linear run they stay zero.
    pub(super) fn advect(&mut self) {
        let Some(mut advection) = self.advection.take() else { return };
        let [mut rates, mut flows, mut damped] =
            [&mut self.rates, &mut advection.flows, &mut self.response].map(std::mem::take);
        let len = self.strides()[1];
        let rings = rates.chunks_mut(len).zip(flows.chunks_mut(len)).zip(damped.chunks_mut(len)).enumerate();
        parallel::for_each(rings, |(ring, ((rates, flows), damped))| {
            self.carry(&advection, ring, [rates, flows, damped])
        });
        advection.flows = flows;
        parallel::for_each(rates.chunks_mut(len).enumerate(), |(ring, rates)| {
            self.spread(&advection, ring, &damped, rates)
        });
        (self.advection, self.rates, self.response) = (Some(advection), rates, damped);
    }
}
