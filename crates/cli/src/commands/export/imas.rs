//! The IMAS `gyrokinetics_local` structure. Its references are the electrons' n and T, the deuteron,
//! R₀ and v = √(2T/m). For the fluxes' units the data dictionary refers to the GKDB's manual, which has
//!
//! ```text
//! Γ_N = Γ_s/(n_s v ρ*²),      Q_N = Q_s/(n_s T_e v ρ*²)
//! ```
//!
//! with each species' own density (`IOGKDB.tex` of November 2018, "Fluxes: Normalisation"). pyrokinetics puts n_e there.

use super::fields::{Files, eigenfunction};
use super::tensors;
use catalogue::Case;
use flux_tube::FIELDS;
use numerics::Complex;
use plasma::miller::{Miller, USUAL_HARMONICS, position};
use plasma::{CollisionModel, FieldLine, Species};
use run::Key;
use run::summary::{Channels, Fluxes, Mode, ModeStatus};
use serde_json::{Map, Value, json};
use std::f64::consts::{PI, TAU};
use study::Stored;

const KIND: Key<String> = Key::named("geometry.kind");
const RADIUS: Key<f64> = Key::named("geometry.radius");
const METHOD: Key<String> = Key::named("flux_tube.method");

pub const VERSION: &str = "4.1.1";
const FIELD_NAMES: [&str; 3] = ["phi_potential", "a_field_parallel", "b_field_parallel"];

/// IMAS's references in the case's units.
struct Units<'a> {
    line: &'a dyn FieldLine,
    species: &'a [Species],
    electron: &'a Species,
    length: f64,
    /// It is also the gyroradius.
    speed: f64,
    centre: [f64; 2],
}

impl Units<'_> {
    fn rate(&self, rate: f64) -> f64 {
        rate * self.length / self.speed
    }

    /// Radial and binormal, at θ = 0.
    fn wavenumbers(&self, kx: f64, ky: f64) -> [f64; 2] {
        let [xx, _, yy] = self.line.metric(0.0).perpendicular;
        [kx * xx.sqrt() * self.speed, ky * yy.sqrt() * self.speed]
    }

    /// Particle and energy fluxes by field, over `amplitude`². The momentum flux is not the toroidal one.
    fn fluxes<T: Default>(
        &self,
        of: impl Fn(&str) -> Option<Fluxes<T>>,
        value: fn(&T) -> f64,
        amplitude: f64,
    ) -> Option<Value> {
        let (all, mut fluxes) = (self.species.iter().map(|s| of(&s.name)).collect::<Option<Vec<_>>>()?, Map::new());
        let unit = (self.length / amplitude).powi(2) / self.speed.powi(3);
        for (field, name) in FIELDS.iter().zip(FIELD_NAMES).take(all[0].by_field.len().max(1)) {
            let part = |own: &'_ Fluxes<T>, pick: fn(&Channels<T>) -> &T| {
                value(pick(own.by_field.get(*field).unwrap_or(&own.total)))
            };
            let each = || all.iter().zip(self.species);
            fluxes.insert(
                format!("particles_{name}"),
                each().map(|(own, s)| part(own, |c| &c.particle) * unit / s.density).collect(),
            );
            let energy = each().map(|(own, s)| part(own, |c| &c.heat) * unit / (s.density * self.electron.temperature));
            fluxes.insert(format!("energy_{name}"), energy.collect());
        }
        Some(fluxes.into())
    }

    /// The geometric angle about the surface's centre, which rises clockwise.
    fn angle(&self, theta: f64) -> f64 {
        let [major, height] = position(self.line, 0.0, theta);
        let own = (height - self.centre[1]).atan2(major - self.centre[0]);
        -(theta + (own - theta + PI).rem_euclid(TAU) - PI)
    }

    fn eigenmode(&self, stored: &Stored, index: usize, mode: &Mode, stepped: bool) -> Value {
        let mut eigenmode = json!({
            "poloidal_turns": mode.resolution.get("poloidal_turns"),
            "growth_rate_norm": mode.growth_rate.map(|rate| self.rate(rate)),
            "frequency_norm": mode.frequency.map(|rate| self.rate(rate)),
            "growth_rate_tolerance": mode.growth_rate_error.zip(mode.growth_rate).map(|(error, rate)| (error / rate).abs()),
            "initial_value_run": u8::from(stepped),
            "code": { "output_flag": if mode.status == ModeStatus::Unconverged { -1 } else { 0 } },
        });
        let Some((theta, fields)) = eigenfunction(stored, index).filter(|_| !mode.weights.is_empty()) else {
            return eigenmode;
        };
        let scales = [1.0 / (self.electron.temperature * self.speed), 1.0 / self.speed.powi(2), 1.0 / self.speed]
            .map(|scale| scale * self.length);
        let angles: Vec<f64> = theta.iter().map(|&theta| self.angle(theta)).collect();
        let power =
            |z: usize| fields.iter().zip(scales).map(|(field, scale)| (field[z] * scale).norm_sqr()).sum::<f64>();
        let amplitude = (1..theta.len())
            .map(|z| 0.5 * (power(z) + power(z - 1)) * (angles[z - 1] - angles[z]) / TAU)
            .sum::<f64>()
            .sqrt();
        let middle = fields[0][angles.partition_point(|&angle| angle > 1e-9).min(theta.len() - 1)];
        for ((field, scale), name) in fields.iter().zip(scales).zip(FIELD_NAMES) {
            let values = field.iter().rev().map(|value| value * Complex::from_polar(scale / amplitude, -middle.arg()));
            eigenmode["fields"][format!("{name}_perturbed_norm")] =
                values.map(|value| json!([{ "r": value.re, "i": value.im }])).collect();
        }
        (eigenmode["angle_pol"], eigenmode["time_norm"]) = (angles.iter().rev().copied().collect(), json!([0.0]));
        // A weight is per ⟨|φ|²⟩, summed over the turns.
        let volumes: Vec<f64> = theta.iter().map(|&theta| self.line.metric(theta).jacobian()).collect();
        let turn = volumes.iter().sum::<f64>() * TAU / (theta.len() as f64 * (theta[1] - theta[0]));
        let mean_square =
            fields[0].iter().zip(&volumes).map(|(value, volume)| volume * value.norm_sqr()).sum::<f64>() / turn;
        eigenmode["linear_weights"] = json!(self.fluxes(
            |name| mode.weights.get(name).cloned(),
            |&weight| weight,
            amplitude / mean_square.sqrt()
        ));
        eigenmode
    }
}

