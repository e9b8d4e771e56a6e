//! A case that starts from a machine's files: its surface, and the plasma that the profiles put there.

use crate::equilibrium::{self, EquilibriumFile};
use crate::files::read;
use crate::profiles::{
    self, Impurity, KILOELECTRONVOLT, Measured, Placement, ProfilesTable, differs, take_scale, value_at,
};
use crate::shape::Shape;
use crate::units::{DEUTERON_MASS, References, collision_rate, coulomb_logarithm};
use crate::{GeometryKind, GeometryTable, PhysicsTable, SpeciesTables};
use case::{Refusal, forbid, require, within};
use formats::Kind;
use indexmap::{IndexMap, IndexSet};
use std::f64::consts::TAU;
use std::path::Path;

/// What a solver can take from a profile file. The rest is left out, with a warning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// One surface, with every term.
    Local,
    /// A range of surfaces, with no δB∥. If it has a background `flow`, that is only where there is no β.
    Global { flow: bool },
}

#[derive(Default)]
pub struct Machine {
    /// L_ref, in metres.
    pub length: f64,
    /// Of the reference surface: its radial labels, by the names that outputs give them, and dV/dr in m².
    pub labels: IndexMap<String, f64>,
    pub volume_slope: f64,
    /// The signs of the current and of the toroidal field, if the file gives them.
    pub signs: Option<[f64; 2]>,
    /// Of the equilibrium file, to tell whether it has changed.
    pub checksum: u32,
    /// Of the profile file, if the run depends on more of it than the resolved case holds.
    pub profile_checksum: Option<u32>,
    /// With profiles.
    pub references: Option<References>,
    /// The net power into the electrons and into the ions within the reference surface, in MW, if the profile file has it.
    pub sources: Option<[f64; 2]>,
    /// What was inferred or assumed.
    pub notes: Vec<String>,
    /// What in the profile file has no effect.
    pub unused: Vec<String>,
    pub warnings: Vec<String>,
    /// Absent if the case gives its geometry by formulas.
    pub geometry: Option<EquilibriumFile>,
    pub(crate) measurement: Option<Measurement>,
}

/// A profile file, and what it says of the reference surface.
pub(crate) struct Measurement {
    pub placement: Placement,
    pub impurity: Impurity,
    /// With derivatives in the file's ψ_N.
    pub species: Vec<Measured>,
    /// Ω and dΩ/dr, in reference units.
    pub rotation: Option<[f64; 2]>,
    /// Whether `physics.rotation` and its gradient are those of this rotation, and whether `physics.flow_shear` is.
    pub gives_rotation: bool,
    pub gives_flow_shear: bool,
}

/// What the geometry gives a profile file.
struct Site {
    placement: Placement,
    /// B_ref, in tesla.
    field: f64,
    /// The E×B shear over −dΩ/dr, unless this is a stellarator, which does not rotate freely.
    shear_ratio: Option<f64>,
    /// Whether its field line has the other terms of rotation.
    rotates: bool,
}

fn beyond(cause: impl Into<String>) -> Refusal {
    Refusal::new("profiles.file", cause, "choose another surface, or check that the files belong together")
}

const OUT_OF_REACH: &str = "the profiles do not reach this surface";

impl Machine {
    /// Reads the files that a case names, if any, and fills its tables from them. `folder` holds the case.
    pub fn load(
        geometry: &mut GeometryTable,
        profiles: Option<&mut ProfilesTable>,
        species: &mut SpeciesTables,
        physics: &mut PhysicsTable,
        folder: &Path,
        scope: Scope,
    ) -> Result<Option<Self>, Refusal> {
        let mut warnings = Vec::new();
        let machine = geometry.open(folder, &mut warnings)?.map(|file| Self::of_equilibrium(file, warnings));
        let Some(table) = profiles.filter(|table| table.needs_file()) else { return Ok(machine) };
        let (file, checksum) =
            read("profiles.file", &mut table.file, folder, |bytes| formats::profiles::parse_at(bytes, geometry.time))?;
        let mut machine = machine.unwrap_or_default();
        let site = match &machine.geometry {
            Some(own) => {
                forbid("profiles.equilibrium", &table.equilibrium, "when `geometry.file` is the equilibrium")?;
                let line = own.equilibrium.device().axisymmetric.then(|| own.surface.field_line(Default::default()));
                let (line, sense) = (line.and_then(Result::ok), geometry.sense(Some(own)));
                Site {
                    placement: Placement::in_equilibrium(file, own).ok_or_else(|| beyond(OUT_OF_REACH))?,
                    field: own.surface.facts().reference_field,
                    shear_ratio: line.as_ref().map(|line| sense * line.flux_gradient()),
                    rotates: line.is_some_and(|line| line.torus(0.0).is_some()),
                }
            }
            None => machine.place_in_circles(geometry, file, table, folder)?,
        };
        if scope != Scope::Local && table.resolve_shape()? {
            machine.profile_checksum = Some(checksum);
        }
        machine.populate(site, table, species, physics, scope)?;
        Ok(Some(machine))
    }

