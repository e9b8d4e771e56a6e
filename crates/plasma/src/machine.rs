//! A case that starts from a machine's files: its surface, and the plasma that the profiles put there.

use crate::equilibrium::{self, Device, Equilibrium, FLUX_RANGE, Facts, FluxSurface, MU_0};
use crate::profiles::{self, KILOELECTRONVOLT, Measured, ProfilesTable, locate, take_scale, value_at};
use crate::shape::Shape;
use crate::{GeometryKind, GeometryTable, PhysicsTable, SpeciesTables};
use case::{Problem, forbid, require, within};
use formats::profiles::Profiles;
use formats::{FormatError, Kind};
use indexmap::IndexMap;
use numerics::splines::root;
use std::f64::consts::{PI, SQRT_2};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const CHARGE: f64 = 1.602_176_634e-19;
const DEUTERON_MASS: f64 = 3.343_583_8e-27;
const PERMITTIVITY: f64 = 8.854_187_8e-12;

/// The reference values in SI units, with the temperature in joules.
#[derive(Clone, Copy, Debug)]
pub struct References {
    pub length: f64,
    pub field: f64,
    pub density: f64,
    pub temperature: f64,
}

impl References {
    pub fn speed(&self) -> f64 {
        (self.temperature / DEUTERON_MASS).sqrt()
    }

    pub fn gyroradius(&self) -> f64 {
        DEUTERON_MASS * self.speed() / (CHARGE * self.field)
    }
}

/// ν_aa/(Z⁴ ln Λ) in 1/s, for a density in m⁻³, a mass in kg and a temperature in joules.
pub fn collision_rate(density: f64, mass: f64, temperature: f64) -> f64 {
    SQRT_2 * PI * density * (CHARGE * CHARGE / (4.0 * PI * PERMITTIVITY)).powi(2)
        / (mass.sqrt() * temperature.powf(1.5))
}

/// ln Λ of the electrons, by the NRL formulary's rule for more than 10 eV.
pub fn coulomb_logarithm(density: f64, temperature: f64) -> f64 {
    24.0 - ((1e-6 * density).sqrt() * CHARGE / temperature).ln()
}

pub struct Machine {
    pub equilibrium: Arc<dyn Equilibrium>,
    pub surface: Box<dyn FluxSurface>,
    pub minor_radius: f64,
    /// The signs of the current and of the toroidal field, if the file gives them.
    pub signs: Option<[f64; 2]>,
    /// Of the equilibrium file, to tell whether it has changed.
    pub checksum: u32,
    /// With profiles.
    pub references: Option<References>,
    /// What was inferred or assumed.
    pub notes: Vec<String>,
    /// What in the profile file has no effect.
    pub unused: Vec<String>,
    pub warnings: Vec<String>,
}

/// Reads a file that the case names, and makes its path one that holds from any folder.
fn read<T>(
    key: &str,
    file: &mut Option<PathBuf>,
    folder: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, FormatError>,
) -> Result<T, Problem> {
    let path = folder.join(require(key, file.as_ref(), "the file's path, from the folder of the case")?);
    let fault = |error: FormatError| {
        Problem::new(key, error.in_file(&path), "give the path of a whole file, from the folder of the case")
    };
    let parsed = formats::read(&path).and_then(|bytes| parse(&bytes)).map_err(fault)?;
    let whole = path.canonicalize().ok().filter(|path| path.to_str().is_some());
    *file = Some(whole.ok_or_else(|| fault(FormatError::whole("its full path cannot be written as UTF-8")))?);
    Ok(parsed)
}

