//! The `[physics]` and `[modes]` tables.

use crate::{Composition, SpeciesTables};
use case::{OneOrMany, Refusal, within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CollisionModel {
    /// Each species relaxes to its own Maxwellian at a constant rate. It conserves only particles.
    LenardBernstein,
    /// Pitch-angle scattering off every species. It conserves particles and energy.
    Lorentz,
    /// Scattering and energy diffusion off every species, with momentum and energy restored.
    Sugama,
}

/// The ions' polarisation in a global run, with b = k⊥²ρ².
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Polarisation {
    /// b/(1 + b).
    Pade,
    /// b.
    LongWavelength,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gyration {
    Ring,
    Pade,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, Serialize)]
#[serde(untagged, expecting = "invalid value, expected \"ring\", \"pade\" or false")]
pub enum Gyroaverage {
    Switch(bool),
    By(Gyration),
}

/// The terms of the gyrokinetic equation.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PhysicsTable {
    /// Whether the run is of turbulence. Default: `false`.
    pub(crate) nonlinear: Option<bool>,
    /// ρ_ref/L_ref, which global runs and `modes.toroidal` need.
    pub rho_star: Option<f64>,
    /// 2μ₀ n_ref T_ref/B_ref², which is twice GKV's β. Above 0 there is an A∥, which needs kinetic electrons. Default:
    /// 0.
    pub(crate) beta: Option<f64>,
    /// Whether there is a δB∥, which only a flux tube has. Default: `true` in a flux tube with a profile file, else
    /// `false`.
    pub(crate) parallel_magnetic_field: Option<bool>,
    /// Ω, the angular frequency of a toroidal rotation, which is positive along the plasma current. A full-f run has
    /// none. Default: the profile file's, else 0.
    pub rotation: Option<f64>,
    /// −dΩ/dr. Default: the profile file's, else 0.
    pub rotation_gradient: Option<f64>,
    /// With `false`, only the terms of first order in Ω are kept. Default: `true`.
    centrifugal: Option<bool>,
    /// γ_E, the derivative of the E×B velocity along y in x. Default: that of `rotation_gradient` in a nonlinear or
    /// global run, else 0.
    pub flow_shear: Option<f64>,
    /// E_r = −dΦ/dr in T_ref/(e L_ref), in a neoclassical run or global PIC. Default: a stellarator's ambipolar root
    /// in the first, that of the `rotation` in the second, and else 0.
    pub radial_electric_field: Option<f64>,
    /// The collision operator. A neoclassical run always has the whole one of Fokker and Planck. Default: `sugama`.
    pub collisions: Option<CollisionModel>,
    /// ν_ee = √2 π n_e e⁴ ln Λ/(√m_e T_e^1.5), in Gaussian units, as in CGYRO. Default: 0.
    pub(crate) collision_frequency: Option<f64>,
    /// Z_eff. In a flux tube the electrons then scatter off the ions as if Σ Z²n/n_e were this, so that an impurity needs
    /// no species. Default: that of the species.
    pub effective_charge: Option<f64>,
    /// √(ε₀T_ref/n_ref e²), in ρ_ref. Default: 0.
    debye_length: Option<f64>,
    /// The ions' polarisation in a global run. Default: `pade`, or `long-wavelength` with no gyro-average.
    polarisation: Option<Polarisation>,
    /// In a global run, `false` gives drift kinetics. Only the semi-Lagrangian solver has `pade`. Default: `ring`.
    pub gyroaverage: Option<Gyroaverage>,
}

/// The terms that a run includes, in reference units.
#[derive(Clone, Copy, Debug)]
pub struct Physics {
    pub nonlinear: bool,
    /// 2μ₀ n_ref T_ref/B_ref². Above zero there is an A∥.
    pub beta: f64,
    /// Whether there is a δB∥.
    pub compressible: bool,
    /// Ω along the plasma current, and −dΩ/dr.
    pub rotation: f64,
    pub rotation_gradient: f64,
    /// Whether there are terms of second order in Ω.
    pub centrifugal: bool,
    /// γ_E = dV_y/dx of the equilibrium E×B flow.
    pub flow_shear: f64,
    pub collisions: Option<CollisionModel>,
    /// √(ε₀T_ref/n_ref e²), in ρ_ref.
    pub debye_length: f64,
}

