//! The plasma of a global run, from its case tables.

use crate::torus::Torus;
use case::Problem;
use plasma::profiles::ProfilesTable;
use plasma::radial::Profiles;
use plasma::{GeometryTable, Gyration, Machine, ModesTable, PhysicsTable, Polarisation, Species, SpeciesTables};
use run::{Precision, TimeTable};

/// The parts of a case that every global solver reads. Resolving fills in their defaults.
pub struct Tables<'a> {
    pub machine: Option<&'a Machine>,
    pub geometry: &'a mut GeometryTable,
    pub profiles: Option<&'a mut ProfilesTable>,
    pub species: &'a mut SpeciesTables,
    pub physics: &'a mut PhysicsTable,
    pub modes: Option<&'a mut ModesTable>,
    pub time: &'a mut TimeTable,
    pub precision: &'a mut Option<Precision>,
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub struct Kinetic {
    pub species: Species,
    pub profiles: Profiles,
}

#[derive(Clone, Debug)]
pub struct Plasma {
    pub torus: Torus,
    pub rho_star: f64,
    /// The main ion first, and the electrons too unless they are adiabatic.
    pub kinetic: Vec<Kinetic>,
    /// The main ion, which sets the scales.
    pub ion: Species,
    pub ion_profiles: Profiles,
    pub electron: Species,
    pub electron_profiles: Profiles,
    pub adiabatic: bool,
    pub beta: f64,
    pub nonlinear: bool,
    /// Absent in drift kinetics.
    pub gyration: Option<Gyration>,
    pub polarisation: Polarisation,
}

impl Plasma {
    /// The ions' density and temperature.
    pub fn ions(&self, radius: f64) -> [f64; 2] {
        let offset = radius - self.torus.annulus.radius;
        [self.ion_profiles.density.at(offset), self.ion_profiles.temperature.at(offset)]
    }

    /// Z²n/T of the ions and of the electrons, whose density follows the ions'.
    pub fn screening(&self, radius: f64) -> [f64; 2] {
        let [density, temperature] = self.ions(radius);
        let electrons = self.electron_profiles.temperature.at(radius - self.torus.annulus.radius);
        [self.ion.charge / temperature, -self.electron.charge / electrons].map(|part| part * self.ion.charge * density)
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
        let offset = radius - self.torus.annulus.radius;
        self.kinetic.iter().map(|own| own.profiles.density.at(offset) * factor(&own.species)).sum()
    }

    /// At B_ref.
    pub fn alfven_speed(&self, radius: f64) -> f64 {
        (0.5 * self.beta * self.weighted(radius, |species| species.mass)).sqrt().recip()
    }

    /// Whether it has Alfvén waves, and no gradient to drive anything.
    pub fn rings(&self) -> bool {
        let flat = |own: &Kinetic| own.species.density_gradient == 0.0 && own.species.temperature_gradient == 0.0;
        self.beta > 0.0 && self.kinetic.iter().all(flat)
    }

    /// The key and the name of the first thing in it that only the spline mesh has.
    pub fn needs_splines(&self) -> Option<(&'static str, &'static str)> {
        let needs = [
            ("geometry.kind", "an equilibrium file or a stellarator", self.torus.annulus.shape.is_some()),
            ("geometry.radial_range", "the magnetic axis", self.torus.annulus.range[0] == 0.0),
            ("species", "more than one kinetic ion and adiabatic electrons", self.kinetic.len() > 1),
        ];
        needs.into_iter().find(|need| need.2).map(|(key, what, _)| (key, what))
    }

    /// The equations mean nothing once eφ is as large as the temperature.
    pub fn overwhelmed_by(&self, field: &crate::Field) -> bool {
        field.energy - field.zonal_energy > self.ion.density * self.ion.temperature.max(self.electron.temperature)
    }

    /// R₀/v_t.
    pub fn time_unit(&self) -> f64 {
        self.torus.annulus.major_radius / self.ion.thermal_speed()
    }

    /// Of the geodesic acoustic mode, and of drift waves with ky ρ up to `shortest`.
    pub fn fastest_frequency(&self, shortest: f64) -> f64 {
        let (annulus, ion) = (&self.torus.annulus, &self.ion);
        let at = |radius: f64| {
            let ([ions, electrons], offset) = (self.screening(radius), radius - annulus.radius);
            let (speed, ratio) = ((self.ions(radius)[1] / ion.mass).sqrt(), ions / electrons);
            let sound = ((3.5 + 2.0 * ratio) * (1.0 + 0.5 / self.torus.transform(radius).powi(-2))).sqrt()
                / annulus.major_radius;
            let [density, temperature] =
                [self.ion_profiles.density, self.ion_profiles.temperature].map(|profile| profile.drive(offset).abs());
            // Polarisation and the gyro-average slow the short waves.
            let drift = shortest.min(0.5)
                * (ratio * density / (1.0 + ratio * shortest.min(0.5).powi(2))).max(0.5 * temperature);
            speed * sound.max(drift)
        };
        (0..=16).map(|n| at(annulus.range[0] + annulus.width() * f64::from(n) / 16.0)).fold(0.0, f64::max)
    }