impl Machine {
    /// Reads the files that a case names, if any, and fills its tables from them. `folder` holds the case.
    pub fn load(
        geometry: &mut GeometryTable,
        profiles: Option<&mut ProfilesTable>,
        species: &mut SpeciesTables,
        physics: &mut PhysicsTable,
        folder: &Path,
    ) -> Result<Option<Self>, Problem> {
        let kind = match geometry.kind {
            Some(GeometryKind::Geqdsk) => Kind::Geqdsk,
            Some(GeometryKind::Vmec) => Kind::Vmec,
            _ if !profiles.as_deref().is_some_and(ProfilesTable::needs_file) => return Ok(None),
            _ => {
                let cause = "profiles need an equilibrium file, which gives them a size and a field";
                return Err(Problem::new("profiles", cause, "set `geometry.kind` to \"geqdsk\" or \"vmec\""));
            }
        };
        let (equilibrium, checksum) =
            read("geometry.file", &mut geometry.file, folder, |bytes| match Kind::of(bytes) {
                Some(other) if other != kind => {
                    Err(FormatError::whole(format!("it looks like a {} file, not a {}", other.name(), kind.name())))
                }
                None if kind == Kind::Vmec => Err(FormatError::whole("it is not netCDF, as a VMEC wout file must be")),
                _ => Ok((Arc::<dyn Equilibrium>::from(equilibrium::parse(bytes)?), crc32fast::hash(bytes))),
            })?;
        let outside = |problem: Problem| Problem {
            cause: format!("{}, outside the plasma or at its very axis or edge", problem.cause),
            ..problem
        };
        let (key, flux) = match geometry.rho_toroidal {
            Some(rho) => {
                let (key, ends) = ("geometry.rho_toroidal", [*FLUX_RANGE.start(), *FLUX_RANGE.end()]);
                forbid("geometry.flux", &geometry.flux, "when `rho_toroidal` names the surface")?;
                let [least, most] = ends.map(|flux| (1e3 * equilibrium.rho_toroidal(flux)).round() / 1e3);
                within(key, rho, least + 1e-3..=most - 1e-3).map_err(outside)?;
                (key, root(|flux| equilibrium.rho_toroidal(flux) - rho, ends))
            }
            None => {
                let (key, meaning) = ("geometry.flux", "the surface's normalised flux, or give `rho_toroidal`");
                (key, within(key, require(key, geometry.flux, meaning)?, FLUX_RANGE).map_err(outside)?)
            }
        };
        let surface = equilibrium.surface(flux).map_err(|cause| Problem::new(key, cause, "choose another surface"))?;
        let (device, facts) = (equilibrium.device(), *surface.facts());
        let warnings = equilibrium.doubts(&facts).map_err(|cause| Problem::new(key, cause, equilibrium::REMEDY))?;
        let sign = |name: &str| device.properties.get(name).copied();
        let mut machine = Self {
            equilibrium: equilibrium.clone(),
            surface,
            checksum,
            minor_radius: device.minor_radius,
            signs: sign("current_sign").zip(sign("toroidal_field_sign")).map(Into::into),
            references: None,
            notes: vec![format!("in the equilibrium, {}", device.convention)],
            unused: Vec::new(),
            warnings,
        };
        if let Some(table) = profiles.filter(|table| table.needs_file()) {
            let file = read("profiles.file", &mut table.file, folder, formats::profiles::parse)?;
            machine.populate(device, &file, table, species, physics)?;
        }
        Ok(Some(machine))
    }

