//! The case's geometry, and what the other conversions need to know of its field line.

use super::{Draft, FromFile};
use formats::{FormatError, Result};
use plasma::equilibrium::{self, LineChoice};
use plasma::miller::{MOST_HARMONICS, Miller};
use plasma::{FieldLine, GeometryTable, Metric};
use std::f64::consts::TAU;
use std::sync::Arc;
use toml::Table;

/// The samples in each turn of a field line that is written as arrays, and the most in all.
const SAMPLES_IN_TURN: f64 = 32.0;
const MAX_SAMPLES: f64 = 4096.0;

pub struct Tube {
    /// B_unit/B_ref = (q/r) dψ/dr, by which kx grows from a code whose x is (q/r) ψ/B_ref. It is 1 with VMEC.
    pub unit_field: f64,
    /// ŝ, unless the equilibrium is missing.
    pub shear: Option<f64>,
    /// The length, in poloidal turns.
    pub turns: f64,
    /// Unless the equilibrium is missing.
    pub line: Option<Arc<dyn FieldLine>>,
}

impl Tube {
    /// The kx of a ballooning angle, if the shear is known.
    pub fn radial_wavenumber(&self, angle: f64, ky: f64) -> Option<f64> {
        self.shear.map(|shear| -shear * self.unit_field * ky * angle)
    }

    /// The size of the shift of kx/ky from one end to the other, if that is known.
    pub fn end_shift(&self) -> Option<f64> {
        self.line.as_ref().map(|line| line.end_shift(self.turns).abs())
    }

    pub fn is_shearless(&self) -> bool {
        self.shear == Some(0.0)
    }
}

impl Draft {
    /// R₀, r, q and ŝ.
    pub fn surface(&mut self, kind: &str, [major, radius, safety_factor, shear]: [f64; 4]) {
        self.put("geometry.kind", kind);
        self.set("geometry.major_radius", major);
        self.set("geometry.radius", radius);
        self.set("geometry.safety_factor", safety_factor.abs());
        self.set("geometry.magnetic_shear", shear);
    }

    /// A slab whose turn is 2π `connection_length` long.
    pub fn slab(&mut self, connection_length: f64, shear: f64) {
        self.surface("slab", [connection_length, 0.0, 1.0, shear]);
    }

    pub fn is_slab(&self) -> bool {
        self.get("geometry.kind").and_then(toml::Value::as_str) == Some("slab")
    }

    /// κ, (r/κ) dκ/dr, δ, r dδ/dr and dR₀/dr.
    pub fn shape(&mut self, values: [f64; 5]) {
        for (key, value) in
            ["elongation", "elongation_shear", "triangularity", "triangularity_shear", "shift"].iter().zip(values)
        {
            self.set(&format!("geometry.{key}"), value);
        }
    }

    /// Its keys that are not zero, but for R₀ and r.
    pub fn miller(&mut self, shape: &Miller) {
        let is_there = |value: f64| value.abs() > 1e-9;
        shape.numbers()[2..]
            .iter()
            .filter(|own| is_there(own.1))
            .for_each(|(key, value)| self.set(&format!("geometry.{key}"), *value));
        shape.lists().into_iter().for_each(|(key, list)| self.harmonics(key, list));
    }

    /// A list of the extended Miller shape, without the zeros at its end.
    pub fn harmonics(&mut self, key: &str, mut list: Vec<f64>) {
        while list.pop_if(|value| value.abs() <= 1e-9).is_some() {}
        if !list.is_empty() {
            self.set_list(&format!("geometry.{key}"), list);
        }
    }

    /// The fit to Miller's shape with Turnbull's squareness, Z = κ r sin(θ + ζ sin 2θ), from ζ and r dζ/dr.
    pub fn with_squareness_in_height(&mut self, plain: Miller, squareness: [f64; 2]) -> Miller {
        let Miller { centre, shift, radius, elongation, .. } = plain;
        let family = |offset: f64, theta: f64| {
            let at = |[value, shear]: [f64; 2]| value + shear * offset / radius;
            let angles = [theta + at(plain.sines[1]) * theta.sin(), theta + at(squareness) * (2.0 * theta).sin()];
            let reach = [angles[0].cos(), at(elongation) * angles[1].sin()];
            [0, 1].map(|axis| centre[axis] + shift[axis] * offset + (radius + offset) * reach[axis])
        };
        self.note("the squareness is in Z, so the shape is its extended Miller fit");
        Miller::fit_family(&family, MOST_HARMONICS).0
    }

    /// The flux of the surface of VMEC's half mesh (1) or full mesh (2) nearest to `flux`, if the file is there.
    pub fn nearest_vmec_surface(&self, file: &str, flux: f64, mesh: u32) -> Option<f64> {
        let steps = (formats::vmec::parse(&formats::read(&self.path(file)).ok()?).ok()?.surfaces - 1) as f64;
        let offset = if mesh == 1 { 0.5 } else { 0.0 };
        Some(((flux * steps - offset).round() + offset) / steps)
    }