    fn of_equilibrium(file: EquilibriumFile, warnings: Vec<String>) -> Self {
        let (device, facts) = (file.equilibrium.device(), file.surface.facts());
        let sign = |name: &str| device.properties.get(name).copied();
        Self {
            length: device.minor_radius,
            labels: facts.labels(device.minor_radius),
            volume_slope: facts.volume_slope,
            signs: sign("current_sign").zip(sign("toroidal_field_sign")).map(Into::into),
            checksum: file.checksum,
            notes: vec![format!("in the equilibrium, {}", device.convention)],
            warnings,
            geometry: Some(file.clone()),
            ..Self::default()
        }
    }

    /// Gives the case's circular surfaces the shot's minor radius and R B_φ, and its profiles at equal r/a.
    fn place_in_circles(
        &mut self,
        geometry: &GeometryTable,
        file: formats::profiles::Profiles,
        table: &mut ProfilesTable,
        folder: &Path,
    ) -> Result<Site, Refusal> {
        if !matches!(geometry.kind, Some(GeometryKind::Circular | GeometryKind::SAlpha)) {
            let remedy = "name a `geometry.file`, or set `geometry.kind` to \"circular\" or \"s-alpha\"";
            return Err(Refusal::new(
                "profiles",
                "a profile file needs an equilibrium file or circular surfaces",
                remedy,
            ));
        }
        let (line, radius) = (geometry.clone().resolve(None)?, geometry.reference_radius(None));
        let boundary = require("geometry.minor_radius", geometry.minor_radius, "a, since r/a places the profiles")?;
        let (key, normalised) = ("profiles.equilibrium", radius / boundary);
        let (placement, toroidal_field) = if table.equilibrium.is_some() {
            let own =
                EquilibriumFile::open(key, &mut table.equilibrium, folder, (Kind::Geqdsk, None), |equilibrium| {
                    let surface = equilibrium.surface_at(normalised * equilibrium.device().minor_radius);
                    surface.map_err(|cause| Refusal::new("geometry.radius", cause, "choose another surface"))
                })?;
            self.checksum = own.checksum;
            let toroidal_field = own.equilibrium.device().current_and_field.map_or(0.0, |[_, field]| field);
            (Placement::in_equilibrium(file, &own), toroidal_field)
        } else {
            let Some(field) = file.shot.as_ref().and_then(|shot| shot.toroidal_field).filter(|&field| field != 0.0)
            else {
                let cause = "this profile file does not give the plasma's size and field";
                return Err(Refusal::new("profiles.file", cause, format!("set `{key}` to the shot's G-EQDSK")));
            };
            (Placement::alone(file, normalised), field.abs())
        };
        let placement = placement.ok_or_else(|| beyond(OUT_OF_REACH))?;
        self.length = within("profiles.file", placement.minor_radius(), 1e-6..=1e6)? / boundary;
        let (major_radius, radius) = (line.major_radius() * self.length, radius * self.length);
        let field = toroidal_field / major_radius;
        self.labels = [("radius".into(), radius), ("normalised_radius".into(), normalised)].into();
        self.volume_slope = TAU * TAU * major_radius * radius;
        self.notes.push(format!(
            "the profiles are placed by r/a, with a = {:.4} m and B = {field:.4} T; q and the shape are the case's",
            placement.minor_radius()
        ));
        Ok(Site { placement, field, shear_ratio: Some(geometry.sense(None) * line.flux_gradient()), rotates: true })
    }