    fn populate(
        &mut self,
        device: &Device,
        file: &Profiles,
        table: &mut ProfilesTable,
        species: &mut SpeciesTables,
        physics: &mut PhysicsTable,
    ) -> Result<(), Problem> {
        let (facts, length) = (*self.surface.facts(), self.minor_radius);
        let beyond = |cause: String| {
            Problem::new("profiles.file", cause, "choose another surface, or check that the files belong together")
        };
        let [flux, flux_slope] =
            file_flux(device, &facts, file).ok_or_else(|| beyond("the profiles do not reach this surface".into()))?;
        let (measured, notes) = profiles::measure(file, flux, table.impurity.unwrap_or_default()).map_err(beyond)?;
        self.notes.extend(notes);
        self.warnings.extend(disagreement(device, &facts, file, flux, &measured));

        let (density, temperature) = (measured[0].density[0], measured[0].temperature[0] * KILOELECTRONVOLT);
        let references =
            *self.references.insert(References { length, field: facts.reference_field, density, temperature });
        let scales = [
            take_scale("profiles.density_gradient_scale", &mut table.density_gradient_scale)?,
            take_scale("profiles.temperature_gradient_scale", &mut table.temperature_gradient_scale)?,
        ];
        let mut overridden = species.fill(&measured, scales.map(|scale| -scale * flux_slope * length));
        species.balance(table.adjust.take().as_deref())?;

        let time = length / references.speed();
        let rate = coulomb_logarithm(density, temperature)
            * collision_rate(density, measured[0].mass * DEUTERON_MASS, temperature);
        let beta = 2.0 * MU_0 * density * temperature / facts.reference_field.powi(2);
        // Rotation along the current is an E×B flow along +y, of dψ/dr times its rate.
        let flux_gradient = self.surface.field_line(Default::default()).map_or(0.0, |line| line.flux_gradient());
        let rotation = file.rotation.as_ref().filter(|_| physics.nonlinear == Some(true) && device.axisymmetric);
        let slope = rotation.map(|(name, curve)| {
            let curve = curve.as_ref().map_err(|error| format!("the rotation `{name}` cannot be read: {error}"))?;
            value_at(curve, flux).ok_or_else(|| format!("the rotation `{name}` has no value on this surface"))
        });
        let (rotation, shear) = match slope {
            Some(Err(cause)) if physics.flow_shear.is_none() => {
                return Err(Problem::new("profiles.file", cause, "mend it, or set `physics.flow_shear`"));
            }
            Some(Ok([_, slope])) => (rotation, Some(flux_gradient * slope * flux_slope * length * time)),
            _ => (None, None),
        };
        for (key, given, value) in [
            ("beta", &mut physics.beta, Some(beta).filter(|_| !species.has_adiabatic_electrons())),
            ("collision_frequency", &mut physics.collision_frequency, Some(rate * time)),
            ("rho_star", &mut physics.rho_star, Some(references.gyroradius() / length)),
            ("flow_shear", &mut physics.flow_shear, shear),
        ] {
            overridden.extend(value.filter(|&value| differs(given, value)).map(|_| format!("physics.{key}")));
        }
        if !overridden.is_empty() {
            self.notes.push(format!("these keys of the case replace the profiles' values: {}", overridden.join(", ")));
        }
        self.unused = file.unused.clone();
        match (&file.rotation, rotation) {
            (_, Some((name, _))) => {
                self.notes.push(format!("`{name}` gives the E×B shear; the flow along the field is left out"))
            }
            (Some((name, _)), None) => self.unused.push(name.clone()),
            (None, _) if physics.nonlinear == Some(true) => {
                self.notes.push("the profiles have no rotation, so they give no flow shear".into())
            }
            (None, _) => {}
        }
        Ok(())
    }

    fn has_measured_beta(&self, physics: &PhysicsTable) -> bool {
        self.references.is_some() && physics.beta.is_some_and(|beta| beta > 0.0)
    }

    /// For a solver that has δB∥: a measured plasma has it too, unless the case says otherwise.
    pub fn include_compression(&self, physics: &mut PhysicsTable) {
        if self.has_measured_beta(physics) {
            physics.parallel_magnetic_field.get_or_insert(true);
        }
    }

    /// For a solver that lacks δB∥.
    pub fn warn_of_compression(&mut self, physics: &PhysicsTable) {
        if self.has_measured_beta(physics) {
            self.warnings.push(format!(
                "a global run leaves out δB∥ (`physics.parallel_magnetic_field`), which a flux tube with these profiles \
                 has; its effect grows with β, of which the electrons' part is {:.2}% here",
                100.0 * physics.beta.unwrap_or_default()
            ));
        }
    }

