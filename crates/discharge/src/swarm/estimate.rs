//! A swarm's state if its electrons were Maxwellian. It tells how long a run will take, and whether the field is weak.

use gas::constants::{CHARGE, ELECTRON_MASS};
use gas::{Collider, Rates};

#[derive(Clone, Copy)]
pub struct Estimate {
    /// kT.
    pub temperature: f64,
    pub drift: f64,
    /// Means over the electrons, but for `recoil` and `warming`, which are weighted by their energy.
    pub rates: Rates,
    /// The mean frequency of trial collisions.
    pub trials: f64,
}

impl Estimate {
    /// The drift is (eE/m) ⟨m v²/(3 kT ν_m)⟩.
    fn at(collider: &Collider, field: f64, temperature: f64) -> Self {
        const SPACING: f64 = 0.05;
        let mut own = Self { temperature, drift: 0.0, rates: Rates::default(), trials: 0.0 };
        for speed in (0..80).map(|point| SPACING * (f64::from(point) + 0.5)) {
            let (energy, square) = (speed * speed, 2.0 * temperature / ELECTRON_MASS * speed * speed);
            let share = 2.0 * std::f64::consts::FRAC_2_SQRT_PI * energy * (-energy).exp() * SPACING;
            let (rates, weighted) = (collider.rates(square), share * energy / 1.5);
            own.drift += weighted * CHARGE * field / (ELECTRON_MASS * collider.momentum_transfer(square));
            own.trials += share * collider.ceiling(1.2 * square);
            own.rates.collisions += share * rates.collisions;
            own.rates.turnover += share * rates.turnover;
            own.rates.inelastic_loss += share * rates.inelastic_loss;
            own.rates.recoil += weighted * rates.recoil;
            own.rates.warming += weighted * rates.warming;
        }
        own
    }

    /// The power that each electron gives the gas.
    fn loss(&self) -> f64 {
        1.5 * self.temperature * self.rates.recoil + self.rates.inelastic_loss
    }

    /// Finds by bisection the temperature, from 10⁻⁴ to 10³ eV, at which the field and the gas make up for that loss.
    pub fn new(collider: &Collider, field: f64) -> Self {
        let mut range = [1e-4 * CHARGE, 1e3 * CHARGE];
        for _ in 0..12 {
            let own = Self::at(collider, field, (range[0] * range[1]).sqrt());
            range[usize::from(own.loss() > CHARGE * field * own.drift + own.rates.warming)] = own.temperature;
        }
        Self::at(collider, field, range[1])
    }

    /// The time in which an electron's energy is replaced.
    pub fn relaxation_time(&self) -> f64 {
        1.5 * self.temperature / self.loss()
    }

    /// ⟨v_x²⟩ over the square of the drift.
    pub fn thermal_ratio(&self) -> f64 {
        self.temperature / (ELECTRON_MASS * self.drift * self.drift)
    }
}
