//! The plasma on one surface, and the scales that follow from it.

use crate::collisions::{Collisions, deflection_rate};
use crate::modes::amplitude;
use case::Refusal;
use plasma::{Boozer, Composition, Species};
use std::f64::consts::SQRT_2;

/// The x of the particles that carry most of the heat when collisions are rare.
const FAST: f64 = 2.5;
/// The ratio of temperatures above which ions count as fast.
const HOT: f64 = 8.0;

/// What the neoclassical transport depends on, in reference units.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) surface: Boozer,
    pub(crate) species: Vec<Species>,
    pub(crate) has_electrons: bool,
    /// ρ*, or 0 in a tokamak, where the E×B motion is of higher order.
    pub(crate) rho_star: f64,
}

/// Refuses a surface on which the equation has no solution.
pub fn check_surface(surface: &Boozer) -> Result<(), Refusal> {
    if !surface.harmonics.iter().any(|own| amplitude(own) > 1e-6 * surface.mean_field()) {
        let cause = "|B| is uniform on this surface, so it has no neoclassical transport";
        return Err(Refusal::new("geometry", cause, "give a torus, with a radius above zero"));
    }
    let turning = surface.transform / surface.field_periods;
    let closes = |m: &i32| (turning * f64::from(*m) - (turning * f64::from(*m)).round()).abs() < 1e-9;
    match (1..=32).find(closes).filter(|_| !surface.is_axisymmetric()) {
        Some(periods) => {
            let cause = format!(
                "field lines close after {periods} field period(s), so no parallel flow can balance the drifts"
            );
            Err(Refusal::new("geometry", cause, "choose a surface whose ι is not rational"))
        }
        None => Ok(()),
    }
}

impl Model {
    /// The species bring their rates of collisions. Only a stellarator needs `rho_star`. Adiabatic electrons are left
    /// out, with their fluxes and their slight friction on the ions.
    pub fn new(surface: Boozer, plasma: &Composition, rho_star: Option<f64>) -> Result<Self, Refusal> {
        check_surface(&surface)?;
        if let Some(ions) = plasma.adiabatic.as_ref().filter(|own| own.charge > 0.0) {
            let cause = "the electrons' transport depends on the ions' flow, which adiabatic ions lack";
            return Err(Refusal::new(format!("species.{}.response", ions.name), cause, "make them kinetic"));
        }
        if let Some(own) = plasma.kinetic.iter().find(|own| own.collision_frequency <= 0.0) {
            let own_key = format!("species.{}.collision_frequency", own.name);
            let key = if plasma.adiabatic.is_some() { &own_key } else { "physics.collision_frequency" };
            let cause = format!("neoclassical transport comes of collisions, and `{}` has none", own.name);
            return Err(Refusal::new(key, cause, format!("set `{key}` above zero, or give a profile file")));
        }
        let rho_star = match rho_star {
            _ if surface.is_axisymmetric() => 0.0,
            given => {
                let meaning = "ρ_ref/L_ref, which sets the speed of a stellarator's E×B motion";
                case::within("physics.rho_star", case::require("physics.rho_star", given, meaning)?, 1e-9..=0.1)?
            }
        };
        Ok(Self { surface, species: plasma.kinetic.clone(), has_electrons: plasma.adiabatic.is_none(), rho_star })
    }

    pub(crate) fn is_stellarator(&self) -> bool {
        self.rho_star > 0.0
    }

    /// Whether it is a population of fast ions: far hotter than the harmonic mean over the charges.
    pub(crate) fn is_hot(&self, species: &Species) -> bool {
        let sum = |power: i32| {
            self.species.iter().map(|own| own.density * own.charge.abs() * own.temperature.powi(power)).sum::<f64>()
        };
        species.charge > 0.0 && species.temperature > HOT * sum(0) / sum(-1)
    }

    pub(crate) fn thermal(&self) -> impl Iterator<Item = &Species> {
        self.species.iter().filter(|own| !self.is_hot(own))
    }

    /// The least ν_D/v in the tail of any thermal species.
    pub(crate) fn collisionality(&self) -> f64 {
        let each = |own: &Species| deflection_rate(own, &self.species, FAST) / (SQRT_2 * FAST * own.thermal_speed());
        self.thermal().map(each).fold(f64::MAX, f64::min)
    }

    /// The largest |1/L_n| + |1/L_T|.
    pub(crate) fn steepest(&self) -> f64 {
        self.thermal().map(|own| own.density_gradient.abs() + own.temperature_gradient.abs()).fold(0.0, f64::max)
    }

