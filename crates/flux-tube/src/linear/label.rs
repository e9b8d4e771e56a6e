//! What kind of mode it is, from its shape and its fluxes. docs/linear-modes.md gives the rules, which follow the
//! fingerprints of Kotschenreuther et al., Nucl. Fusion 59, 096001 (2019).

use crate::setup::Common;
use crate::terms;
use indexmap::IndexMap;
use numerics::Complex;
use plasma::{Metric, Species};
use run::summary::{Fluxes, Label, Mode, Parity};
use serde::{Deserialize, Serialize};

/// ky ρ_e from which a mode is of the electrons' scale.
const ELECTRON_SCALE: f64 = 0.05;

/// Integrals along the tube of one mode's fields.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Shape {
    /// The part of |φ|² that is even about the mode's middle.
    even: f64,
    /// |∫ A∥ dl|/∫ |A∥| dl.
    tearing: Option<f64>,
    /// Of |∇∥φ|², |A∥|² and ∇∥φ* A∥, each weighted by |φ|².
    products: [Complex; 3],
}

impl Shape {
    /// From θ and the metric along the tube, and the fields there.
    pub fn new(points: &[(f64, &Metric)], fields: &[Vec<Complex>]) -> Self {
        let (potential, count) = (&fields[0], points.len());
        let power = |n: usize| potential[n].norm_sqr();
        let total = (0..count).map(power).sum::<f64>().max(f64::MIN_POSITIVE);
        let twice_middle = (2.0 * (0..count).map(|n| n as f64 * power(n)).sum::<f64>() / total).round() as usize;
        let mirrored = |n: usize| Some((potential[n].conj() * potential.get(twice_middle.checked_sub(n)?)?).re);
        let even = 0.5 + 0.5 * (0..count).filter_map(mirrored).sum::<f64>() / total;
        let Some(vector) = fields.get(1) else { return Self { even, ..Self::default() } };
        let (mut flux, mut size, mut products) = (Complex::ZERO, 0.0, [Complex::ZERO; 3]);
        for n in 1..count {
            let length = (points[n].0 - points[n - 1].0)
                * 0.5
                * [n - 1, n].map(|n| points[n].1.parallel_gradient.recip()).iter().sum::<f64>();
            let (slope, mean) = ((potential[n] - potential[n - 1]) / length, 0.5 * (vector[n] + vector[n - 1]));
            (flux, size) = (flux + length * mean, size + length * mean.norm());
            let terms = [slope.norm_sqr().into(), mean.norm_sqr().into(), slope.conj() * mean];
            products.iter_mut().zip(terms).for_each(|(sum, term)| *sum += length * (power(n) + power(n - 1)) * term);
        }
        Self { even, tearing: Some(flux.norm() / size.max(f64::MIN_POSITIVE)), products }
    }

    /// |E∥|/|∇∥φ|, which induction makes small in a mode like those of ideal MHD.
    fn parallel_field(&self, rate: Complex) -> f64 {
        let [slope, vector, cross] = self.products;
        ((slope.re + rate.norm_sqr() * vector.re + 2.0 * (rate * cross).re).max(0.0) / slope.re.max(f64::MIN_POSITIVE))
            .sqrt()
    }
}

