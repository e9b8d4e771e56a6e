//! An equilibrium: one surface in detail, and all of them against the flux.

use super::description::Description;
use crate::options::InspectOptions;
use formats::Kind;
use indexmap::IndexMap;
use plasma::equilibrium::{Equilibrium, FLUX_RANGE, FluxSurface, Outline, judge};
use plasma::miller::{Miller, USUAL_HARMONICS};
use report::plot::{Curve, Lines, math};
use report::{Page, Table, number};
use run::Error;
use serde_json::json;
use std::f64::consts::{PI, TAU};

type Numbers = IndexMap<String, f64>;

fn numbers<'a>(pairs: impl IntoIterator<Item = (&'a str, f64)>) -> Numbers {
    pairs.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// The Miller shape of an axisymmetric surface, as `[geometry]` takes it, in metres.
fn miller(equilibrium: &dyn Equilibrium, surface: &dyn FluxSurface) -> Option<Numbers> {
    let (facts, own) = (surface.facts(), surface.outline(0.0));
    let step = (0.2 * facts.flux.min(1.0 - facts.flux)).min(0.01);
    let [inner, outer] = [-step, step].map(|offset| equilibrium.surface(facts.flux + offset).ok());
    let (inner, outer) = (inner?, outer?);
    let outlines = [&inner, &outer].map(|surface| surface.outline(0.0));
    let width = outlines[1].half_width - outlines[0].half_width;
    let slope = |value: fn(&Outline) -> f64| (value(&outlines[1]) - value(&outlines[0])) / width;
    // VMEC's r and B_ref are not Miller's.
    let by_width = (outer.facts().radius - inner.facts().radius) / width;
    let line = surface.field_line(Default::default()).ok()?;
    let (metric, position) = (line.metric(0.0), line.frame(0.0).position);
    let (major, poloidal) = (position[0].hypot(position[1]), line.flux_gradient() * metric.perpendicular[0].sqrt());
    let toroidal = ((metric.field_strength * major).powi(2) - poloidal.powi(2)).sqrt()
        * equilibrium.device().minor_radius
        / own.centre[0];
    Some(numbers([
        ("major_radius", own.centre[0]),
        ("radius", own.half_width),
        ("safety_factor", facts.safety_factor[0]),
        ("magnetic_shear", facts.safety_factor[1] * by_width * own.half_width / facts.radius),
        ("elongation", own.elongation),
        ("elongation_shear", own.half_width * slope(|outline| outline.elongation) / own.elongation),
        ("triangularity", own.triangularity()),
        ("triangularity_shear", own.half_width * slope(Outline::triangularity)),
        ("shift", slope(|outline| outline.centre[0])),
        ("beta_gradient", facts.beta_gradient(by_width) / toroidal.powi(2)),
        ("toroidal_field", toroidal * facts.reference_field),
    ]))
}

fn details(surface: &dyn FluxSurface, minor_radius: f64) -> Numbers {
    let (facts, outline, [least, most]) = (surface.facts(), surface.outline(0.0), surface.field_range());
    let mut details = facts.labels(minor_radius);
    details.extend(numbers([
        ("major_radius", facts.major_radius),
        ("safety_factor", facts.safety_factor[0]),
        ("rotational_transform", facts.rotational_transform),
        ("magnetic_shear", facts.safety_factor[1]),
        ("elongation", outline.elongation),
        ("triangularity", outline.triangularity()),
        ("triangularity_upper", outline.triangularities[0]),
        ("triangularity_lower", outline.triangularities[1]),
        ("field_min", least),
        ("field_max", most),
        ("reference_field", facts.reference_field),
        ("pressure", facts.pressure[0]),
        ("volume_derivative", facts.volume_slope),
    ]));
    details.extend(
        facts
            .tabulated
            .into_iter()
            .flat_map(|[q, s]| numbers([("safety_factor_tabulated", q), ("magnetic_shear_tabulated", s)])),
    );
    details
}

/// The ranges of flux in which the file supports each of these surfaces.
fn sound_ranges(equilibrium: &dyn Equilibrium, surfaces: &[Box<dyn FluxSurface>]) -> Vec<[f64; 2]> {
    let stretches = surfaces.split(|surface| equilibrium.doubts(surface.facts()).is_err());
    stretches.filter_map(|own| Some([own.first()?, own.last()?].map(|surface| surface.facts().flux))).collect()
}

pub fn describe(equilibrium: &dyn Equilibrium, options: &InspectOptions) -> Result<Description, Error> {
    let (device, flux) = (equilibrium.device(), options.flux);
    let outside =
        |cause: String| Error::Refused(format!("{}: {cause}\n  help: give another --flux", options.file.display()));
    if !FLUX_RANGE.contains(&flux) {
        return Err(outside(format!("the flux {flux} is outside the plasma, whose surfaces are {FLUX_RANGE:?}")));
    }
    let all: Vec<_> =
        (2..=40).filter_map(|n| equilibrium.surface((f64::from(n) / 40.0).powi(2).min(0.99)).ok()).collect();
    let (surface, sound) = (equilibrium.surface(flux).map_err(outside)?, sound_ranges(equilibrium, &all));
    let listed = sound.iter().map(|[from, to]| format!("{from:.3} to {to:.3}")).collect::<Vec<_>>().join(", ");
    let unsupported = |cause: String| {
        let help = match &*listed {
            "" => "no surface is sound; compute the equilibrium again, more accurately".into(),
            listed => format!("give another --flux; the sound surfaces are {listed}"),
        };
        Error::Refused(format!("{}: {cause}\n  help: {help}", options.file.display()))
    };
    let checks = equilibrium.checks(surface.facts()).map_err(unsupported)?;
    let warnings = judge(&checks, flux).map_err(unsupported)?;
    let checks = numbers(checks.iter().map(|check| (check.name, check.discrepancy)));
    let mut properties = numbers([("minor_radius", device.minor_radius)]);
    properties.extend(numbers(device.properties.iter().map(|(&name, &value)| (name, value))));
    let (details, miller) = (
        details(&*surface, device.minor_radius),
        device.axisymmetric.then(|| miller(equilibrium, &*surface)).flatten(),
    );
    let against = |value: fn(&plasma::equilibrium::Facts) -> f64| {
        all.iter().map(|surface| value(surface.facts())).collect::<Vec<_>>()
    };
    let places = options.at.iter().map(|&[theta, phi]| (theta, phi, surface.place(theta, phi)));
    let points: Vec<Numbers> = places
        .map(|(theta, phi, place)| {
            numbers([
                ("theta", theta),
                ("phi", phi),
                ("major_radius", place.major),
                ("height", place.height),
                ("field", place.field),
            ])
        })
        .collect();

    let mut tables = vec![Table::of_numbers("equilibrium", &properties), Table::of_numbers("surface", &details)];
    tables.extend((!checks.is_empty()).then(|| Table::of_numbers("its discrepancies", &checks)));
    tables.extend(miller.iter().map(|miller| Table::of_numbers("its Miller shape", miller)));
    let line = surface.field_line(Default::default()).ok().filter(|line| line.torus(0.0).is_some());
    let fit = line.map(|line| (Miller::fit(&*line, USUAL_HARMONICS), line));
    let extended = fit.as_ref().map(|(shape, line)| {
        let balance = [
            ("safety_factor", line.safety_factor()),
            ("magnetic_shear", line.shear(shape.radius)),
            ("beta_gradient", line.beta_gradient()),
        ];
        let lists = shape.lists().map(|(key, list)| {
            (key, json!(list), format!("[{}]", Vec::from_iter(list.into_iter().map(number)).join(", ")))
        });
        Vec::from_iter(
            shape
                .numbers()
                .into_iter()
                .chain(balance)
                .map(|(key, value)| (key, json!(value), number(value)))
                .chain(lists),
        )
    });
    let rows = extended.iter().flatten().map(|(key, _, text)| vec![key.to_string(), text.clone()]);
    tables.extend(extended.is_some().then(|| Table::new(&["its extended Miller shape, in a", "value"], rows)));
    tables.extend(points.iter().map(|point| Table::of_numbers("point", point)));
    let mut json = json!({
        "kind": device.kind.name(),
        "convention": device.convention,
        "equilibrium": properties,
        "surface": details,
        "discrepancies": checks,
        "sound_fluxes": sound,
        "profiles": {
            "flux": against(|facts| facts.flux),
            "rho_toroidal": against(|facts| facts.rho_toroidal[0]),
            "radius": against(|facts| facts.radius),
            "safety_factor": against(|facts| facts.safety_factor[0]),
            "magnetic_shear": against(|facts| facts.safety_factor[1]),
            "pressure": against(|facts| facts.pressure[0]),
        },
    });
    miller.inspect(|miller| json["miller"] = json!(miller));
    extended.into_iter().flatten().for_each(|(key, value, _)| json["extended_miller"][key] = value);
    if !points.is_empty() {
        json["points"] = json!(points);
    }
    let introduction =
        format!("A {} file, in SI units: {}. Sound surfaces: flux {listed}.", device.kind.name(), device.convention);
    let mut description = Description { json, page: Page { introduction, tables, ..Page::default() }, warnings };

    let (angles, period): (Vec<f64>, _) =
        ((0..=128).map(|n| TAU * f64::from(n) / 128.0 - PI).collect(), TAU / device.field_periods as f64);
    let sections: &[f64] = if device.axisymmetric { &[0.0] } else { &[0.0, 0.25, 0.5] };
    let section = |surface: &dyn FluxSurface, phi: f64| {
        let places = (0..=192).map(|n| surface.place(TAU * f64::from(n) / 192.0, phi));
        places.map(|place| (place.major, place.height)).chain([(f64::NAN, 0.0)]).collect::<Vec<_>>()
    };
    let nested = |part: &f64| Curve {
        label: if device.axisymmetric {
            String::new()
        } else {
            format!("φ = {}°", (part * period.to_degrees()).round())
        },
        points: all
            .iter()
            .rev()
            .step_by(if device.axisymmetric { 4 } else { 10 })
            .flat_map(|surface| section(&**surface, part * period))
            .collect(),
        ..Curve::default()
    };
    let chosen = Curve { label: format!("flux {}", number(flux)), points: section(&*surface, 0.0), ..Curve::default() };
    let curves = sections.iter().map(nested).chain([chosen]).collect();
    description.draw(
        "surfaces",
        "Flux surfaces.",
        Lines { labels: ["R (m)", "Z (m)"], curves, to_scale: true, ..Lines::default() }.svg(),
    )?;

    let (label, fluxes) = (if device.kind.is_spatial() { "s" } else { "ψ_{N}_" }, against(|facts| facts.flux));
    let mut twist = vec![Curve::new("ŝ", &fluxes, against(|facts| facts.safety_factor[1]))];
    twist.insert(
        0,
        match device.kind {
            Kind::Vmec | Kind::Desc => Curve::new("ι", &fluxes, against(|facts| facts.rotational_transform)),
            _ => Curve::new("q", &fluxes, against(|facts| facts.safety_factor[0])),
        },
    );
    // The shear is infinite at a separatrix.
    twist[1].points.retain(|point| point.0 < 0.92 || device.kind.is_spatial());
    description.plot("twist", "The field lines' twist and its shear.", [label, ""], twist)?;
    let pressure = Curve::new("", &fluxes, against(|facts| 1e-3 * facts.pressure[0]));
    description.plot("pressure", "The equilibrium's pressure.", [label, "p (kPa)"], vec![pressure])?;
    let outlines: Vec<(f64, Outline)> =
        all.iter().rev().step_by(3).map(|surface| (surface.facts().flux, surface.outline(0.0))).collect();
    let shape = |label: &str, value: fn(&Outline) -> f64| Curve {
        label: math(label),
        points: outlines.iter().map(|(flux, outline)| (*flux, value(outline))).collect(),
        ..Curve::default()
    };
    let curves = vec![
        shape("κ", |outline| outline.elongation),
        shape("δ_{upper}_", |outline| outline.triangularities[0]),
        shape("δ_{lower}_", |outline| outline.triangularities[1]),
    ];
    description.plot("shape", "Elongation and triangularity, at φ = 0.", [label, ""], curves)?;
    let along = angles.iter().map(|&theta| surface.place(theta, theta / surface.facts().rotational_transform).field);
    let curve = Curve::new("", &angles.iter().map(|theta| theta / PI).collect::<Vec<_>>(), along);
    description.plot(
        "field",
        "The field strength along one turn of the field line α = 0.",
        ["θ/π", "|B| (T)"],
        vec![curve],
    )?;
    Ok(description)
}
