//! The case that is being written, in Gyrant's units.

use crate::Result;
use formats::FormatError;
use plasma::GeometryTable;
use std::f64::consts::TAU;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

pub const MAX_SPECIES: u32 = 64;
pub const MAX_MODES: u32 = 10_000;

#[derive(Clone, Copy)]
pub struct Particle {
    pub charge: f64,
    pub mass: f64,
    pub density: f64,
    pub temperature: f64,
    pub density_gradient: f64,
    pub temperature_gradient: f64,
    /// ν_aa.
    pub collision_frequency: f64,
}

impl Particle {
    /// From the charge, mass, density, temperature and the gradients of those two.
    pub fn new([charge, mass, density, temperature, density_gradient, temperature_gradient]: [f64; 6]) -> Self {
        Self { charge, mass, density, temperature, density_gradient, temperature_gradient, collision_frequency: 0.0 }
    }

    /// Z⁴n/(√m T^1.5), to which ν_aa is proportional.
    pub fn collisionality(&self) -> f64 {
        self.charge.powi(4) * self.density / (self.mass.sqrt() * self.temperature.powf(1.5))
    }
}

/// −dp/dr, in n_ref T_ref/L_ref.
pub fn pressure_drop(species: &[Particle]) -> f64 {
    species.iter().map(|s| s.density * s.temperature * (s.density_gradient + s.temperature_gradient)).sum()
}

/// Σ Z²n/Σ Zn over the ions.
pub fn effective_charge(species: &[Particle]) -> f64 {
    let sum =
        |power: i32| species.iter().filter(|s| s.charge > 0.0).map(|s| s.charge.powi(power) * s.density).sum::<f64>();
    sum(2) / sum(1)
}

pub struct Draft {
    pub case: Table,
    pub notes: Vec<String>,
    folder: PathBuf,
}

/// Without the last digits, which conversion fills with rounding.
fn tidy(value: f64) -> Value {
    format!("{value:.11e}").parse::<f64>().map_or(value, |value| value + 0.0).into()
}

impl Draft {
    pub fn new(code: &str, folder: &Path) -> Self {
        let mut draft = Self { case: Table::new(), notes: Vec::new(), folder: folder.into() };
        draft.put("title", format!("Imported from {code}"));
        draft.put("solver", "flux-tube");
        draft
    }

    pub fn put(&mut self, key: &str, value: impl Into<Value>) {
        let (mut parts, mut table) = (key.split('.'), &mut self.case);
        let last = parts.next_back().unwrap_or_default();
        for part in parts {
            table = table.entry(part).or_insert(Table::new().into()).as_table_mut().expect("no key is also a table");
        }
        table.insert(last.into(), value.into());
    }

    pub fn set(&mut self, key: &str, value: f64) {
        self.put(key, tidy(value));
    }

    pub fn set_list(&mut self, key: &str, values: impl IntoIterator<Item = f64>) {
        self.put(key, values.into_iter().map(tidy).collect::<Vec<_>>());
    }

    /// For a key whose default is zero.
    pub fn set_nonzero(&mut self, key: &str, value: f64) {
        if value != 0.0 {
            self.set(key, value);
        }
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.notes.push(text.into());
    }

    /// R₀, r, q and ŝ.
    pub fn surface(&mut self, kind: &str, values: [f64; 4]) {
        self.put("geometry.kind", kind);
        let [major, radius, safety_factor, shear] = values;
        for (key, value) in [
            ("major_radius", major),
            ("radius", radius),
            ("safety_factor", safety_factor.abs()),
            ("magnetic_shear", shear),
        ] {
            self.set(&format!("geometry.{key}"), value);
        }
    }

    /// κ, (r/κ) dκ/dr, δ, r dδ/dr and dR₀/dr.
    pub fn shape(&mut self, values: [f64; 5]) {
        for (key, value) in
            ["elongation", "elongation_shear", "triangularity", "triangularity_shear", "shift"].iter().zip(values)
        {
            self.set(&format!("geometry.{key}"), value);
        }
    }

    pub fn vmec(&mut self, file: &str, flux: f64, label: f64) {
        let path = self.folder.join(file);
        if !path.is_file() {
            self.note(format!("the equilibrium {} is not there: set `geometry.file`", path.display()));
        }
        self.put("geometry.kind", "vmec");
        self.put("geometry.file", &*std::path::absolute(&path).unwrap_or(path).to_string_lossy());
        self.set("geometry.flux", flux);
        self.set("geometry.field_line", label);
    }

