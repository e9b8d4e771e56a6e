//! A marker of the δf method: a guiding centre, and the weight that it carries.

use crate::flow::Flow;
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
    /// Whether the magnetic drift across the background's gradients drives the weights too.
    pub neoclassical: bool,
    /// It needs an electrostatic problem.
    pub flow: Option<Flow>,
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
    /// E = mh, or K in a [`Flow`].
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
    /// The neoclassical drive adds ṙ₀ to ṙ₁. A linear problem keeps the potentials only in ẇ. In a [`Flow`] K takes the place of E, and
    ///
    /// ```text
    /// K̇ = Ė + ZΩ ∂⟨φ⟩/∂φ − ṙ₁ [ZΩψ′/ρ* + mΩ′ (P − ΩR₀²)] − ṙ₀ Zφ₀′
    /// ```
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
        let (mut energy, speed) = (orbit.hamiltonian.value * particle.mass, orbit.hamiltonian.speed);
        let (mut unperturbed, mut acceleration) = (orbit.streaming + orbit.drift, orbit.acceleration);
        let (mut power, mut drift_power) = (perturbation.power, perturbation.drift_power);
        let outflow = perturbation.drift.radial + perturbation.streaming.radial;
        let (crossing, driving) = if self.neoclassical {
            (orbit.drift.radial, outflow + orbit.drift.radial)
        } else {
            (energy.zero(), outflow)
        };
        if let Some(flow) = &self.flow {
            let ([rotation, shear, slope], zero) = (flow.at(centre.radius), energy.zero());
            let field = Potentials { electric: Components::new(slope, zero, zero), magnetic: None };
            let steady = orbit.perturbation(particle, &field, false);
            let drift = steady.drift - Components::new(zero, zero, energy.constant(flow.frame));
            (unperturbed, acceleration) = (unperturbed + drift, acceleration + steady.acceleration);
            drift_power = drift_power + drift.dot(potentials.electric);
            let (momentum, rigid) =
                (centre.velocity * geometry.direction.toroidal, rotation * flow.major_radius.powi(2));
            energy = energy - rotation * (momentum - rigid * 0.5) * particle.mass;
            let torque = rotation * geometry.field.poloidal * particle.rho_star.recip()
                + shear * (momentum - rigid) * particle.charge_to_mass.recip();
            power = power - rotation * potentials.electric.toroidal + driving * torque + crossing * slope;
        }
        let local = maxwellian(centre.radius, energy);
        let (background, screening) = (marker.volume * local.value, local.inverse_temperature * particle.charge);
        let weight = match &potentials.magnetic {
            Some(magnetic) => marker.weight - background * screening * speed * magnetic.hamiltonian,
            None => marker.weight,
        };
        let across = energy.constant(self.nonlinear.into());
        let along = energy.constant(self.parallel_nonlinearity.into());
        Motion {
            velocity: perturbation.streaming.mul_add(along, perturbation.drift.mul_add(across, unperturbed)),
            acceleration: perturbation.acceleration.mul_add(along, acceleration),
            weight_rate: background * driving.mul_add(local.drive, -(power * screening)),
            streaming_power: weight * perturbation.streaming_power,
            drift_power: weight * drift_power,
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
