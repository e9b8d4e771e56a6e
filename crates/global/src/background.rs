//! The plasma of a global run, and the scales that its grids and steps follow.

use crate::torus::Torus;
use plasma::{Cubics, Envelope, Gyration, Polarisation, Profile, RadialSpecies, Species};
use run::records::Records;
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

/// A radial grid's points in the width of a formula's steep part, and in the shortest scale length of a table.
const POINTS_PER_WIDTH: f64 = 6.0;
const POINTS_PER_SCALE_LENGTH: f64 = 8.0;

#[derive(Clone, Debug)]
pub struct Plasma {
    /// The equilibrium and the profiles, of which the other fields are what a global solver uses most.
    pub background: Arc<plasma::Plasma>,
    pub torus: Torus,
    pub rho_star: f64,
    /// The main ion first, and the electrons too if all of them are kinetic.
    pub kinetic: Vec<RadialSpecies>,
    /// Electrons of which only the [trapped ones](crate::trapped) are.
    pub trapped: Option<RadialSpecies>,
    /// The main ion, which sets the scales.
    pub ion: Species,
    pub electron: Species,
    pub(crate) electron_temperature: Profile,
    /// Whether the passing electrons are.
    pub adiabatic: bool,
    pub beta: f64,
    pub nonlinear: bool,
    /// Absent in drift kinetics.
    pub gyration: Option<Gyration>,
    pub polarisation: Polarisation,
}

impl Plasma {
    /// The main ion's density and temperature.
    pub fn ions(&self, radius: f64) -> [f64; 2] {
        self.kinetic[0].profiles.named().map(|(_, profile)| profile.value(radius))
    }

    /// The species that have fluxes.
    pub fn transported(&self) -> impl Iterator<Item = &RadialSpecies> {
        self.kinetic.iter().chain(&self.trapped)
    }

    /// The transported species on a surface. Trapped electrons have the density of the ions' charge, as the passing ones do.
    pub fn local_species(&self, radius: f64) -> Vec<Species> {
        let mut all = self.background.composition(radius).kinetic;
        all.sort_by_key(|own| self.transported().position(|other| other.species.name == own.name));
        if let (ions, [electrons]) = all.split_at_mut(self.kinetic.len()) {
            let charge = |factor: fn(&Species) -> f64| {
                ions.iter().map(|own| own.charge * own.density * factor(own)).sum::<f64>()
            };
            let density = -charge(|_| 1.0) / electrons.charge;
            electrons.collision_frequency *= density / electrons.density;
            (electrons.density, electrons.density_gradient) =
                (density, charge(|own| own.density_gradient) / charge(|_| 1.0));
        }
        all
    }

    /// The plasma as the orbits and the grid of one kinetic species see it, which is as its only ion.
    pub fn alone(&self, species: usize) -> Self {
        let own = self.kinetic[species].clone();
        Self { ion: own.species.clone(), kinetic: vec![own], ..self.clone() }
    }

    /// Σ n m ρ*², which sets the polarisation.
    pub fn inertia(&self, radius: f64) -> f64 {
        self.weighted(radius, |own| own.mass) * self.rho_star.powi(2)
    }

    /// Z²n/T of the main ion and of the electrons, whose density follows the charge of all the ions.
    pub fn screening(&self, radius: f64) -> [f64; 2] {
        let ([density, temperature], charge) = (self.ions(radius), self.weighted(radius, |own| own.charge.max(0.0)));
        [
            self.ion.charge / temperature * self.ion.charge * density,
            -self.electron.charge / self.electron_temperature.value(radius) * charge,
        ]
    }

    /// T/|Z| of the electrons over that of the main ion.
    pub(crate) fn temperature_ratio(&self, radius: f64) -> f64 {
        self.electron_temperature.value(radius) * self.ion.charge / (-self.electron.charge * self.ions(radius)[1])
    }

    /// Those that enter the equations.
    fn profiles(&self) -> impl Iterator<Item = &Profile> {
        let kinetic = self.kinetic.iter().flat_map(|own| [&own.profiles.density, &own.profiles.temperature]);
        kinetic.chain([&self.electron_temperature])
    }

    /// Whether any profile is a table, such as a file's, and so may have features anywhere.
    pub fn is_tabulated(&self) -> bool {
        self.profiles().any(|profile| profile.envelope().is_none())
    }

