//! The case's species.

use super::Draft;

pub const MAX_SPECIES: u32 = 64;
/// What is said of a case whose input has Dougherty's operator.
pub const DOUGHERTY: &str = "the Sugama operator is the nearest to Dougherty's, and has the same ν; its rates fall with the \
    speed, so a mode that collisions decide will differ";

#[derive(Clone, Copy)]
pub struct Particle {
    pub charge: f64,
    pub mass: f64,
    pub density: f64,
    pub temperature: f64,
    pub density_gradient: f64,
    pub temperature_gradient: f64,
    /// ν_aa.
    pub collision_frequency: f64,
}

impl Particle {
    /// From the charge, mass, density, temperature and the gradients of those two.
    pub fn new([charge, mass, density, temperature, density_gradient, temperature_gradient]: [f64; 6]) -> Self {
        Self { charge, mass, density, temperature, density_gradient, temperature_gradient, collision_frequency: 0.0 }
    }

    /// Z⁴n/(√m T^1.5), to which ν_aa is proportional.
    pub fn collisionality(&self) -> f64 {
        self.charge.powi(4) * self.density / (self.mass.sqrt() * self.temperature.powf(1.5))
    }

    pub fn collides(&self) -> bool {
        self.collision_frequency > 0.0
    }
}

/// −dp/dr, in n_ref T_ref/L_ref.
pub fn pressure_drop(species: &[Particle]) -> f64 {
    species.iter().map(|s| s.density * s.temperature * (s.density_gradient + s.temperature_gradient)).sum()
}

/// Σ Z²n/Σ Zn over the ions, or 1 if none is kinetic.
fn effective_charge(species: &[Particle]) -> f64 {
    let sum =
        |power: i32| species.iter().filter(|s| s.charge > 0.0).map(|s| s.charge.powi(power) * s.density).sum::<f64>();
    if sum(1) > 0.0 { sum(2) / sum(1) } else { 1.0 }
}

impl Draft {
    /// Names the species as profile files' are named. `operator` applies if any of them collides.
    pub fn species(&mut self, species: &[Particle], operator: &str) {
        let mut counts = [0; 3];
        for particle in species {
            let role = if particle.charge < 0.0 { 0 } else { 1 + usize::from(counts[1] > 0 && particle.charge > 1.5) };
            counts[role] += 1;
            let number = if counts[role] > 1 { counts[role].to_string() } else { String::new() };
            let key = |key: &str| format!("species.{}{number}.{key}", ["electron", "ion", "impurity"][role]);
            for (name, value) in [
                ("charge", particle.charge),
                ("mass", particle.mass),
                ("density", particle.density),
                ("temperature", particle.temperature),
                ("density_gradient", particle.density_gradient),
                ("temperature_gradient", particle.temperature_gradient),
            ] {
                self.set(&key(name), value);
            }
            self.set_nonzero(&key("collision_frequency"), particle.collision_frequency);
        }
        if species.iter().any(Particle::collides) {
            self.put("physics.collisions", operator);
        }
    }

    /// The Z_eff off which the electrons scatter, unless it is that of the species.
    pub fn effective_charge(&mut self, species: &[Particle], charge: f64) {
        if (charge / effective_charge(species) - 1.0).abs() > 1e-3 {
            self.set("physics.effective_charge", charge);
        }
    }

    /// If the species all have one sign, adds the one of the other sign whose Z²n/T is `response`, and says so.
    /// Adiabatic ions have the charge `ion_charge`, which sets how strongly they scatter electrons.
    pub fn adiabatic(&mut self, species: &[Particle], response: f64, ion_charge: f64) -> bool {
        let net: f64 = species.iter().map(|s| s.charge * s.density).sum();
        let needed = species.iter().all(|s| s.charge * net > 0.0);
        if needed {
            let (name, charge) = if net > 0.0 { ("electron", -1.0) } else { ("ion", ion_charge) };
            self.put(&format!("species.{name}.response"), "adiabatic");
            self.set(&format!("species.{name}.charge"), charge);
            self.set(&format!("species.{name}.temperature"), (charge * net).abs() / response);
        }
        needed
    }
}