    /// A tube with the label α, whose middle is at the toroidal angle `centre`. Either follows from the other where
    /// θ = 0. Returns the field periods of the machine, if the file is there.
    pub fn vmec(&mut self, file: &str, flux: f64, label: Option<f64>, centre: Option<f64>) -> Option<usize> {
        let path = self.path(file);
        if !path.is_file() {
            self.note(format!("the equilibrium {} is not there: set `geometry.file`", path.display()));
        }
        // What is wrong with a file that is there comes out when the case is checked.
        let machine = formats::read(&path).and_then(|bytes| equilibrium::parse(&bytes)).ok();
        let surface = machine.as_ref().filter(|_| equilibrium::FLUX_RANGE.contains(&flux));
        let surface = surface.and_then(|machine| machine.surface(flux).ok());
        let transform = surface.as_ref().map_or(0.0, |surface| surface.facts().rotational_transform);
        let label = label.unwrap_or(-transform * centre.unwrap_or(0.0));
        let line =
            surface.and_then(|surface| surface.field_line(LineChoice { label, centre, beta_gradient: None }).ok());
        self.from_file = Some(FromFile::Vmec(line));
        self.put("geometry.kind", "vmec");
        self.put("geometry.file", &*std::path::absolute(&path).unwrap_or(path).to_string_lossy());
        self.set("geometry.flux", flux);
        self.set("geometry.field_line", label);
        centre.inspect(|&centre| self.set("geometry.toroidal_centre", centre));
        machine.map(|machine| machine.device().field_periods)
    }

    /// A field line from its samples at each θ.
    pub fn arrays(&mut self, samples: &[(f64, Metric)], major_radius: f64, unit_field: f64, shear: f64) {
        self.case.insert("geometry".into(), Table::new().into());
        self.put("geometry.kind", "arrays");
        self.set("geometry.major_radius", major_radius);
        self.set_list("geometry.arrays.theta", samples.iter().map(|&(theta, _)| theta));
        for (index, name) in Metric::NAMES.into_iter().enumerate() {
            self.set_list(&format!("geometry.arrays.{name}"), samples.iter().map(|(_, metric)| metric.values()[index]));
        }
        self.from_file = Some(FromFile::Arrays { unit_field, shear });
    }

    /// Whether the field line is a formula's, and so can be given any length.
    pub fn is_analytic(&self) -> bool {
        self.from_file.is_none()
    }

    pub fn tube(&self) -> Result<Tube> {
        let turns = self.number("geometry.poloidal_turns").unwrap_or(1.0);
        if let Some(FromFile::Vmec(line)) = &self.from_file {
            let each = line.as_ref().map(|line| line.field_periods().unwrap_or(line.safety_factor()));
            let turns = self.number("geometry.field_periods").zip(each).map_or(turns, |(periods, each)| periods / each);
            let shear = line.as_ref().map(|line| line.twist() / TAU);
            return Ok(Tube { unit_field: 1.0, shear, turns, line: line.clone() });
        }
        let invalid = |cause: &str| FormatError::whole(format!("its geometry is not valid: {cause}"));
        let table = self.case["geometry"].clone();
        let mut geometry: GeometryTable = table.try_into().map_err(|error| invalid(error.message()))?;
        let line = geometry.resolve(None).map_err(|problem| invalid(&problem.cause))?;
        let (unit_field, shear) = match (&self.from_file, self.number("geometry.radius")) {
            (Some(FromFile::Arrays { unit_field, shear }), _) => (*unit_field, Some(*shear)),
            (_, Some(radius)) if radius > 0.0 => {
                (line.safety_factor() * line.flux_gradient() / radius, self.number("geometry.magnetic_shear"))
            }
            _ => (1.0, self.number("geometry.magnetic_shear")),
        };
        Ok(Tube { unit_field, shear, turns: geometry.poloidal_turns.unwrap_or(1.0), line: Some(line) })
    }

    /// Gives the finished tube the drifts that `change` makes, and says whether it could. If they are not its own it
    /// becomes arrays, whose linear modes have open ends, no zonal response and no sheared flow. Arrays cannot rotate.
    pub fn with_other_drifts(&mut self, what: &str, change: impl Fn(&mut Metric)) -> Result<bool> {
        let tube = self.tube()?;
        let same = |line: &Arc<dyn FieldLine>| {
            let (before, mut after) = (line.metric(1.0), line.metric(1.0));
            change(&mut after);
            let scale = before.curvature_drift[0].hypot(before.curvature_drift[1]);
            before.values().iter().zip(after.values()).all(|(before, after)| (before - after).abs() <= 1e-4 * scale)
        };
        if tube.line.as_ref().is_some_and(same) {
            return Ok(true);
        }
        let steps = (SAMPLES_IN_TURN * tube.turns).round();
        let unfit = tube.is_shearless() || self.get("physics.flow_shear").is_some() || self.has_zonal_flows();
        let Some(line) = tube
            .line
            .filter(|_| (8.0..=MAX_SAMPLES).contains(&steps) && (self.is_nonlinear() || !unfit) && !self.rotates())
        else {
            return Ok(false);
        };
        let sample = |n: u32| {
            let theta = TAU * tube.turns * (f64::from(n) / steps - 0.5);
            let mut metric = line.metric(theta);
            change(&mut metric);
            (theta, metric)
        };
        let samples: Vec<_> = (0..=steps as u32).map(sample).collect();
        self.arrays(&samples, line.major_radius(), tube.unit_field, tube.shear.unwrap_or(0.0));
        self.note(format!("{what}, so the field line is written as `arrays`"));
        Ok(true)
    }
}
