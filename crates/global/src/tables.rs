//! From a case's tables to the plasma of a global run.

use crate::Plasma;
use crate::torus::Torus;
use case::{Refusal, require};
use plasma::profiles::ProfilesTable;
use plasma::radial::Surfaces;
use plasma::{GeometryTable, Machine, ModesTable, PhysicsTable, RadialSpecies, SpeciesTables};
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

    /// Refuses a background flow, which this kind of run does not have.
    pub fn forbid_flow(&self, kind: &str) -> Result<(), Refusal> {
        let physics = &self.physics;
        let keys = [
            ("physics.rotation", physics.rotation),
            ("physics.rotation_gradient", physics.rotation_gradient),
            ("physics.flow_shear", physics.flow_shear),
            ("physics.radial_electric_field", physics.radial_electric_field),
        ];
        let given = keys.into_iter().find(|(_, value)| value.is_some_and(|own| own != 0.0));
        given.map_or(Ok(()), |(key, _)| {
            Err(Refusal::new(
                key,
                format!("{kind} has no rotation, flow shear or radial field"),
                format!("remove `{key}`"),
            ))
        })
    }

    /// Unless the case gives its range, the plasma reaches the magnetic axis if it can, and if its mesh `has_axis`.
    pub fn plasma(&mut self, has_axis: impl Fn(&Plasma) -> bool) -> Result<Plasma, Refusal> {
        let given = self.geometry.radial_range.is_some();
        let annulus = self.within_range()?;
        if given || !has_axis(&annulus) {
            return Ok(annulus);
        }
        let range = annulus.torus.annulus.range;
        self.geometry.radial_range = Some([0.0, range[1]]);
        Ok(self.within_range().inspect_err(|_| self.geometry.radial_range = Some(range)).unwrap_or(annulus))
    }

    fn within_range(&mut self) -> Result<Plasma, Refusal> {
        let annulus = self.geometry.resolve_annulus(self.machine)?;
        let Self { machine, geometry, species, physics, .. } = self;
        let tables = plasma::Tables { machine: *machine, geometry, species, physics };
        let background = plasma::Plasma::across(tables, self.profiles.as_deref_mut(), annulus.range)?;
        let main = background.composition(annulus.radius).main_species().name.clone();
        let mut kinetic = background.kinetic.clone();
        kinetic.sort_by_key(|own| own.species.name != main);
        let is_electron = |own: &&RadialSpecies| own.species.charge < 0.0;
        let electron = match &background.adiabatic {
            Some(adiabatic) => Some(adiabatic).filter(is_electron),
            None => kinetic.iter().find(is_electron),
        };
        let Some(electron) = electron.filter(|_| kinetic[0].species.charge > 0.0).cloned() else {
            return Err(Refusal::new("species", "a global run has kinetic ions", "remove the ions' `response`"));
        };
        let trapped = kinetic.iter().position(|own| own.species.trapped).map(|place| kinetic.remove(place));
        if trapped.is_some()
            && (matches!(annulus.surfaces, Surfaces::Pinch(_))
                || annulus.shape.as_ref().is_some_and(|own| !own.axisymmetric()))
        {
            let key = format!("species.{}.response", electron.species.name);
            return Err(Refusal::new(
                key,
                "a global run has `trapped` electrons only in a tokamak",
                "make them adiabatic",
            ));
        }
        let (physics, (gyration, polarisation)) = (background.physics, self.physics.resolve_gyration());
        let lacking = [
            ("physics.effective_charge", "scattering of electrons", self.physics.effective_charge.is_some()),
            ("physics.debye_length", "Debye length", physics.debye_length != 0.0),
            ("physics.parallel_magnetic_field", "δB∥", physics.compressible),
        ];
        if let Some((key, what, _)) = lacking.into_iter().find(|(_, _, asked)| *asked) {
            return Err(Refusal::new(key, format!("a global run has no {what}"), format!("remove `{key}`")));
        }
        let plasma = Plasma {
            torus: Torus::new(annulus),
            rho_star: require(
                "physics.rho_star",
                self.physics.rho_star,
                "ρ_ref/L_ref, which sets a global run's size",
            )?,
            ion: kinetic[0].species.clone(),
            kinetic,
            electron: electron.species,
            electron_temperature: electron.profiles.temperature,
            adiabatic: background.adiabatic.is_some() || trapped.is_some(),
            trapped,
            beta: physics.beta,
            nonlinear: physics.nonlinear,
            gyration,
            polarisation,
            background: background.into(),
        };
        check_size(&plasma).map(|()| plasma)
    }
}

fn check_size(plasma: &Plasma) -> Result<(), Refusal> {
    let annulus = &plasma.torus.annulus;
    let size = annulus.width().min(annulus.radius) / plasma.gyroradius();
    if size < 5.0 || annulus.range[1] > 1e5 * plasma.gyroradius() {
        let cause = format!(
            "the plasma is {size:.3e} gyroradii across: gyrokinetics needs at least 5, and its outer radius may be 100000"
        );
        return Err(Refusal::new("physics.rho_star", cause, "change `physics.rho_star` or `geometry.radial_range`"));
    }
    Ok(())
}