/// Gives a growing mode its label, and its parity and the evidence if it has a shape.
pub fn name(common: &Common, mode: &mut Mode, shape: Option<&Shape>) {
    let (Some(growth_rate), Some(frequency)) = (mode.growth_rate.filter(|&rate| rate > 0.0), mode.frequency) else {
        return;
    };
    mode.label = Some(Label::Unknown);
    let Some(shape) = shape.filter(|_| !mode.weights.is_empty()) else { return };
    let all = || common.plasma.kinetic.iter().zip(mode.weights.values());
    let sum = |electrons: bool, term: &dyn Fn(&Species, &Fluxes<f64>) -> f64| {
        all().filter(|(own, _)| (own.charge < 0.0) == electrons).map(|(own, fluxes)| term(own, fluxes)).sum::<f64>()
    };
    let both = |term: &dyn Fn(&Species, &Fluxes<f64>) -> f64| sum(false, term) + sum(true, term);
    let [ions, electrons] = [false, true].map(|electrons| sum(electrons, &|_, fluxes| fluxes.total.heat));
    let heat = (ions.abs() + electrons.abs()).max(f64::MIN_POSITIVE);
    let conducted = |own: &Species, fluxes: &Fluxes<f64>| {
        own.temperature_gradient * (fluxes.total.heat - 1.5 * own.temperature * fluxes.total.particle)
    };
    let drives = [
        sum(false, &conducted),
        sum(true, &conducted),
        both(&|own, fluxes| own.density_gradient * own.temperature * fluxes.total.particle),
        common.physics.rotation_gradient * both(&|_, fluxes| fluxes.total.toroidal_momentum.unwrap_or(0.0)),
    ];
    let whole = drives.iter().map(|drive| drive.abs()).sum::<f64>().max(f64::MIN_POSITIVE);
    let (drives, largest) = (drives.map(|drive| drive / whole), drives.into_iter().fold(0.0, f64::max) / whole);
    let flutter = sum(true, &|_, fluxes| fluxes.by_field.get(crate::FIELDS[1]).map_or(0.0, |own| own.heat)) / heat;
    let parallel_field = shape.tearing.map(|_| shape.parallel_field(Complex::new(growth_rate, -frequency)));
    let parity = match shape.even {
        0.8.. => Parity::Ballooning,
        ..0.2 => Parity::Tearing,
        _ => Parity::Mixed,
    };
    let is_short = |own: &Species| {
        own.charge < 0.0 && (mode.ky * own.gyroradius() >= ELECTRON_SCALE || common.plasma.adiabatic.is_some())
    };
    let is_short = common.plasma.kinetic.iter().any(is_short);
    let leads = |drive: usize| drives[drive] == largest && largest > 0.0;
    let is_driven = common.plasma.kinetic.iter().any(|own| terms::drive_strength(own, &common.midplane) > 0.0);
    let label = if !is_driven || leads(3) {
        Label::Unknown
    } else if flutter > 0.5 && frequency < 0.0 {
        Label::Microtearing
    } else if parallel_field.is_some_and(|ratio| ratio < 0.5) && parity != Parity::Tearing && frequency > -growth_rate {
        Label::KineticBallooning
    } else if leads(0) && (frequency > 0.0 || drives[0] > 0.7) {
        Label::IonTemperatureGradient
    } else if leads(1) && is_short {
        Label::ElectronTemperatureGradient
    } else if (leads(1) || leads(2)) && common.trapping && (frequency < 0.0 || leads(2)) {
        Label::TrappedElectron
    } else {
        Label::Unknown
    };
    let kinetic = common.plasma.adiabatic.is_none();
    let evidence = [
        ("even_part", Some(shape.even)),
        ("tearing", shape.tearing),
        ("parallel_electric_field", parallel_field),
        ("electron_heat", kinetic.then_some(electrons / heat)),
        ("flutter_heat", shape.tearing.map(|_| flutter)),
        (
            "electron_particles",
            kinetic.then(|| sum(true, &|own, fluxes| own.temperature * fluxes.total.particle) / heat),
        ),
        ("ion_temperature_drive", Some(drives[0])),
        ("electron_temperature_drive", Some(drives[1])),
        ("density_drive", Some(drives[2])),
        ("rotation_drive", common.physics.rotates().then_some(drives[3])),
    ];
    let evidence: IndexMap<_, _> =
        evidence.into_iter().filter_map(|(name, value)| Some((name.into(), value? + 0.0))).collect();
    (mode.label, mode.parity, mode.evidence) = (Some(label), Some(parity), evidence);
}