/// Those of the current and of the toroidal field, which are positive anticlockwise from above.
fn signs(case: &Case, line: &dyn FieldLine) -> [f64; 2] {
    let field = -line.metric(0.0).rotating.levers[0].signum();
    [case.machine().and_then(|machine| machine.signs).map_or(field, |[current, _]| current), field]
}

fn flux_surface(case: &Case, units: &Units, own: &Miller) -> Value {
    let (line, radius) = (units.line, own.radius);
    let part = |pairs: &[[f64; 2]], part: usize| {
        Vec::from_iter(pairs.iter().map(|pair| pair[part] * [1.0, units.length / radius][part]))
    };
    let safety_factor = line.safety_factor();
    let [current, field] = signs(case, line);
    json!({
        "r_minor_norm": radius / units.length,
        "elongation": own.elongation[0],
        "delongation_dr_minor_norm": units.length / radius * own.elongation[1],
        "dgeometric_axis_r_dr_minor": own.shift[0],
        "dgeometric_axis_z_dr_minor": own.shift[1],
        "q": current * field * safety_factor,
        "magnetic_shear_r_minor": line.shear(radius),
        "pressure_gradient_norm": -units.length * line.beta_gradient(),
        "ip_sign": current,
        "b_field_phi_sign": field,
        "shape_coefficients_c": part(&own.cosines, 0),
        "dc_dr_minor_norm": part(&own.cosines, 1),
        "shape_coefficients_s": part(&own.sines, 0),
        "ds_dr_minor_norm": part(&own.sines, 1),
    })
}

fn linear(case: &Case, stored: &Stored, units: &Units) -> Value {
    let (stepped, mut wavevectors) =
        (case.keys.get(&METHOD).is_some_and(|method| method == "initial-value"), Vec::<Value>::new());
    for (index, mode) in stored.summary.modes.iter().enumerate() {
        let ([radial, binormal], eigenmode) =
            (units.wavenumbers(mode.kx, mode.ky), units.eigenmode(stored, index, mode, stepped));
        match wavevectors.last_mut().and_then(|last| last["eigenmode"].as_array_mut()).filter(|_| mode.rank > 1) {
            Some(others) => others.push(eigenmode),
            None => wavevectors.push(json!({ "radial_wavevector_norm": radial, "binormal_wavevector_norm": binormal, "eigenmode": [eigenmode] })),
        }
    }
    json!({ "wavevector": wavevectors })
}

fn nonlinear(stored: &Stored, units: &Units) -> Value {
    let (summary, axis) =
        (&stored.summary, |name: &str| stored.records.variables.get(name).into_iter().flat_map(|axis| &axis.values));
    json!({
        "radial_wavevector_norm": axis("kx").map(|&kx| units.wavenumbers(kx, 0.0)[0]).collect::<Vec<_>>(),
        "binormal_wavevector_norm": axis("ky").map(|&ky| units.wavenumbers(0.0, ky)[1]).collect::<Vec<_>>(),
        "time_interval_norm": summary.averaging.map(|window| [window.start, window.end].map(|time| time / units.rate(1.0))),
        "quasi_linear": 0,
        "code": { "output_flag": if summary.saturated() { 0 } else { -1 } },
        "fluxes_1d": units.fluxes(|name| summary.fluxes.get(name).cloned(), |flux| flux.mean, 1.0),
    })
}

