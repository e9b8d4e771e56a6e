//! An equilibrium with radial profiles, and the local plasma on each of its surfaces.

use crate::equilibrium::EquilibriumFile;
use crate::measured_profiles::MeasuredProfiles;
use crate::profiles::ProfilesTable;
use crate::species::net_charge;
use crate::{
    Composition, Cubics, Envelope, FieldLine, Formula, GeometryTable, Machine, Physics, PhysicsTable, Profile,
    Profiles, RadialSpecies, References, Species, SpeciesTables, coulomb_logarithm,
};
use case::Refusal;
use std::fmt;
use std::sync::Arc;

/// The most that a profile may vary across a range. Beyond it, one velocity grid or one set of markers cannot serve.
const LARGEST_RATIO: f64 = 1e3;

/// The parts of a case that describe its plasma. Resolving fills in their defaults.
pub struct Tables<'a> {
    pub geometry: &'a mut GeometryTable,
    pub species: &'a mut SpeciesTables,
    pub physics: &'a mut PhysicsTable,
    /// What [`Machine::load`] made of them.
    pub machine: Option<&'a Machine>,
}

/// An equilibrium, with radial profiles of every species and of rotation. Any profile may be replaced, and
/// [`Self::at`] then gives the new plasma. Copies share the equilibrium and the tables.
#[derive(Clone, Debug)]
pub struct Plasma {
    /// r of the reference surface, and the least and greatest r that the profiles describe.
    pub radius: f64,
    pub range: [f64; 2],
    /// In the case's order.
    pub kinetic: Vec<RadialSpecies>,
    /// Its density follows the kinetic species' charge, whatever its profile.
    pub adiabatic: Option<RadialSpecies>,
    /// Ω along the plasma current, in v_ref/L_ref, if a profile file gives it.
    pub rotation: Option<Cubics>,
    /// On the reference surface.
    pub physics: Physics,
    pub references: Option<References>,
    /// Doubts about the profiles.
    pub warnings: Vec<String>,
    /// Whether the terms of rotation, and the E×B shear, are the profile's, or else the same on every surface.
    follows_rotation: [bool; 2],
    geometry: Geometry,
}

#[derive(Clone)]
struct Geometry {
    table: GeometryTable,
    file: Option<EquilibriumFile>,
    /// That of the reference surface, if it has been built.
    line: Option<Arc<dyn FieldLine>>,
}

impl fmt::Debug for Geometry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table.fmt(out)
    }
}

/// Toroidal rotation along the plasma current.
#[derive(Clone, Copy, Debug)]
pub struct Rotation {
    /// Ω in v_ref/L_ref, and −dΩ/dr.
    pub frequency: f64,
    pub gradient: f64,
}

/// The plasma on one surface. It keeps the n_ref, T_ref and L_ref of its [`Plasma`], but B_ref is the surface's own.
#[derive(Clone)]
pub struct LocalPlasma {
    pub composition: Composition,
    pub physics: Physics,
    pub rotation: Option<Rotation>,
    pub line: Arc<dyn FieldLine>,
    /// Its B_ref over that of the reference surface.
    pub field: f64,
}

impl Plasma {
    /// The reference surface alone. Nothing elsewhere in the case's files can refuse it.
    pub fn on_surface(mut tables: Tables<'_>) -> Result<Self, Refusal> {
        let is_implied = tables.physics.flow_shear.is_none();
        let mut plasma = Self::of_reference(&mut tables)?;
        let line = tables.geometry.resolve(plasma.geometry.file.as_ref().map(|file| &*file.surface))?;
        if is_implied && plasma.physics.nonlinear && plasma.physics.rotation_gradient != 0.0 {
            plasma.physics.flow_shear = plasma.flow_shear(&*line, plasma.physics.rotation_gradient);
            tables.physics.flow_shear = Some(plasma.physics.flow_shear);
        }
        plasma.geometry.line = Some(line);
        Ok(plasma)
    }

