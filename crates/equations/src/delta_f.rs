//! A marker of the δf method: a guiding centre, and the weight that it carries.

use crate::geometry::{Components, Geometry};
use crate::maxwellian::Maxwellian;
use crate::orbit::{GuidingCentre, Orbit, Particle, Potentials, hamiltonian};
use numerics::number::Number;

/// A species, and the terms that its markers keep.
#[derive(Clone, Copy, Debug)]
pub struct DeltaF {
    pub particle: Particle,
    /// Whether the potentials move the markers across the field.
    pub nonlinear: bool,
    /// Whether they also change their motion along it.
    pub parallel_nonlinearity: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Marker<N> {
    pub centre: GuidingCentre<N>,
    /// w, which is δf times its volume in phase space.
    pub weight: N,
    pub volume: N,
}

/// How a marker changes, and what diagnostics ask of it.
#[derive(Clone, Copy, Debug)]
pub struct Motion<N> {
    /// Ṙ, u̇ and ẇ.
    pub velocity: Components<N>,
    pub acceleration: N,
    pub weight_rate: N,
    /// The true weight times Ṙ₀·∇⟨φ⟩, from streaming and from the magnetic drifts.
    pub streaming_power: N,
    pub drift_power: N,
    /// ṙ₁, the radial velocity in the perturbed field.
    pub outflow: N,
    /// p, which is f₀ times its volume.
    pub background: N,
    /// E = mh.
    pub energy: N,
    /// v∥.
    pub speed: N,
}

impl DeltaF {
    /// The marker's [`Orbit`], and the weight equation about a local Maxwellian (Parker & Lee, Phys. Fluids B 5, 77
    /// (1993)), which `maxwellian` gives from a radius and an energy:
    ///
    /// ```text
    /// ẇ = p { ṙ₁ [κ_n + (E/T − 3/2) κ_T] + Ė/T }
    /// ```
    ///
    /// It leaves out the neoclassical drive by ṙ₀. A linear problem keeps the potentials only in ẇ.
    #[inline(always)]
    pub fn motion<N: Number>(
        &self,
        geometry: &Geometry<N>,
        marker: &Marker<N>,
        potentials: &Potentials<N>,
        maxwellian: impl Fn(N, N) -> Maxwellian<N>,
    ) -> Motion<N> {
        let (particle, centre) = (&self.particle, &marker.centre);
        let orbit = Orbit::new(particle, geometry, centre);
        let perturbation = orbit.perturbation(particle, potentials, self.nonlinear);
        let (energy, speed) = (orbit.hamiltonian.value * particle.mass, orbit.hamiltonian.speed);
        let local = maxwellian(centre.radius, energy);
        let (background, screening) = (marker.volume * local.value, local.inverse_temperature * particle.charge);
        let outflow = perturbation.drift.radial + perturbation.streaming.radial;
        let weight = match &potentials.magnetic {
            Some(magnetic) => marker.weight - background * screening * speed * magnetic.hamiltonian,
            None => marker.weight,
        };
        let across = energy.constant(self.nonlinear.into());
        let along = energy.constant(self.parallel_nonlinearity.into());
        let unperturbed = orbit.streaming + orbit.drift;
        Motion {
            velocity: perturbation.streaming.mul_add(along, perturbation.drift.mul_add(across, unperturbed)),
            acceleration: perturbation.acceleration.mul_add(along, orbit.acceleration),
            weight_rate: background * outflow.mul_add(local.drive, -(perturbation.power * screening)),
            streaming_power: weight * perturbation.streaming_power,
            drift_power: weight * perturbation.drift_power,
            outflow,
            background,
            energy,
            speed,
        }
    }

    /// Moves the Hamiltonian part of A∥, whose gyro-average is `potential`, into the symplectic part. After that u is
    /// the true v∥ and w the true δf (Mishchenko et al., Phys. Plasmas 21, 092110 (2014)):
    ///
    /// ```text
    /// Δu = −(Z/m) ⟨A_h⟩,      Δw = −p (Z/T) u ⟨A_h⟩
    /// ```
    ///
    /// Δw is taken at the midpoint of Δu, and u changes only with the parallel nonlinearity.
    #[inline(always)]
    pub fn pull_back<N: Number>(
        &self,
        geometry: &Geometry<N>,
        marker: &Marker<N>,
        potential: N,
        maxwellian: impl Fn(N, N) -> Maxwellian<N>,
    ) -> Marker<N> {
        let (particle, centre) = (&self.particle, marker.centre);
        let change = potential * (particle.charge_to_mass * f64::from(self.parallel_nonlinearity));
        let midway = hamiltonian(geometry, &GuidingCentre { velocity: centre.velocity - change * 0.5, ..centre });
        let local = maxwellian(centre.radius, midway.value * particle.mass);
        let response = marker.volume * local.value * local.inverse_temperature * particle.charge;
        Marker {
            centre: GuidingCentre { velocity: centre.velocity - change, ..centre },
            weight: marker.weight - response * midway.speed * potential,
            volume: marker.volume,
        }
    }
}
