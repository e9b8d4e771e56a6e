//! The state of turbulence at one time, in gyro-Bohm units.

use crate::model::Model;
use crate::moments::Moments;
use crate::stepper::Stepper;
use global::Shells;
use global::transport::{Shell, Transport};
use global::trapped::Electrons;
use serde::{Deserialize, Serialize};

/// The phase by which the E×B flow may move the shortest wave in a step, where that flow is strongest.
const COURANT: f64 = 0.8;
/// Below this, noise has a part in the transport (Bottino et al., Phys. Plasmas 14, 010701 (2007)).
pub const LEAST_SIGNAL_TO_NOISE: f64 = 10.0;
/// A plasma whose field never gains this much energy is stable, and would be noise with any number of markers.
const GROWN: f64 = 10.0;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct History {
    pub samples: Vec<Sample>,
    /// A sample at an end that fell between the regular ones.
    pub closing: Option<Sample>,
    /// How often the run has started again with more markers.
    #[serde(default)]
    pub quietings: usize,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Sample {
    /// The main ion's, and then those of the other transported species.
    pub transport: Transport,
    #[serde(default)]
    pub others: Vec<Transport>,
    pub noise_energy: Option<f64>,
    /// Done on the field so far.
    pub work: [f64; 3],
    /// Σ|w|/Σp, and Σw/Σ|w|.
    pub weight: f64,
    pub particle_imbalance: f64,
    /// The largest root mean square E×B speed across a shell, in v_ref.
    pub strongest_flow: f64,
}

/// The sums of the turbulent field's energy and of the noise's, over the samples that have both.
pub fn signal_and_noise<'a>(samples: impl IntoIterator<Item = &'a Sample>) -> [f64; 2] {
    let measured =
        samples.into_iter().filter_map(|sample| Some([sample.transport.turbulent_energy(), sample.noise_energy?]));
    measured.fold([0.0; 2], |sums, energies| [sums[0] + energies[0], sums[1] + energies[1]])
}

impl History {
    pub fn intensity(&self) -> Vec<f64> {
        self.samples.iter().map(|sample| sample.transport.turbulent_energy()).collect()
    }

    /// Whether turbulence has had this many samples to grow, and has been near its noise for the latest as many. It need not
    /// have saturated, since noise can keep it from that.
    pub fn is_drowned(&self, count: usize) -> bool {
        let intensity = self.intensity();
        let [signal, noise] = signal_and_noise(self.samples.iter().rev().take(count));
        intensity.len() > 2 * count
            && intensity.iter().any(|&own| own > GROWN * intensity[0])
            && signal < LEAST_SIGNAL_TO_NOISE * noise
    }

    pub fn last(&self) -> &Sample {
        self.samples.last().expect("a run is sampled at its start")
    }
}

/// No current crosses a surface in a steady state, so the markers' is noise or error. It moves as a density of the main ion
/// does, with 5T/2 for each particle, and this takes that from the heat flux. The particle flux keeps it, and so shows its size.
fn remove_convection(model: &Model, shells: Shells, sums: &mut [Vec<Moments>]) {
    for (shell, radius) in shells.radii().enumerate() {
        let current: f64 = model.species().map(|own| model.charge_of_marker(own) * sums[own][shell].fluxes[1]).sum();
        sums[0][shell].fluxes[0] -= 2.5 * model.plasma.ions(radius)[1] * current / model.charge_of_marker(0);
    }
}

impl Sample {
    /// The longest step that its E×B flow allows.
    pub fn flow_step(&self, model: &Model) -> f64 {
        COURANT * model.plasma.rho_star
            / (model.max_wavenumber.unwrap_or(0.0) * self.strongest_flow).max(f64::MIN_POSITIVE)
    }

    pub fn new(stepper: &mut Stepper, with_noise: bool) -> Self {
        let (plasma, population, state) = (&stepper.model.plasma, &mut stepper.population, &stepper.state);
        let (shells, bohm) = (Shells::of_profiles(plasma), plasma.rho_star.powi(-2));
        let mut sums = population.moments(shells);
        // Collisions make the fluxes jump, and the orbits undo that before the next. So the mean in time is halfway.
        for (after, before) in
            sums.iter_mut().flatten().zip(stepper.before_collisions.take().iter().flatten().flatten())
        {
            after.fluxes = std::array::from_fn(|n| 0.5 * (after.fluxes[n] + before.fluxes[n]));
        }
        if stepper.model.is_neoclassical() {
            remove_convection(&stepper.model, shells, &mut sums);
        }
        let mut transports = plasma.kinetic.iter().zip(&sums).enumerate().map(|(species, (own, sums))| {
            let each = plasma.torus.volume() / (stepper.model.markers_of(species) as f64 * shells.thickness);
            let means = sums.iter().zip(shells.radii()).map(|(sum, radius)| {
                let (mean, [heat, particles, speed]) = (each / plasma.torus.volume_slope(radius), sum.fluxes);
                let [density, temperature] = own.profiles.named().map(|(_, profile)| profile.value(radius));
                Shell {
                    temperature: mean * (sum.energy / (1.5 * temperature) - sum.density) / density,
                    fluxes: [heat, particles, speed * own.species.mass].map(|flux| mean * flux),
                }
            });
            Transport::new(plasma, species, state.clock.time, population.field(), shells, &means.collect::<Vec<_>>())
        });
        let electrons = |own: &Electrons| {
            Transport::new(
                plasma,
                plasma.kinetic.len(),
                state.clock.time,
                population.field(),
                shells,
                &own.shells(shells),
            )
        };
        let total = |part: fn(&Moments) -> f64| sums[0].iter().map(part).sum::<f64>();
        Self {
            transport: transports
                .next()
                .expect("a plasma has a kinetic ion")
                .with_spectrum(plasma, &population.section()),
            others: transports.chain(population.trapped().map(electrons)).collect(),
            noise_energy: with_noise.then(|| bohm * population.noise()),
            work: state.totals.work.map(|work| bohm * work),
            weight: total(|sum| sum.absolute_weight) / total(|sum| sum.background),
            particle_imbalance: Moments::imbalance(&sums.concat(), state.totals.removed),
            strongest_flow: sums[0].iter().map(|sum| (sum.outflow_squared / sum.background).sqrt()).fold(0.0, f64::max),
        }
    }
}