    /// The surfaces of a range of r, with the profile file's profiles or else the case's formulas.
    pub fn across(
        mut tables: Tables<'_>,
        mut profiles: Option<&mut ProfilesTable>,
        range: [f64; 2],
    ) -> Result<Self, Refusal> {
        let mut plasma = Self { range, ..Self::of_reference(&mut tables)? };
        let drive_width =
            profiles.as_mut().map(|table| table.resolve_drive(range[1] - range[0])).transpose()?.flatten();
        for own in plasma.kinetic.iter_mut().chain(&mut plasma.adiabatic) {
            own.profiles = tables.species.profiles(&own.species, plasma.radius, drive_width)?;
        }
        let measurement = tables.machine.and_then(|machine| machine.measurement.as_ref());
        if let (Some(measurement), Some(table), Some(references)) = (measurement, profiles, plasma.references) {
            if table.resolve_shape()? {
                let measured = MeasuredProfiles::new(measurement, table, references, plasma.radius, range);
                plasma.follow(measured, table.adjust.as_deref())?;
            } else if drive_width.is_none() {
                let warning = "the densities and temperatures are the profile file's only on the reference surface, \
                               and follow a formula elsewhere (`profiles.shape`)";
                plasma.warnings.push(warning.into());
            }
        }
        plasma.check_ratios().map(|()| plasma)
    }

    fn of_reference(tables: &mut Tables<'_>) -> Result<Self, Refusal> {
        let (physics, composition) = tables.physics.resolve(tables.species)?;
        let file = tables.machine.and_then(|machine| machine.geometry.clone());
        let measurement = tables.machine.and_then(|machine| machine.measurement.as_ref());
        let radius = tables.geometry.reference_radius(file.as_ref());
        let formula =
            |value, gradient| Profile::Formula(Formula { radius, value, gradient, envelope: Envelope::Uniform });
        let spread = |species: Species| RadialSpecies {
            profiles: Profiles {
                density: formula(species.density, species.density_gradient),
                temperature: formula(species.temperature, species.temperature_gradient),
            },
            species,
        };
        Ok(Self {
            radius,
            range: [radius; 2],
            kinetic: composition.kinetic.into_iter().map(spread).collect(),
            adiabatic: composition.adiabatic.map(spread),
            rotation: measurement.and_then(|own| own.rotation).map(|rotation| Cubics::line(radius, rotation)),
            physics,
            references: tables.machine.and_then(|machine| machine.references),
            warnings: Vec::new(),
            follows_rotation: measurement.map_or([false; 2], |own| [own.gives_rotation, own.gives_flow_shear]),
            geometry: Geometry { table: tables.geometry.clone(), file, line: None },
        })
    }

    fn follow(&mut self, measured: MeasuredProfiles<'_>, adjusted: Option<&str>) -> Result<(), Refusal> {
        let main = self.composition(self.radius).main_species().name.clone();
        let mut kinetic: Vec<_> = self.kinetic.iter_mut().collect();
        kinetic.sort_by_key(|own| own.species.name != main);
        let mut all: Vec<_> = self.adiabatic.iter_mut().chain(kinetic).collect();
        self.warnings = measured.apply(&mut all, adjusted)?;
        self.rotation = measured.rotation;
        Ok(())
    }

    fn check_ratios(&self) -> Result<(), Refusal> {
        let kinetic = self.kinetic.iter().flat_map(|own| own.profiles.named().map(|named| (own, named)));
        let adiabatic = self.adiabatic.iter().map(|own| (own, ("temperature", &own.profiles.temperature)));
        for (own, (quantity, profile)) in kinetic.chain(adiabatic) {
            let values = || Cubics::radii(self.range).map(|radius| profile.value(radius));
            if values().fold(0.0, f64::max) / values().fold(f64::INFINITY, f64::min) <= LARGEST_RATIO {
                continue;
            }
            let (name, narrow) = (&own.species.name, "narrow `geometry.radial_range`");
            let cause = format!("the {quantity} of `{name}` changes more than 1000 times across the radial range");
            let key = format!("species.{name}.{quantity}");
            return Err(match profile {
                Profile::Formula(_) => {
                    Refusal::new(format!("{key}_gradient"), cause, format!("set `{key}_width`, or {narrow}"))
                }
                Profile::Table(_) => {
                    let remedy = format!(
                        "{narrow}, name a scarce ion in `profiles.omit`, or set `profiles.shape` to \"formula\""
                    );
                    Refusal::new("geometry.radial_range", cause, remedy)
                }
            });
        }
        Ok(())
    }

