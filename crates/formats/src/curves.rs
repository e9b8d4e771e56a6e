//! What every file of profiles holds.

use crate::FormatError;

pub const MAX_POINTS: usize = 100_000;
pub const MAX_IONS: usize = 63;

/// What a file's points are placed by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label {
    /// ψ_N.
    PoloidalFlux,
    RhoToroidal,
    /// r/a.
    Radius,
}

impl Label {
    pub fn symbol(self) -> &'static str {
        ["ψ_N", "ρ_tor", "r/a"][self as usize]
    }
}

/// A function of the file's [`Label`], which rises through at least four points. A value that the writer
/// lacked is NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    pub flux: Vec<f64>,
    pub values: Vec<f64>,
}

impl Curve {
    pub(crate) fn new(line: usize, flux: Vec<f64>, values: Vec<f64>) -> Result<Self, FormatError> {
        if flux.len() < 4 || !flux.is_sorted_by(|a, b| a < b) {
            return Err(FormatError::at(line, "this block's radial grid must rise through at least four points"));
        }
        Ok(Self { flux, values })
    }

    /// The longest stretch with no value missing that holds `flux`, if that has four points.
    pub fn around(&self, flux: f64) -> Option<Self> {
        let points: Vec<(f64, f64)> = self.flux.iter().copied().zip(self.values.iter().copied()).collect();
        let holds = |stretch: &&[(f64, f64)]| {
            stretch.len() >= 4 && (stretch[0].0..=stretch[stretch.len() - 1].0).contains(&flux)
        };
        let (flux, values) = points.split(|point| !point.1.is_finite()).find(holds)?.iter().copied().unzip();
        Some(Self { flux, values })
    }

    /// Writers fill what was not measured with zeros or NaN.
    pub(crate) fn is_blank(&self) -> bool {
        self.values.iter().all(|&value| value == 0.0 || value.is_nan())
    }

    pub(crate) fn times(&self, factor: f64) -> Self {
        Self { flux: self.flux.clone(), values: self.values.iter().map(|value| factor * value).collect() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Heat {
    /// In keV.
    Temperature(Curve),
    /// In Pa.
    Pressure(Curve),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ion {
    /// The charge, and the mass in half deuterons, if the file gives them.
    pub charge_and_mass: Option<[f64; 2]>,
    pub fast: bool,
    /// In m⁻³. An impurity that has none makes up the missing charge.
    pub density: Option<Curve>,
    pub heat: Heat,
}

/// What an input.gacode knows of its equilibrium.
#[derive(Clone, Debug, PartialEq)]
pub struct Shot {
    /// A surface's half-width, in m.
    pub radius: Curve,
    pub rho_toroidal: Option<Curve>,
    pub safety_factor: Option<Curve>,
    /// In A.
    pub current: Option<f64>,
    /// R B_φ in the vacuum, in T m.
    pub toroidal_field: Option<f64>,
    pub sources: Option<Sources>,
}

/// What is put within a surface, in MW. A pair is for the electrons and for the ions.
#[derive(Clone, Debug, PartialEq)]
pub struct Sources {
    /// All of the others, and the exchange by collisions.
    pub net: [Curve; 2],
    /// From outside, and by α particles.
    pub supplied: [Curve; 2],
    pub fused: [Curve; 2],
    pub radiated: Curve,
    /// Electrons in a second.
    pub particles: Curve,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Profiles {
    pub label: Label,
    /// The electrons', in m⁻³ and keV.
    pub density: Curve,
    pub temperature: Curve,
    /// Their mass in half deuterons, if the file gives it.
    pub electron_mass: Option<f64>,
    /// In the file's order, which in a pFile starts with the main ion.
    pub ions: Vec<Ion>,
    /// Z_eff, if that is all that the file says of an impurity.
    pub effective_charge: Option<Curve>,
    /// The block that gives the rotation, and that in rad/s along the plasma current. A fault in it is left to the runs that
    /// use it.
    pub rotation: Option<(String, Result<Curve, FormatError>)>,
    pub shot: Option<Shot>,
    /// The blocks that none of these holds.
    pub unused: Vec<String>,
    /// What had to be inferred.
    pub notes: Vec<String>,
}

impl Profiles {
    /// Against ψ_N, with nothing but the species.
    pub(crate) fn new(density: Curve, temperature: Curve, ions: Vec<Ion>) -> Self {
        Self {
            label: Label::PoloidalFlux,
            density,
            temperature,
            electron_mass: None,
            ions,
            effective_charge: None,
            rotation: None,
            shot: None,
            unused: Vec::new(),
            notes: Vec::new(),
        }
    }
}