    /// Checks the equilibrium across the radial range of a global run whose `geometry` has been resolved. Of each kind
    /// of doubt it keeps the worst.
    pub fn check_annulus(&mut self, geometry: &GeometryTable) -> Result<(), Problem> {
        let Some([inner, outer]) = geometry.radial_range else { return Ok(()) };
        let refuse = |cause: String| {
            let remedy = "narrow `geometry.radial_range`, or compute the equilibrium again, more accurately";
            Problem::new("geometry.radial_range", cause, remedy)
        };
        let mut worst = IndexMap::<&str, (equilibrium::Check, f64)>::new();
        for flux in Shape::fluxes() {
            let Ok(surface) = self.equilibrium.surface(flux) else { continue };
            let radius = surface.facts().radius / self.minor_radius;
            if radius > outer {
                break;
            }
            let at_radius = |cause: String| refuse(format!("at r = {radius:.3}, {cause}"));
            let checks =
                if radius < inner { continue } else { self.equilibrium.checks(surface.facts()).map_err(at_radius)? };
            equilibrium::judge(&checks, flux).map_err(at_radius)?;
            for check in checks.into_iter().filter(equilibrium::Check::warns) {
                if worst.get(check.name).is_none_or(|(other, _)| other.discrepancy < check.discrepancy) {
                    worst.insert(check.name, (check, radius));
                }
            }
        }
        for (check, radius) in worst.values() {
            if !self.warnings.iter().any(|known| known.ends_with(&check.finding)) {
                self.warnings.push(format!("the equilibrium is in doubt at r = {radius:.3}: {}", check.finding));
            }
        }
        Ok(())
    }

    pub fn labels(&self) -> IndexMap<String, f64> {
        self.surface.facts().labels(self.minor_radius)
    }
}

/// Fills in a key that the case leaves out, or says whether the case gives another value.
pub(crate) fn differs(given: &mut Option<f64>, value: f64) -> bool {
    (*given.get_or_insert(value) - value).abs() > 1e-9 * value.abs()
}

/// The surface's ψ_N in the profile file, and its derivative along r. An input.gacode may end short of
/// the boundary, so its own ψ_N is not the equilibrium's.
fn file_flux(device: &Device, facts: &Facts, file: &Profiles) -> Option<[f64; 2]> {
    let Some(shot) = &file.shot else { return Some(facts.poloidal_flux) };
    if device.kind == Kind::Geqdsk {
        return locate(&shot.radius, facts.radius);
    }
    let [flux, slope] = locate(shot.rho_toroidal.as_ref()?, facts.rho_toroidal[0])?;
    Some([flux, slope * facts.rho_toroidal[1]])
}

/// A warning if the two files differ in what they both hold.
fn disagreement(device: &Device, facts: &Facts, file: &Profiles, flux: f64, species: &[Measured]) -> Option<String> {
    let (shot, own) = (file.shot.as_ref(), device.current_and_field);
    let pressure: f64 = species.iter().map(|s| s.density[0] * s.temperature[0] * KILOELECTRONVOLT).sum();
    let safety_factor = shot.and_then(|shot| Some(value_at(shot.safety_factor.as_ref()?, flux)?[0]));
    let pairs = [
        ("plasma current (A)", own.map(|own| own[0]), shot.and_then(|shot| shot.current), 0.03),
        ("R B_φ (T m)", own.map(|own| own[1]), shot.and_then(|shot| shot.toroidal_field), 0.03),
        ("q", Some(facts.safety_factor[0]), safety_factor, 0.1),
        // A fit to magnetic data knows the pressure only roughly, and profiles may lack the fast ions.
        ("pressure (Pa)", Some(facts.pressure[0]).filter(|&pressure| pressure > 0.0), Some(pressure), 0.35),
    ];
    let differences = pairs.into_iter().filter_map(|(name, ours, theirs, tolerance): (_, _, _, f64)| {
        let (ours, theirs): (f64, f64) = (ours?, f64::abs(theirs?));
        (theirs > 0.0 && (theirs / ours).ln().abs() > tolerance)
            .then(|| format!("{name} {ours:.3e} against {theirs:.3e}"))
    });
    let differences = differences.collect::<Vec<_>>().join("; ");
    (!differences.is_empty())
        .then(|| format!("the equilibrium and the profiles disagree, as if from different shots: {differences}"))
}