    /// The mean of T/|Z| over the charges.
    pub(crate) fn potential(&self) -> f64 {
        let sum = |part: fn(&Species) -> f64| self.thermal().map(|own| own.density * part(own)).sum::<f64>();
        sum(|own| own.temperature) / sum(|own| own.charge.abs())
    }

    /// G/(ιψ′), which in a tokamak is the ⟨u∥B⟩ that a unit of E_r gives every species.
    pub(crate) fn lever(&self) -> f64 {
        self.surface.across([1, 0]) / self.surface.along([1, 0])
    }

    /// The least and the greatest E_r at which a species' flux can vanish. Its particles feel the force
    /// 1/L_n + ZE_r/T + (x² − 3/2)/L_T, and the mean x² of those that diffuse is from 1 to 5, as in the 1/ν regime.
    pub(crate) fn field_range(&self) -> [f64; 2] {
        let balancing = |own: &Species| {
            [-0.5, 3.5].map(|excess| {
                -own.temperature / own.charge * (own.density_gradient + excess * own.temperature_gradient)
            })
        };
        self.thermal().flat_map(balancing).fold([0.0; 2], |[least, most], own| [least.min(own), most.max(own)])
    }

    /// The E_r at which v_E cancels the poloidal streaming of the main ions at √(2T/m). Beyond it an orbit changes its
    /// energy by much of T on its way across the surfaces, which a local equation cannot follow. A tokamak has none.
    pub(crate) fn resonant_field(&self) -> f64 {
        let ions = self.species.iter().filter(|own| own.charge > 0.0);
        let main = ions.max_by(|a, b| (a.charge * a.density).total_cmp(&(b.charge * b.density)));
        let speed = main.map_or(f64::INFINITY, |own| SQRT_2 * own.thermal_speed());
        speed * self.surface.mean_field() / (self.rho_star * self.lever().abs())
    }

    /// The Legendre modes that particles need, as a part of those of the least collisional ones. See [`crate::Grid::first`].
    pub(crate) fn pitch_share(&self, species: &Species, x: f64) -> f64 {
        let own = deflection_rate(species, &self.species, x) / (SQRT_2 * x * species.thermal_speed());
        if self.is_stellarator() { (self.collisionality() / own).cbrt().clamp(0.25, 1.0) } else { 1.0 }
    }

    /// The E_r above which the fluxes vary as a power of it: where v_E first turns a fast particle faster than it
    /// scatters out of a well, in which it stays for about a tenth of a collision time.
    pub(crate) fn field_scale(&self) -> f64 {
        let rate = self.thermal().map(|own| deflection_rate(own, &self.species, FAST)).fold(f64::MAX, f64::min);
        let [least, most] = self.field_range();
        let width = (most - least).max(1e-3 * self.potential() / self.surface.major_radius);
        (10.0 * rate / (self.rho_star * self.surface.across([1, 0]).abs())).clamp(1e-3 * width, 0.1 * width)
    }

    /// The conductivity in a uniform field, in e² n_ref L_ref/(m_ref v_ref): Spitzer's problem for these species.
    pub(crate) fn spitzer_conductivity(&self) -> f64 {
        let collisions = Collisions::new(&self.species, 12);
        let along = collisions.speeds.coefficients(|x| x * (2.0 / 3.0_f64).sqrt());
        let column = |part: &dyn Fn(&Species) -> f64| {
            let each =
                |own: &Species| Vec::from_iter(along.iter().map(|shape| shape * own.thermal_speed() * part(own)));
            Vec::from_iter(self.species.iter().flat_map(each))
        };
        let (shift, momentum) = (column(&|own| own.mass / own.temperature), column(&|own| own.mass * own.density));
        let (mut friction, rate) = (collisions.of_mode(1), self.species[0].collision_frequency);
        // Collisions leave a common flow free, so the total momentum is held.
        let mass: f64 = self.species.iter().map(|own| own.mass * own.density).sum();
        for (row, column) in (0..shift.len()).flat_map(|row| (0..shift.len()).map(move |column| (row, column))) {
            friction[(row, column)] += rate * shift[row] * momentum[column] / mass;
        }
        let (inverse, force) = (dense::real::inverse(friction.as_ref()), column(&|own| own.charge / own.temperature));
        let response =
            |row: usize| force.iter().enumerate().map(|(column, own)| inverse[(row, column)] * own).sum::<f64>();
        column(&|own| own.charge * own.density).iter().enumerate().map(|(row, own)| own * response(row)).sum()
    }
}
