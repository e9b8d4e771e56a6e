//! Runge–Kutta stages, with the precession in an integrating factor so that the fastest electrons do not limit the step.

use super::Electrons;
use equations::maxwellian;
use numerics::Complex;

/// For each stage, the parts of a step by which its rate moves the next stage and the final state.
const CLASSICAL: [[f64; 2]; 4] = [[0.5, 1.0 / 6.0], [0.5, 1.0 / 3.0], [1.0, 1.0 / 3.0], [1.0, 1.0 / 6.0]];
/// The phase by which the E×B flow may move the shortest wave in a step. That method is stable to 2.8.
const COURANT: f64 = 2.4;

/// Padé's approximant to exp(−i `phase`), of the fourth order and of modulus one.
fn turn(phase: f64) -> Complex {
    let half = Complex::new(1.0 - phase * phase / 12.0, -0.5 * phase);
    half * half / half.norm_sqr()
}

impl Electrons {
    /// Takes the stage with this `index`, in the present potential. The `stages` are at the step's ends and its middle.
    pub fn stage(&mut self, step: f64, stages: &[[f64; 2]], index: usize) {
        self.advect();
        let ([block, ring], speeds, last) = (self.strides(), self.energies.len(), index + 1 == stages.len());
        let (from, [to, share]) = (index.checked_sub(1).map_or(0.0, |before| stages[before][0]), stages[index]);
        let Self { surfaces, toroidal, energies, bands, state, start, total, rates, felt, .. } = self;
        if index == 0 {
            start.copy_from_slice(state);
            total.copy_from_slice(state);
        }
        let rings = state.chunks_mut(ring).zip(total.chunks_mut(ring)).zip(&*surfaces).enumerate();
        parallel::for_each(rings, |(place, ((state, total), surface))| {
            let (start, rates, own) = (&start[place * ring..], &rates[place * ring..], &surface.species);
            for (line, felt) in felt[place * ring / speeds..][..ring / speeds].iter().enumerate() {
                let (mode, precession) = (line * speeds / block, surface.precession[line % *bands]);
                if !surface.modes.contains(&mode) {
                    continue;
                }
                let (number, slope) = (f64::from(toroidal[mode]), Complex::I * f64::from(toroidal[mode]) * felt);
                for (at, &(energy, _)) in (line * speeds..).zip(&*energies) {
                    let drive = maxwellian::drive(own.density_gradient, own.temperature_gradient, energy);
                    let rate =
                        rates[at] - slope * (surface.mobility * drive + precession * energy * surface.boltzmann());
                    let half = turn(0.5 * step * number * (precession * energy + surface.turning));
                    let until = |part: f64| [Complex::ONE, half, half * half][(2.0 * part) as usize];
                    let change = rate * until(from).conj() * step;
                    total[at] += change * share;
                    state[at] = until(to) * if last { total[at] } else { start[at] + change * to };
                }
            }
        });
    }

    /// The longest step that its E×B flow allows.
    pub fn longest_step(&self) -> f64 {
        COURANT / self.fastest_advection().max(f64::MIN_POSITIVE)
    }

    /// Goes on for this time in the present potential, in as many steps as that needs.
    pub fn follow(&mut self, time: f64) {
        let steps = (time / self.longest_step()).ceil().clamp(1.0, 1000.0);
        for index in (0..steps as usize).flat_map(|_| 0..CLASSICAL.len()) {
            self.stage(time / steps, &CLASSICAL, index);
        }
    }

    /// G, so that a step can be taken again from it.
    pub fn state(&mut self) -> &mut [Complex] {
        &mut self.state
    }
}