pub fn files(case: &Case, tube: &flux_tube::Setup, stored: &Stored) -> Files {
    let (line, plasma, physics) = (tube.line(), tube.plasma(), tube.physics());
    let kind = case.keys.get(&KIND).unwrap_or_default();
    if ["slab", "vmec", "desc"].contains(&&*kind) || case.keys.get(&RADIUS) == Some(0.0) {
        return Err("`gyrokinetics_local` describes a tokamak's surface, from a model or a G-EQDSK".into());
    }
    if plasma.has_trapped_electrons() {
        return Err("`gyrokinetics_local` cannot say that only the trapped electrons are kinetic".into());
    }
    let electrons = plasma.kinetic.iter().chain(&plasma.adiabatic).filter(|s| s.charge < 0.0);
    let electron = electrons.min_by(|a, b| a.mass.total_cmp(&b.mass)).ok_or("the case has no electrons")?;
    let shape = Miller::fit(line, USUAL_HARMONICS);
    let (length, speed) = (line.major_radius(), (2.0 * electron.temperature).sqrt());
    let units = Units { line, species: &plasma.kinetic, electron, length, speed, centre: shape.centre };
    let [current, _] = signs(case, line);
    let species = plasma.kinetic.iter().map(|s| {
        json!({
            "charge_norm": s.charge,
            "mass_norm": s.mass,
            "density_norm": s.density / electron.density,
            "density_log_gradient_norm": s.density_gradient * length,
            "temperature_norm": s.temperature / electron.temperature,
            "temperature_log_gradient_norm": s.temperature_gradient * length,
            "velocity_phi_gradient_norm": current * length * units.rate(physics.rotation_gradient),
        })
    });
    let between = |a: &Species, b: &Species| {
        let counted = physics.collisions != Some(CollisionModel::LenardBernstein) || a.name == b.name;
        f64::from(counted) * units.rate(a.rate_with(b))
    };
    let operator =
        |models: &[CollisionModel]| u8::from(physics.collisions.is_some_and(|model| models.contains(&model)));
    let reference = |name: &str| stored.summary.references.get(name).copied();
    let references = || {
        let [_, sign] = case.machine()?.signs?;
        Some(json!({
            "t_e": reference("temperature_electronvolts")? * electron.temperature,
            "n_e": reference("density_per_cubic_metre")? * electron.density,
            "r": reference("length_metres")? * length,
            "b_field_phi": sign * reference("field_tesla")?,
        }))
    };
    let mut tree = json!({
        "ids_properties": {
            "comment": format!("{}. Geometry: {kind}. Masses are in the case's m_ref, which is taken for the deuteron. \
                Fluxes and weights are over each species' own density, as in the GKDB's manual; times density_norm, they \
                are over the electrons', as in pyrokinetics.", case.title()),
            "homogeneous_time": 2,
            "version_put": { "data_dictionary": VERSION },
        },
        "normalizing_quantities": references(),
        "flux_surface": flux_surface(case, &units, &shape),
        "model": {
            "include_a_field_parallel": u8::from(physics.beta > 0.0),
            "include_b_field_parallel": u8::from(physics.compressible),
            "use_mhd_approximation": u8::from(kind == "s-alpha"),
            "include_coriolis_drift": u8::from(physics.rotation != 0.0),
            "include_centrifugal_effects": u8::from(physics.centrifugal),
            "collisions_pitch_only": operator(&[CollisionModel::Lorentz]),
            "collisions_momentum_conservation": operator(&[CollisionModel::Sugama]),
            "collisions_energy_conservation": operator(&[CollisionModel::Sugama, CollisionModel::Lorentz]),
            "collisions_finite_larmor_radius": u8::from(physics.collisions.is_some()),
            "adiabatic_electrons": u8::from(plasma.has_adiabatic_electrons()),
        },
        "species_all": {
            "beta_reference": physics.beta * electron.density * electron.temperature,
            "velocity_phi_norm": current * units.rate(physics.rotation),
            "debye_length_norm": physics.debye_length * (electron.temperature / electron.density).sqrt() / speed,
            "shearing_rate_norm": signs(case, line)[1] * units.rate(physics.flow_shear),
        },
        "species": species.collect::<Vec<_>>(),
        "collisions": { "collisionality_norm": plasma.kinetic.iter().map(|a| plasma.kinetic.iter().map(|b| between(a, b)).collect()).collect::<Vec<Value>>() },
        "code": { "name": "Gyrant", "version": env!("CARGO_PKG_VERSION"), "parameters": format!("<case>{}</case>", html_escape::encode_text(&stored.case)) },
    });
    if physics.nonlinear {
        tree["non_linear"] = nonlinear(stored, &units);
    } else {
        tree["linear"] = linear(case, stored, &units);
    }
    tensors::prune(&mut tree);
    let binary = tensors::netcdf("gyrokinetics_local", VERSION, &tree).map_err(|error| error.to_string())?;
    Ok(vec![
        ("gyrokinetics_local.nc".into(), binary),
        ("gyrokinetics_local.json".into(), format!("{:#}\n", json!({ "gyrokinetics_local": tree })).into()),
    ])
}