    /// The file's species on the reference surface, with those lumped and omitted that the case says.
    fn measure(
        &mut self,
        placement: &Placement,
        table: &mut ProfilesTable,
        species: &SpeciesTables,
        scope: Scope,
    ) -> Result<Vec<Measured>, Refusal> {
        let impurity = table.impurity.unwrap_or_default();
        let (mut measured, notes) = profiles::measure(&placement.file, placement.flux, impurity).map_err(beyond)?;
        self.notes.extend(notes);
        self.warnings.extend(placement.disagreement(&measured));
        let ions = profiles::ion_names(&placement.file);
        let named = table.omit.iter().flatten().map(|name| ("profiles.omit", name));
        let mut named = named.chain(table.lump.iter().flatten().flatten().map(|name| ("profiles.lump", name)));
        if let Some((key, name)) = named.find(|(_, name)| !ions.contains(name)) {
            let remedy = format!("choose among \"{}\"", ions.join("\", \""));
            return Err(Refusal::new(key, format!("the profile file has no ion `{name}`"), remedy));
        }
        forbid("profiles.lump", &table.lump.as_ref().filter(|_| scope != Scope::Local), "in a global run")?;
        for names in table.lump.iter().flatten() {
            let place = |name: &String| measured.iter().position(|own| own.name == *name);
            let places: IndexSet<usize> = names.iter().filter_map(place).collect();
            let Some(&first) = places.first() else { continue };
            measured[first] = profiles::lumped(&Vec::from_iter(places.iter().map(|&place| measured[place].clone())));
            let kept = measured[first].name.clone();
            measured.retain(|own| own.name == kept || !names.contains(&own.name));
            self.notes.push(format!("`{kept}` stands for `{}`", names.join("`, `")));
        }
        if table.omit.is_none() && scope == Scope::Local {
            let scarce = Vec::from_iter(profiles::scarce(&measured).filter(|name| !species.names(name)).cloned());
            table.omit = Some(scarce).filter(|names| !names.is_empty());
            let note = |names: &Vec<String>| {
                format!("too scarce to matter is `{}`; `profiles.omit = []` keeps it", names.join("`, `"))
            };
            self.notes.extend(table.omit.as_ref().map(note));
        }
        let Some(omitted) = table.omit.as_ref().filter(|names| !names.is_empty()) else {
            let free = table.adjust.is_none() && scope == Scope::Local;
            if free && profiles::neutralise(&mut measured, placement.flux_slope * self.length) {
                self.notes.push("`ion` takes up the profile file's slight excess of charge".into());
            }
            return Ok(measured);
        };
        measured.retain(|own| !omitted.contains(&own.name));
        let adjusted = table.adjust.get_or_insert_with(|| "ion".into());
        self.notes.push(format!("`{adjusted}` makes up for the charge of `{}`", omitted.join("`, `")));
        Ok(measured)
    }

    fn populate(
        &mut self,
        site: Site,
        table: &mut ProfilesTable,
        species: &mut SpeciesTables,
        physics: &mut PhysicsTable,
        scope: Scope,
    ) -> Result<(), Refusal> {
        let Site { ref placement, field, .. } = site;
        let (measured, length, flux_slope) =
            (self.measure(placement, table, species, scope)?, self.length, placement.flux_slope);
        let (density, temperature) = (measured[0].density[0], measured[0].temperature[0] * KILOELECTRONVOLT);
        let references = *self.references.insert(References { length, field, density, temperature });
        let scales = [
            take_scale("profiles.density_gradient_scale", &mut table.density_gradient_scale)?,
            take_scale("profiles.temperature_gradient_scale", &mut table.temperature_gradient_scale)?,
        ];
        table.omit.iter().flatten().for_each(|name| species.remove(name));
        let mut overridden = species.fill(&measured, scales.map(|scale| -scale * flux_slope * length));
        species.balance(table.adjust.as_deref())?;
        // The resolved case holds its effect on this surface, and so keeps the key only if it has another.
        table.adjust.take_if(|_| table.omit.is_none() && self.profile_checksum.is_none());

        let time = length / references.speed();
        let rate = coulomb_logarithm(density, temperature)
            * collision_rate(density, measured[0].mass * DEUTERON_MASS, temperature);
        let beta = references.beta();
        let electrostatic = species.is_electrostatic() || physics.beta == Some(0.0);
        let flows = scope == Scope::Local || scope == Scope::Global { flow: true } && electrostatic;
        self.unused = placement.file.unused.clone();
        let rotation = self.measure_rotation(&site, physics, flows)?;
        let rotation = rotation.map(|[frequency, slope]| [frequency * time, slope * flux_slope * length * time]);
        let gradient = physics.rotation_gradient.or(rotation.map(|[_, slope]| -slope));
        let shear = gradient.zip(site.shear_ratio).map(|(gradient, ratio)| ratio * gradient);
        if let Some(shear) = shear.filter(|&shear| !flows && shear != 0.0 && physics.flow_shear.is_none()) {
            self.warnings.push(format!(
                "this run has no background flow, so it leaves out the profile file's rotation, whose E×B shear \
                 is {:.3} v_ref/L_ref on the reference surface and could damp modes that grow as slowly",
                shear.abs()
            ));
        }
        let shear = shear.filter(|_| flows && physics.nonlinear == Some(true) && rotation.is_some());
        let taken = rotation.filter(|_| flows && site.rotates);
        for (key, given, value) in [
            ("beta", &mut physics.beta, Some(beta).filter(|_| !species.is_electrostatic())),
            ("collision_frequency", &mut physics.collision_frequency, Some(rate * time)),
            ("rho_star", &mut physics.rho_star, Some(references.gyroradius() / length)),
            ("rotation", &mut physics.rotation, taken.map(|[frequency, _]| frequency)),
            ("rotation_gradient", &mut physics.rotation_gradient, taken.map(|[_, slope]| -slope)),
            ("flow_shear", &mut physics.flow_shear, shear),
        ] {
            overridden.extend(value.filter(|&value| differs(given, value)).map(|_| format!("physics.{key}")));
        }
        self.resolve_compression(physics, scope);

        if !overridden.is_empty() {
            self.notes.push(format!("these keys of the case replace the profiles' values: {}", overridden.join(", ")));
        }
        let heating = placement.file.shot.as_ref().and_then(|shot| shot.sources.as_ref()).map(|sources| &sources.net);
        self.sources = heating.and_then(|[electrons, ions]| {
            Some([value_at(electrons, placement.flux)?[0], value_at(ions, placement.flux)?[0]])
        });
        let keeps = |key: &str| !overridden.iter().any(|own| own.strip_prefix("physics.") == Some(key));
        self.measurement = Some(Measurement {
            gives_rotation: taken.is_some() && keeps("rotation") && keeps("rotation_gradient"),
            gives_flow_shear: shear.is_some() && keeps("flow_shear") && keeps("rotation_gradient"),
            placement: site.placement,
            impurity: table.impurity.unwrap_or_default(),
            species: measured,
            rotation,
        });
        Ok(())
    }

