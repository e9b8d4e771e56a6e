//! From a case's tables to the problem, with its defaults, refusals and warnings.

use crate::grid::{Accuracy, Grid};
use crate::keys::NeoclassicalTable;
use crate::model::{Model, check_surface};
use crate::transport::{Field, Settings};
use case::{OneOrMany, Refusal, rounded, within};
use plasma::{
    Boozer, CollisionModel, Composition, GeometryKind, GeometryTable, Machine, PhysicsTable, References, Species,
    SpeciesTables,
};

const MOST_POINTS: usize = 1000;
/// Its cost grows as the square of their number.
const MOST_SPECIES: usize = 12;

/// The parts of a case that this solver reads. Resolving fills in their defaults.
pub struct Tables<'a> {
    pub machine: Option<&'a Machine>,
    pub geometry: &'a mut GeometryTable,
    pub species: &'a mut SpeciesTables,
    pub physics: &'a mut PhysicsTable,
    pub neoclassical: &'a mut NeoclassicalTable,
}

#[derive(Clone)]
pub struct Setup {
    pub surface: Boozer,
    /// Absent if only the surface's coefficients are wanted.
    pub model: Option<Model>,
    pub settings: Settings,
    /// ν/v and E_r/v of each monoenergetic point.
    pub(crate) points: Vec<[f64; 2]>,
    pub(crate) ripple: bool,
    pub(crate) references: Option<References>,
    pub(crate) warnings: Vec<String>,
}

fn surface(geometry: &mut GeometryTable, machine: Option<&Machine>) -> Result<Boozer, Refusal> {
    let remedy =
        "set `geometry.kind` to \"miller\", \"circular\", \"s-alpha\" or \"boozer\", or give an equilibrium file";
    let lacking = || Refusal::new("geometry.kind", "a neoclassical run needs a whole toroidal surface", remedy);
    let surface = match geometry.kind {
        Some(GeometryKind::Boozer) => geometry.resolve_spectrum()?,
        Some(GeometryKind::Slab | GeometryKind::ScrewPinch | GeometryKind::Stellarator | GeometryKind::Arrays) => {
            return Err(lacking());
        }
        _ => {
            let file = machine.and_then(|machine| machine.geometry.as_ref());
            geometry.resolve(file.map(|file| &*file.surface))?.boozer().ok_or_else(lacking)?
        }
    };
    check_surface(&surface).map(|()| surface)
}

impl NeoclassicalTable {
    fn accuracy(&mut self, surface: &Boozer) -> Result<Accuracy, Refusal> {
        let (usual, sizes) = (Accuracy::usual(surface), [self.pitch_modes, self.surface_modes, self.speed_points]);
        for ((size, name), range) in sizes.into_iter().zip(Grid::NAMES).zip(Grid::RANGES) {
            size.map(|size| within(&format!("neoclassical.{name}"), size, range)).transpose()?;
        }
        Ok(Accuracy {
            tolerance: within("neoclassical.tolerance", *self.tolerance.get_or_insert(usual.tolerance), 1e-5..=0.5)?,
            sizes,
            memory: within("neoclassical.max_memory", *self.max_memory.get_or_insert(usual.memory), 1e6..=1e15)?,
        })
    }

    fn points(&mut self, surface: &Boozer) -> Result<Vec<[f64; 2]>, Refusal> {
        const RATES: &str = "neoclassical.monoenergetic_collisionality";
        if !surface.is_axisymmetric() || self.fluxes == Some(false) || self.monoenergetic_field.is_some() {
            let usual = [1e-3, 1e-2, 0.1, 1.0, 10.0].map(|own| rounded(own / surface.major_radius));
            self.monoenergetic_collisionality.get_or_insert(OneOrMany(usual.into()));
        }
        let Some(OneOrMany(rates)) = &self.monoenergetic_collisionality else { return Ok(Vec::new()) };
        let fields = &self.monoenergetic_field.get_or_insert(OneOrMany(vec![0.0])).0;
        if rates.len() * fields.len() > MOST_POINTS {
            return Err(Refusal::new(
                RATES,
                format!("there are more than {MOST_POINTS} monoenergetic points"),
                "ask for fewer",
            ));
        }
        let point = |(&rate, &field): (&f64, &f64)| {
            Ok([within(RATES, rate, 1e-12..=1e9)?, within("neoclassical.monoenergetic_field", field, -1.0..=1.0)?])
        };
        fields.iter().flat_map(|field| rates.iter().map(move |rate| (rate, field))).map(point).collect()
    }
}

