//! The gases of a discharge, each with its cross sections.

use crate::cross_section::{Angles, CrossSection};
use crate::{built_in, tabulated};

#[derive(Clone)]
pub struct Gas {
    pub name: String,
    pub density: f64,
    pub mass: f64,
    /// As a volume.
    pub polarisability: Option<f64>,
    pub electrons: Vec<CrossSection>,
    /// By the ion's name, such as `Ar+`.
    pub ions: Vec<tabulated::OfIon>,
}

impl Gas {
    /// How electrons of this energy scatter, if not isotropically.
    pub fn angles(&self) -> fn(f64) -> Angles {
        fn helium(energy: f64) -> Angles {
            let angles = built_in::helium_angles(energy);
            Angles { forward_weight: angles.forward_weight.max(0.0), ..angles }
        }
        if self.name == "He" { helium } else { Angles::of_atom }
    }
}

#[derive(Clone)]
pub struct Mixture {
    pub gases: Vec<Gas>,
    /// kT, in J.
    pub temperature: f64,
    /// Of every file that was read.
    pub checksum: u32,
}

impl Mixture {
    pub fn density(&self) -> f64 {
        self.gases.iter().map(|gas| gas.density).sum()
    }
}