impl Physics {
    pub fn rotates(&self) -> bool {
        self.rotation != 0.0 || self.rotation_gradient != 0.0
    }
}

impl PhysicsTable {
    /// Fills in the defaults, and resolves the species, whose collision rates follow from this table.
    pub fn resolve(&mut self, species: &mut SpeciesTables) -> Result<(Physics, Composition), Refusal> {
        let number = |key: &str, value: &mut Option<f64>, range| {
            within(&format!("physics.{key}"), *value.get_or_insert(0.0), range)
        };
        self.rho_star.map(|rho_star| within("physics.rho_star", rho_star, 1e-9..=1e3)).transpose()?;
        let mut plasma = species.resolve(number("collision_frequency", &mut self.collision_frequency, 0.0..=1e6)?)?;
        if let Some(charge) = self.effective_charge {
            plasma.scatter_as(within("physics.effective_charge", charge, 0.0..=100.0)?);
        }
        let rotation = number("rotation", &mut self.rotation, -1e3..=1e3)?;
        let beta = number("beta", &mut self.beta, 0.0..=100.0)?;
        if beta > 0.0 {
            within("physics.beta", beta, 1e-15..=100.0)?;
        }
        if beta > 0.0 && species.is_electrostatic() {
            return Err(Refusal::new(
                "physics.beta",
                "`physics.beta` needs kinetic passing electrons, which carry most of the current",
                "remove it, or give the electrons a mass, a density and gradients in place of `response`",
            ));
        }
        let physics = Physics {
            nonlinear: *self.nonlinear.get_or_insert(false),
            beta,
            compressible: *self.parallel_magnetic_field.get_or_insert(false) && beta > 0.0,
            rotation,
            rotation_gradient: number("rotation_gradient", &mut self.rotation_gradient, -1e3..=1e3)?,
            centrifugal: *self.centrifugal.get_or_insert(true) && rotation != 0.0,
            flow_shear: number("flow_shear", &mut self.flow_shear, -1e3..=1e3)?,
            collisions: Some(*self.collisions.get_or_insert(CollisionModel::Sugama)).filter(|_| plasma.collides()),
            debye_length: number("debye_length", &mut self.debye_length, 0.0..=1e4)?,
        };
        Ok((physics, plasma))
    }

    /// Fills in how a global run treats finite gyroradii. Drift kinetics has no gyro-average.
    pub fn resolve_gyration(&mut self) -> (Option<Gyration>, Polarisation) {
        let gyration = match *self.gyroaverage.get_or_insert(Gyroaverage::By(Gyration::Ring)) {
            Gyroaverage::Switch(on) => on.then_some(Gyration::Ring),
            Gyroaverage::By(gyration) => Some(gyration),
        };
        let usual = gyration.map_or(Polarisation::LongWavelength, |_| Polarisation::Pade);
        (gyration, *self.polarisation.get_or_insert(usual))
    }
}

/// The wavenumbers of a linear run. It solves every combination, up to 10,000.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ModesTable {
    /// ky = 0 with a `kx` gives the zonal-flow response. A global run takes the nearest n. Default: ky ρᵢ = 0.1 to 0.5.
    pub ky: Option<OneOrMany>,
    /// Toroidal mode numbers n, in place of `ky`.
    pub toroidal: Option<OneOrMany>,
    /// m, in a screw pinch.
    pub poloidal: Option<u32>,
    /// kx at θ = 0. Default: 0.
    pub kx: Option<OneOrMany>,
    /// k∥, in a slab without shear. Default: 1/(qR₀).
    pub parallel: Option<OneOrMany>,
}