    /// The species at any r. It is quick, since it needs no surface.
    pub fn composition(&self, radius: f64) -> Composition {
        let mut kinetic: Vec<Species> = self.kinetic.iter().map(|own| own.at(radius)).collect();
        let adiabatic = self.adiabatic.as_ref().map(|own| {
            // As a change from the reference surface, where the case may give a rounded density.
            let reference: Vec<Species> = self.kinetic.iter().map(|own| own.species.clone()).collect();
            let ((charge, slope), (first, first_slope)) = (net_charge(&kinetic), net_charge(&reference));
            Species {
                density: own.species.density * (charge / first),
                density_gradient: own.species.density_gradient + (slope / charge - first_slope / first),
                ..own.at(radius)
            }
        });
        let mut pairs = self.kinetic.iter().chain(&self.adiabatic).zip(kinetic.iter().chain(&adiabatic));
        let electrons = pairs.find(|(_, own)| own.charge < 0.0);
        if let (Some(units), Some((first, local))) = (self.references, electrons) {
            let logarithm =
                |own: &Species| coulomb_logarithm(own.density * units.density, own.temperature * units.temperature);
            let ratio = logarithm(local) / logarithm(&first.species);
            kinetic.iter_mut().for_each(|own| own.collision_frequency *= ratio);
        }
        Composition { kinetic, adiabatic }
    }

    /// The local plasma at an r of its range.
    pub fn at(&self, radius: f64) -> Result<LocalPlasma, Refusal> {
        let refuse =
            |cause: String| Refusal::new("geometry", format!("at r = {radius:.4}, {cause}"), "choose another radius");
        if !(self.range[0]..=self.range[1]).contains(&radius) {
            return Err(refuse(format!("there are no profiles: they span {:?}", self.range)));
        }
        let Geometry { table, file, line } = &self.geometry;
        let (line, field) = match (line, file) {
            (Some(line), _) if radius == self.radius => (line.clone(), 1.0),
            (_, Some(file)) => {
                let surface = file.equilibrium.surface_at(radius * file.minor_radius()).map_err(refuse)?;
                let field = surface.facts().reference_field / file.surface.facts().reference_field;
                (table.clone().resolve(Some(&*surface))?, field)
            }
            (_, None) => {
                let lone = || refuse("this kind of geometry has no flux tube".into());
                (table.moved_to(radius).ok_or_else(lone)?.resolve(None)?, 1.0)
            }
        };
        let rotation = self.rotation.as_ref().map(|table| table.at(radius));
        let rotation = rotation.map(|[frequency, slope]| Rotation { frequency, gradient: -slope });
        let mut physics = self.physics;
        physics.beta /= field * field;
        physics.debye_length *= field;
        if self.follows_rotation.contains(&true) && self.range != [radius; 2] {
            let rotation =
                rotation.ok_or_else(|| refuse("the profile file's rotation does not span the range".into()))?;
            if self.follows_rotation[0] {
                (physics.rotation, physics.rotation_gradient) = (rotation.frequency, rotation.gradient);
            }
            if self.follows_rotation[1] {
                physics.flow_shear = self.flow_shear(&*line, rotation.gradient);
            }
        }
        let composition = self.composition(radius);
        let line = crate::rotation::rotate(line, table.sense(file.as_ref()), &composition, physics)?;
        Ok(LocalPlasma { composition, physics, rotation, line, field })
    }

    /// The E×B shear of a toroidal rotation with this −dΩ/dr.
    fn flow_shear(&self, line: &dyn FieldLine, gradient: f64) -> f64 {
        self.sense() * line.flux_gradient() * gradient
    }

    /// The profile of Ω, if the case has left its rotation to a profile file.
    pub fn measured_rotation(&self) -> Option<&Cubics> {
        self.rotation.as_ref().filter(|_| self.follows_rotation[0])
    }

    /// γ_E over ψ′ times the −dΩ/dr that makes it, which is ±1.
    pub fn sense(&self) -> f64 {
        self.geometry.table.sense(self.geometry.file.as_ref())
    }
}