    /// ky of the toroidal mode n = 1 on the reference surface.
    pub fn unit_wavenumber(&self) -> f64 {
        self.rho_star / self.torus.flux_gradient(self.torus.annulus.radius)
    }
}

impl Tables<'_> {
    /// The same with another `[time]`.
    pub fn with_time<'a>(&'a mut self, time: &'a mut TimeTable) -> Tables<'a> {
        Tables {
            machine: self.machine,
            geometry: self.geometry,
            profiles: self.profiles.as_deref_mut(),
            species: self.species,
            physics: self.physics,
            modes: self.modes.as_deref_mut(),
            time,
            precision: self.precision,
            seed: self.seed,
        }
    }

    pub fn plasma(&mut self) -> Result<Plasma, Problem> {
        let (physics, composition) = self.physics.resolve(self.species)?;
        let annulus = self.geometry.resolve_annulus(self.machine)?;
        let (ion, all) = (composition.main_species(), composition.adiabatic.iter().chain(&composition.kinetic));
        let Some(electron) = all
            .clone()
            .find(|species| species.charge < 0.0)
            .filter(|_| ion.charge > 0.0 && composition.adiabatic.as_ref().is_none_or(|species| species.charge < 0.0))
        else {
            return Err(Problem::new("species", "a global run has kinetic ions", "remove the ions' `response`"));
        };
        let (gyration, polarisation) = self.physics.resolve_gyration();
        let lacking = [
            ("physics.flow_shear", "flow shear", physics.flow_shear != 0.0),
            ("physics.debye_length", "Debye length", physics.debye_length != 0.0),
            ("physics.parallel_magnetic_field", "δB∥", physics.compressible),
        ];
        if let Some((key, what, _)) = lacking.into_iter().find(|(_, _, asked)| *asked) {
            return Err(Problem::new(key, format!("a global run has no {what}"), format!("remove `{key}`")));
        }
        let drive_width =
            self.profiles.as_mut().map(|table| table.resolve_drive(annulus.width())).transpose()?.flatten();
        let kinetic = |species: &Species| {
            Ok(Kinetic { species: species.clone(), profiles: self.species.profiles(species, drive_width)? })
        };
        let others = composition.kinetic.iter().filter(|species| species.name != ion.name);
        let plasma = Plasma {
            kinetic: [ion].into_iter().chain(others).map(kinetic).collect::<Result<_, Problem>>()?,
            adiabatic: composition.adiabatic.is_some(),
            beta: physics.beta,
            rho_star: case::require(
                "physics.rho_star",
                self.physics.rho_star,
                "ρ_ref/L_ref, which sets a global run's size",
            )?,
            torus: Torus::new(annulus),
            ion_profiles: self.species.profiles(ion, drive_width)?,
            electron_profiles: self.species.profiles(electron, drive_width)?,
            ion: ion.clone(),
            electron: electron.clone(),
            nonlinear: physics.nonlinear,
            gyration,
            polarisation,
        };
        check(&plasma).map(|()| plasma)
    }
}

fn check(plasma: &Plasma) -> Result<(), Problem> {
    let annulus = &plasma.torus.annulus;
    let size = annulus.width().min(annulus.radius) / plasma.gyroradius();
    if size < 5.0 || annulus.range[1] > 1e5 * plasma.gyroradius() {
        let cause = format!(
            "the plasma is {size:.3e} gyroradii across: gyrokinetics needs at least 5, and its outer radius may be 100000"
        );
        return Err(Problem::new("physics.rho_star", cause, "change `physics.rho_star` or `geometry.radial_range`"));
    }
    let both = plasma.kinetic.iter().flat_map(|Kinetic { species, profiles }| {
        [(&species.name, "density", profiles.density), (&species.name, "temperature", profiles.temperature)]
    });
    for (species, name, profile) in
        both.chain([(&plasma.electron.name, "temperature", plasma.electron_profiles.temperature)])
    {
        let [inner, outer] = annulus.range.map(|radius| profile.at(radius - annulus.radius));
        if !(1e-3..=1e3).contains(&(inner / outer)) {
            let (key, cause) = (
                format!("species.{species}.{name}"),
                format!("the {name} of `{species}` changes more than 1000 times across the radial range"),
            );
            return Err(Problem::new(
                format!("{key}_gradient"),
                cause,
                format!("set `{key}_width`, or narrow `geometry.radial_range`"),
            ));
        }
    }
    Ok(())
}