    pub fn has_flat_background(&self) -> bool {
        self.profiles().any(|profile| matches!(profile.envelope(), Some(Envelope::FlatBackground(_))))
    }

    /// The surfaces whose plasma sets the scales: every one of a table, but only the reference surface of formulas,
    /// whose gradients peak there.
    pub(crate) fn radii_of_extremes(&self) -> impl Iterator<Item = f64> {
        let all = self.is_tabulated().then(|| Cubics::radii(self.torus.annulus.range));
        all.into_iter().flatten().chain([self.torus.annulus.radius])
    }

    /// The points in a unit of r that resolve the profiles.
    pub fn profile_resolution(&self) -> f64 {
        let of = |profile: &Profile| match profile.envelope() {
            Some(Envelope::Tanh(width)) => POINTS_PER_WIDTH / width,
            Some(_) => 0.0,
            None => {
                let gradients = self.radii_of_extremes().map(|radius| profile.gradient(radius).abs());
                POINTS_PER_SCALE_LENGTH * gradients.fold(0.0, f64::max)
            }
        };
        self.profiles().map(of).fold(0.0, f64::max)
    }

    /// The main ion's least √(T/m) that a velocity grid must resolve.
    pub fn slowest_thermal_speed(&self) -> f64 {
        let coldest = self.radii_of_extremes().map(|radius| self.ions(radius)[1]).fold(f64::INFINITY, f64::min);
        (coldest / self.ion.mass).sqrt()
    }

    /// The thermal gyroradius on the reference surface, in L_ref.
    pub fn gyroradius(&self) -> f64 {
        self.rho_star * self.ion.gyroradius()
    }

    /// Whether a species is averaged over its gyro-rings. Electrons never are.
    pub fn gyrates(&self, species: &Species) -> bool {
        self.gyration.is_some() && species.charge > 0.0
    }

    pub fn widest_gyroradius(&self) -> f64 {
        self.rho_star * self.kinetic.iter().map(|own| own.species.gyroradius()).fold(0.0, f64::max)
    }

    /// The sum over the kinetic species of their density times something.
    pub fn weighted(&self, radius: f64, factor: impl Fn(&Species) -> f64) -> f64 {
        self.kinetic.iter().map(|own| own.profiles.density.value(radius) * factor(&own.species)).sum()
    }

    /// At B_ref.
    pub fn alfven_speed(&self, radius: f64) -> f64 {
        (0.5 * self.beta * self.weighted(radius, |species| species.mass)).sqrt().recip()
    }

    /// Whether it has Alfvén waves, and no gradient to drive anything.
    pub fn rings(&self) -> bool {
        let flat = |own: Species| own.density_gradient.abs() + own.temperature_gradient.abs() < 1e-9;
        self.beta > 0.0 && self.radii_of_extremes().all(|radius| self.kinetic.iter().all(|own| flat(own.at(radius))))
    }

    /// The key and the name of the first thing in it that only the spline mesh has.
    pub fn needs_splines(&self) -> Option<(&'static str, &'static str)> {
        let species = if self.background.references.is_some() {
            "more than one kinetic ion and adiabatic electrons (`profiles.omit` leaves out a file's other ions, and \
             `species.electron.response` can be \"adiabatic\")"
        } else {
            "more than one kinetic ion and adiabatic electrons"
        };
        let needs = [
            (
                "geometry.kind",
                "an equilibrium file, a Miller shape or a stellarator",
                self.torus.annulus.shape.is_some(),
            ),
            ("species", species, self.kinetic.len() > 1),
            ("geometry.radial_range", "the magnetic axis", self.torus.annulus.has_axis()),
        ];
        needs.into_iter().find(|need| need.2).map(|(key, what, _)| (key, what))
    }

    /// R₀/v_t.
    pub fn time_unit(&self) -> f64 {
        self.torus.annulus.major_radius / self.ion.thermal_speed()
    }

    /// The time on which the defaults of turbulence are set. It is R₀/v_t in a plasma like Cyclone, and shorter in proportion
    /// where R₀ over the temperature's scale length is more than 7, as in any stellarator.
    pub fn eddy_time(&self) -> f64 {
        let drive = self.ion.temperature_gradient.abs() * self.torus.annulus.major_radius;
        self.time_unit() / if self.torus.is_pinch() { 1.0 } else { (drive / 7.0).max(1.0) }
    }