    /// B_unit/B_ref = (q/r) dψ/dr, and the shift of kx/ky in one turn. A VMEC tube has 1, and an unknown shift.
    pub fn line(&self) -> Result<(f64, Option<f64>)> {
        let table = &self.case["geometry"];
        let Some(radius) = table.get("radius").and_then(Value::as_float) else { return Ok((1.0, None)) };
        let invalid = |cause: &str| FormatError::whole(format!("its geometry is not valid: {cause}"));
        let mut geometry: GeometryTable = table.clone().try_into().map_err(|error| invalid(error.message()))?;
        let line = geometry.resolve(None).map_err(|problem| invalid(&problem.cause))?;
        Ok((if radius > 0.0 { line.safety_factor() * line.flux_gradient() / radius } else { 1.0 }, Some(line.twist())))
    }

    /// Names the species as profile files' are named. `operator` applies if any of them collides.
    pub fn species(&mut self, species: &[Particle], operator: &str) {
        let mut counts = [0; 3];
        for particle in species {
            let role = if particle.charge < 0.0 { 0 } else { 1 + usize::from(counts[1] > 0 && particle.charge > 1.5) };
            counts[role] += 1;
            let number = if counts[role] > 1 { counts[role].to_string() } else { String::new() };
            let key = |key: &str| format!("species.{}{number}.{key}", ["electron", "ion", "impurity"][role]);
            for (name, value) in [
                ("charge", particle.charge),
                ("mass", particle.mass),
                ("density", particle.density),
                ("temperature", particle.temperature),
                ("density_gradient", particle.density_gradient),
                ("temperature_gradient", particle.temperature_gradient),
            ] {
                self.set(&key(name), value);
            }
            self.set_nonzero(&key("collision_frequency"), particle.collision_frequency);
        }
        if species.iter().any(|particle| particle.collision_frequency > 0.0) {
            self.put("physics.collisions", operator);
        }
    }

    /// If the species all have one sign, adds the singly charged one whose n/T is `response`, and says so.
    pub fn adiabatic(&mut self, species: &[Particle], response: f64) -> bool {
        let charge: f64 = species.iter().map(|s| s.charge * s.density).sum();
        let needed = species.iter().all(|s| s.charge * charge > 0.0);
        if needed {
            let key = |key: &str| format!("species.{}.{key}", if charge > 0.0 { "electron" } else { "ion" });
            self.put(&key("response"), "adiabatic");
            self.set(&key("charge"), -charge.signum());
            self.set(&key("temperature"), charge.abs() / response);
        }
        needed
    }

    /// A linear run solves every pair.
    pub fn modes(&mut self, ky: impl IntoIterator<Item = f64>, kx: &[f64]) {
        self.set_list("modes.ky", ky);
        if kx.iter().any(|&kx| kx != 0.0) {
            self.set_list("modes.kx", kx.iter().copied());
        }
    }

    /// The kx of a ballooning angle, if the tube's shear is known.
    pub fn radial_wavenumber(&self, angle: f64, ky: f64) -> Result<Option<f64>> {
        Ok(self.line()?.1.map(|twist| -twist * ky * angle / TAU))
    }

    /// A nonlinear box whose ends shift kx by `links` steps at the least ky, if that is given.
    pub fn turbulence(
        &mut self,
        ky_min: f64,
        [kx_modes, ky_modes]: [u32; 2],
        links: Option<f64>,
        end: Option<f64>,
    ) -> Result<()> {
        self.put("physics.nonlinear", true);
        self.set("flux_tube.ky_min", ky_min);
        let turns = self.case["geometry"].get("poloidal_turns").and_then(Value::as_float).unwrap_or(1.0);
        let kx_min = self.line()?.1.zip(links).map(|(twist, links)| (twist * turns * ky_min / links).abs());
        self.set("flux_tube.kx_min", kx_min.filter(|kx| kx.is_normal()).unwrap_or(ky_min));
        self.put("flux_tube.kx_modes", (kx_modes.max(3) - 1) | 1);
        self.put("flux_tube.ky_modes", ky_modes);
        end.inspect(|&end| self.set("time.end", end));
        self.note("the dissipation is Gyrant's own, and so are the grids along the field and in velocity");
        Ok(())
    }

    pub fn fields(&mut self, beta: f64, compression: bool) {
        self.set_nonzero("physics.beta", beta);
        if beta > 0.0 && compression {
            self.put("physics.parallel_magnetic_field", true);
        }
    }
}

/// `count` values from `first` to `last`.
pub fn spaced(first: f64, last: f64, count: u32) -> Vec<f64> {
    (0..count).map(|n| first + (last - first) * f64::from(n) / f64::from(count.max(2) - 1)).collect()
}
