//! The potential and the electrons' charge, which follow from each other.

use super::Electrons;
use numerics::Complex;
use numerics::conjugate_gradients::Vector;

/// On ⟨φ⟩. An error in it acts as a delay, of this part of a radian.
const TOLERANCE: f64 = 1e-4;
const MOST_ITERATIONS: usize = 100;
/// The trapped electrons never undo as much as all but one part in this many of the adiabatic response.
const LARGEST_GAIN: f64 = 10.0;

impl Electrons {
    /// Sets h from G and ⟨φ⟩, with collisions that have these `pivots`, and then the charge.
    fn respond(&mut self, time: f64, pivots: &[Option<Vec<f64>>]) {
        let ([block, ring], speeds) = (self.strides(), self.energies.len());
        let Self { surfaces, toroidal, energies, bands, state, response, felt, charge, .. } = self;
        let mut rest = &mut charge[..];
        let charges = surfaces.iter().filter_map(|surface| rest.split_off_mut(..surface.waves.len()));
        let rings = response.chunks_mut(ring).zip(state.chunks(ring)).zip(felt.chunks(ring / speeds));
        parallel::for_each(
            surfaces.iter().zip(pivots).zip(charges).zip(rings),
            |(((surface, pivots), charge), own)| {
                let (((response, state), felt), mut sums) = (own, Vec::new());
                let modes = response.chunks_mut(block).zip(state.chunks(block)).zip(felt.chunks(*bands));
                for (((response, state), felt), &toroidal) in modes.zip(&*toroidal) {
                    let boltzmann = surface.boltzmann() * f64::from(toroidal > 0);
                    for ((response, state), felt) in response.chunks_mut(speeds).zip(state.chunks(speeds)).zip(felt) {
                        response
                            .iter_mut()
                            .zip(state)
                            .for_each(|(response, state)| *response = state + felt * boltzmann);
                    }
                    if let Some(pivots) = pivots.as_ref().filter(|_| toroidal > 0) {
                        surface.scatter(time, pivots, response);
                    }
                    sums.extend(response.chunks(speeds).zip(&surface.weights).map(|(values, weight)| {
                        values.iter().zip(&*energies).map(|(value, node)| value * node.1).sum::<Complex>() * weight
                    }));
                }
                for ((charge, mode), means) in charge.iter_mut().zip(&surface.modes).zip(surface.means.chunks(*bands)) {
                    let sum: Complex =
                        means.iter().zip(&sums[mode * *bands..]).map(|(mean, sum)| mean.conj() * sum).sum();
                    *charge = sum * (surface.species.charge * surface.species.density);
                }
            },
        );
    }

    /// Sets ⟨φ⟩ from the potential.
    fn average(&self, found: &mut [Complex]) {
        found.fill(Complex::ZERO);
        for (surface, found) in self.surfaces.iter().zip(found.chunks_mut(self.toroidal.len() * self.bands)) {
            let waves = self.potential[surface.waves.clone()].iter().zip(&surface.modes);
            for ((potential, mode), means) in waves.zip(surface.means.chunks(self.bands)) {
                found[mode * self.bands..].iter_mut().zip(means).for_each(|(sum, mean)| *sum += mean * potential);
            }
        }
    }

    /// Finds the field, and collides for this `time` in it, by a backward step that holds however large their rate is.
    ///
    /// `solve` is given their charge by wave, and sets the potential of all the charges. Its last call is the answer. The
    /// iteration is Richardson's, with Aitken's factor (Irons & Tuck, Int. J. Numer. Meth. Eng. 1, 275 (1969)).
    pub fn settle(&mut self, time: f64, solve: &mut dyn FnMut(&[Complex], &mut [Complex])) -> Result<(), String> {
        let pivots = parallel::map(&self.surfaces, |surface| surface.pivots(time));
        let (mut lacking, mut before, mut gain) = (self.felt.clone(), self.felt.clone(), 1.0);
        for iteration in 0..MOST_ITERATIONS {
            self.respond(time, &pivots);
            solve(&self.charge, &mut self.potential);
            self.average(&mut lacking);
            let lines = self.felt.chunks_mut(self.bands).zip(lacking.chunks_mut(self.bands));
            let mut size = 0.0;
            for ((felt, found), &toroidal) in lines.zip(self.toroidal.iter().cycle()) {
                // Nothing depends on the zonal part.
                if toroidal == 0 {
                    felt.copy_from_slice(found);
                } else {
                    size += found.inner(found);
                }
                found.combine(1.0, -1.0, felt);
            }
            let error = lacking.inner(&lacking);
            // A field that is not finite ends the run, with its own message.
            if error <= TOLERANCE * TOLERANCE * size || !error.is_finite() {
                self.keep_collisions(&pivots);
                return Ok(());
            }
            if iteration > 0 {
                before.combine(1.0, -1.0, &lacking);
                gain = (gain * (1.0 + before.inner(&lacking) / before.inner(&before))).clamp(1.0, LARGEST_GAIN);
            }
            self.felt.combine(1.0, gain, &lacking);
            before.copy_from_slice(&lacking);
        }
        Err("the trapped electrons' potential did not converge; narrow `geometry.radial_range`".into())
    }

    fn keep_collisions(&mut self, pivots: &[Option<Vec<f64>>]) {
        let (speeds, lines) = (self.energies.len(), self.toroidal.len() * self.bands);
        let all = self.state.chunks_mut(speeds).zip(self.response.chunks(speeds)).zip(&self.felt).enumerate();
        for (line, ((state, response), felt)) in all.filter(|(line, _)| pivots[line / lines].is_some()) {
            let boltzmann =
                self.surfaces[line / lines].boltzmann() * f64::from(self.toroidal[line % lines / self.bands] > 0);
            state.iter_mut().zip(response).for_each(|(state, response)| *state = response - felt * boltzmann);
        }
    }

    /// Their charge and its potential, for [`Self::work_since`].
    pub fn coupling(&self) -> [Vec<Complex>; 2] {
        [self.charge.clone(), self.potential.clone()]
    }

    /// The energy per volume that the field has gained by the change of their charge, by the trapezoidal rule.
    pub fn work_since(&self, [charge, potential]: &[Vec<Complex>; 2]) -> f64 {
        let of_surface = |surface: &super::Surface| {
            let work = |(wave, &mode): (usize, &usize)| {
                let product = (self.charge[wave] - charge[wave]).conj() * (self.potential[wave] + potential[wave]);
                product.re * if self.toroidal[mode] > 0 { 1.0 } else { 0.5 }
            };
            surface.volume * surface.waves.clone().zip(&surface.modes).map(work).sum::<f64>()
        };
        self.surfaces.iter().map(of_surface).sum()
    }
}