    /// The file's Ω and dΩ/dψ_N on the reference surface, in rad/s. It says what becomes of them.
    fn measure_rotation(
        &mut self,
        site: &Site,
        physics: &PhysicsTable,
        flows: bool,
    ) -> Result<Option<[f64; 2]>, Refusal> {
        let (placement, local) = (&site.placement, flows && site.shear_ratio.is_some());
        let Some((name, curve)) = &placement.file.rotation else {
            self.notes.extend(local.then(|| "the profiles have no rotation".into()));
            return Ok(None);
        };
        let curve = curve.as_ref().map_err(|error| format!("the rotation `{name}` cannot be read: {error}"));
        let missing = || format!("the rotation `{name}` has no value on this surface");
        let rotation = curve.and_then(|curve| value_at(curve, placement.flux).ok_or_else(missing));
        let is_sheared = physics.nonlinear == Some(true) && physics.flow_shear.is_none();
        match &rotation {
            _ if !local => self.unused.push(name.clone()),
            Err(_) if physics.rotation_gradient.is_some() => self.unused.push(name.clone()),
            Err(cause) if is_sheared => {
                return Err(Refusal::new("profiles.file", cause, "mend it, or set `physics.rotation_gradient`"));
            }
            Err(cause) => self.warnings.push(format!("{cause}, so it is left out")),
            Ok(_) if site.rotates => self.notes.push(format!("`{name}` gives the rotation")),
            Ok(_) => self.warnings.push(format!(
                "a VMEC file has no axis of symmetry, so `{name}` gives only the E×B shear of a nonlinear run; use a G-EQDSK"
            )),
        }
        Ok(rotation.ok().filter(|_| site.shear_ratio.is_some()))
    }

    /// A measured plasma with a finite β has δB∥ wherever the solver can, unless the case says otherwise.
    fn resolve_compression(&mut self, physics: &mut PhysicsTable, scope: Scope) {
        let Some(beta) = physics.beta.filter(|&beta| beta > 0.0) else { return };
        if scope == Scope::Local {
            physics.parallel_magnetic_field.get_or_insert(true);
        } else {
            self.warnings.push(format!(
                "a global run leaves out δB∥ (`physics.parallel_magnetic_field`), which a flux tube with these profiles \
                 has; its effect grows with β, of which the electrons' part is {:.2}% here",
                100.0 * beta
            ));
        }
    }

    /// Checks the equilibrium across the radial range of a global run whose `geometry` has been resolved. Of each kind
    /// of doubt it keeps the worst.
    pub fn check_annulus(&mut self, geometry: &GeometryTable) -> Result<(), Refusal> {
        let (Some([inner, outer]), Some(file)) = (geometry.radial_range, &self.geometry) else { return Ok(()) };
        // Most files are rough about the axis, in the last hundredth of the volume.
        let inner = inner.max(outer / 9.0);
        let refuse = |cause: String| {
            let remedy = "narrow `geometry.radial_range`, or compute the equilibrium again, more accurately";
            Refusal::new("geometry.radial_range", cause, remedy)
        };
        let mut worst = IndexMap::<&str, (equilibrium::Check, f64)>::new();
        for flux in Shape::fluxes() {
            let Ok(surface) = file.equilibrium.surface(flux) else { continue };
            let radius = surface.facts().radius / self.length;
            if radius > outer {
                break;
            }
            let at_radius = |cause: String| refuse(format!("at r = {radius:.3}, {cause}"));
            let checks =
                if radius < inner { continue } else { file.equilibrium.checks(surface.facts()).map_err(at_radius)? };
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
}