    /// A buffer's rate over that at the wall, if it fills this part of the radial range.
    pub fn buffer(&self, part: f64, radius: f64) -> f64 {
        let depth = self.torus.annulus.depth(radius) / (part * self.torus.annulus.width());
        if depth < 1.0 { (FRAC_PI_2 * depth).cos().powi(2) } else { 0.0 }
    }

    /// On one surface, the greater of the geodesic acoustic mode's and that of drift waves with ky ρ up to `shortest`.
    pub fn frequency(&self, radius: f64, shortest: f64) -> f64 {
        let (speed, ratio) = ((self.ions(radius)[1] / self.ion.mass).sqrt(), self.temperature_ratio(radius));
        let sound = ((3.5 + 2.0 * ratio) * (1.0 + 0.5 / self.torus.transform(radius).powi(-2))).sqrt()
            / self.torus.annulus.major_radius;
        let [density, temperature] =
            self.kinetic[0].profiles.named().map(|(_, profile)| profile.gradient(radius).abs());
        // Polarisation and the gyro-average slow the short waves.
        let drift =
            shortest.min(0.5) * (ratio * density / (1.0 + ratio * shortest.min(0.5).powi(2))).max(0.5 * temperature);
        // Trapped electrons have no polarisation to slow their waves.
        let trapped = self.trapped.as_ref().map_or(0.0, |own| {
            let [density, temperature] = own.profiles.named().map(|(_, profile)| profile.gradient(radius).abs());
            shortest * ratio * (0.5 * density).max(0.3 * temperature)
        });
        speed * sound.max(drift).max(trapped)
    }

    /// The largest value of a smooth function of the profiles, across the radial range.
    pub fn largest(&self, value: impl Fn(f64) -> f64) -> f64 {
        let annulus = &self.torus.annulus;
        let even = (0..=16).map(|n| annulus.range[0] + annulus.width() * f64::from(n) / 16.0);
        even.chain(self.radii_of_extremes().filter(|_| self.is_tabulated())).map(value).fold(0.0, f64::max)
    }

    pub fn fastest_frequency(&self, shortest: f64) -> f64 {
        self.largest(|radius| self.frequency(radius, shortest))
    }

    /// ky of the toroidal mode n = 1 on the reference surface.
    pub fn unit_wavenumber(&self) -> f64 {
        self.rho_star / self.torus.flux_gradient(self.torus.annulus.radius)
    }

    /// Adds the coordinates `species` and `radius`, and the profiles against them. Returns the axis of r.
    pub(crate) fn record_background(&self, records: &mut Records, radii: Vec<f64>) -> (&'static str, usize) {
        records.add_labels(
            "species",
            "species",
            "kinetic species",
            self.transported().map(|own| own.species.name.clone()),
        );
        let at_radii = |own: usize| radii.iter().map(move |&radius| self.local_species(radius).swap_remove(own));
        let kinetic: Vec<Species> = (0..self.transported().count()).flat_map(at_radii).collect();
        let adiabatic: Vec<Species> = radii.iter().filter_map(|&r| self.background.composition(r).adiabatic).collect();
        let axes =
            [("species", self.transported().count()), records.coordinate("radius", "L_ref", "minor radius r", radii)];
        type Quantity = (&'static str, &'static str, &'static str, fn(&Species) -> f64);
        let quantities: [Quantity; 4] = [
            ("density", "n_ref", "density", |own| own.density),
            ("temperature", "T_ref", "temperature", |own| own.temperature),
            ("density_gradient", "1/L_ref", "-d ln n/dr", |own| own.density_gradient),
            ("temperature_gradient", "1/L_ref", "-d ln T/dr", |own| own.temperature_gradient),
        ];
        for (name, units, meaning, value) in quantities {
            let long_name = format!("{meaning} of the background");
            records.add(&format!("background_{name}"), &axes, units, &long_name, kinetic.iter().map(value));
            if !adiabatic.is_empty() {
                let long_name = format!("{meaning} of the adiabatic electrons");
                records.add(&format!("adiabatic_{name}"), &axes[1..], units, &long_name, adiabatic.iter().map(value));
            }
        }
        axes[1]
    }
}