/// A rotation moves a species' fluxes by about the depth of the centrifugal well that it digs, over the temperature.
/// The electrons hold the ions back, so the well is that of the mass in excess of the charge's share.
fn rotation_warning(surface: &Boozer, plasma: &Composition, rotation: f64) -> Option<String> {
    let all = || plasma.kinetic.iter().chain(&plasma.adiabatic);
    let share = all().map(|own| own.charge * own.density * own.mass / own.temperature).sum::<f64>()
        / all().map(Species::screening).sum::<f64>();
    let depth = |own: &Species| {
        0.5 * (rotation * surface.major_radius).powi(2) * (own.mass - own.charge * share).abs() / own.temperature
    };
    let deepest = plasma.kinetic.iter().max_by(|a, b| depth(a).total_cmp(&depth(b))).filter(|own| depth(own) > 0.01)?;
    Some(format!(
        "the centrifugal force of the rotation is left out; its energy is {:.2} of the temperature of `{}`, and it can \
         change an impurity's particle flux several times over",
        depth(deepest),
        deepest.name
    ))
}

/// The equation is local, so an orbit must be thin beside the lengths of the profiles.
fn orbit_warning(model: &Model, rho_star: f64) -> Option<String> {
    let field = model.surface.field_on(model.surface.orders().map(|own| 4 * own + 1));
    let [least, most] = field.iter().fold([f64::MAX, 0.0], |[least, most], &own| [least.min(own), f64::max(most, own)]);
    let trapped = ((most - least) / (most + least)).sqrt();
    let width = |own: &Species| {
        let steepest = own.density_gradient.abs().max(own.temperature_gradient.abs());
        trapped * model.lever().abs() * rho_star * own.gyroradius() * steepest / model.surface.mean_field()
    };
    let widest = model.species.iter().max_by(|a, b| width(a).total_cmp(&width(b))).filter(|own| width(own) > 0.2)?;
    Some(format!(
        "the banana orbits of `{}` are {:.2} of its gradient length wide, and local theory holds only if that is small",
        widest.name,
        width(widest)
    ))
}

impl Setup {
    pub fn resolve(Tables { machine, geometry, species, physics, neoclassical }: Tables<'_>) -> Result<Self, Refusal> {
        let surface = surface(geometry, machine)?;
        let given = physics.radial_electric_field.map(|own| within("physics.radial_electric_field", own, -1e6..=1e6));
        let field = given.transpose()?.map_or(Field::Ambipolar, Field::Given);
        let settings = Settings { accuracy: neoclassical.accuracy(&surface)?, field, currents: true };
        let (mut model, mut warnings) = (None, Vec::new());
        if *neoclassical.fluxes.get_or_insert(true) {
            let (terms, plasma) = physics.resolve(species)?;
            if plasma.kinetic.len() > MOST_SPECIES {
                let cause = format!("a neoclassical run has at most {MOST_SPECIES} species");
                return Err(Refusal::new("species", cause, "merge similar species"));
            }
            let own = model.insert(Model::new(surface.clone(), &plasma, physics.rho_star)?);
            physics.collisions.take_if(|own| *own == CollisionModel::Sugama);
            warnings.extend(physics.collisions.map(|_| {
                "`physics.collisions` has no effect, since a neoclassical run has the whole Fokker–Planck operator"
                    .into()
            }));
            warnings.extend(physics.effective_charge.map(|_| {
                "`physics.effective_charge` scales only the friction between electrons and ions; give the impurity as a \
                 species for its effect on the ions"
                    .into()
            }));
            warnings
                .extend(own.species.iter().filter(|species| own.is_hot(species)).map(|Species { name, .. }| {
                format!(
                    "`{name}` is taken as a Maxwellian, which fast ions are not, so its own fluxes and flow are rough"
                )
            }));
            warnings.extend(rotation_warning(&surface, &plasma, terms.rotation).filter(|_| terms.centrifugal));
            warnings.extend(
                physics.rho_star.filter(|_| !own.is_stellarator()).and_then(|rho_star| orbit_warning(own, rho_star)),
            );
        }
        let (points, references) = (neoclassical.points(&surface)?, machine.and_then(|machine| machine.references));
        let ripple = !surface.is_axisymmetric() && *neoclassical.effective_ripple.get_or_insert(true);
        Ok(Self { surface, model, settings, points, ripple, references, warnings })
    }

    pub fn kinetic_species(&self) -> impl Iterator<Item = &Species> {
        self.model.iter().flat_map(|model| &model.species)
    }
}
