//! A prediction's tables, plots and arrays.

use super::outcome::{Kind, NAMES, Point, Prediction, Profile, Whole};
use report::plot::{Curve, Drawn, Lines, math};
use report::{Page, Table, number, percent, uncertain};
use run::records::Records;
use serde_json::json;
use transport::Channel;

const PLOTS: [&str; 4] = ["plots/temperatures.svg", "plots/density.svg", "plots/powers.svg", "plots/rounds.svg"];
const SYMBOLS: [&str; 3] = ["T_{e}_", "T_{i}_", "n_{e}_"];
const SPECIES: [&str; 2] = ["electron", "ion"];
/// A profile has an error bar at every so many of its points.
const BAR_SPACING: usize = 4;

pub fn file_names() -> Vec<String> {
    PLOTS.map(String::from).into()
}

/// The species whose temperature was found.
fn evolved(prediction: &Prediction) -> impl Iterator<Item = &'static str> {
    prediction.evolve.iter().filter_map(|&channel| SPECIES.get(channel as usize).copied())
}

fn tables(prediction: &Prediction) -> Vec<Table> {
    let heat = prediction.points.iter().flat_map(|point| {
        evolved(prediction).map(move |name| {
            let own = &point.species[name];
            let values = [own.temperature_kiloelectronvolts, own.temperature_gradient].map(number);
            let powers = [own.target_megawatts, own.neoclassical_heat * point.megawatts].map(number);
            let carried = uncertain(own.power_megawatts, Some(own.heat_error * point.megawatts));
            [&[point.radius.to_string(), name.into()], &values[..], &[carried], &powers].concat()
        })
    });
    let particles = prediction.points.iter().filter(|_| prediction.evolve.contains(&Channel::Density)).map(
        |Point { radius, particles: own, .. }| {
            let density = own.density * prediction.references["density_per_cubic_metre"];
            [*radius, density, own.density_gradient, own.per_second.mean, own.target_per_second].map(number).into()
        },
    );
    type Figure = fn(&Whole) -> f64;
    let figures: [(&str, Figure); 5] = [
        ("stored energy (MJ)", |own| own.stored_energy_megajoules),
        ("confinement time (s)", |own| own.confinement_time_seconds),
        ("heating (MW)", |own| own.heating_megawatts),
        ("radiation (MW)", |own| own.radiation_megawatts),
        ("fusion power (MW)", |own| own.fusion_power_megawatts),
    ];
    let whole = prediction.whole.iter().zip(&prediction.errors).flat_map(|(own, errors)| {
        let shown = |value: f64, error: f64| {
            if error > 1e-6 * value.abs() { uncertain(value, Some(error)) } else { number(value) }
        };
        figures.map(|(name, of)| vec![name.into(), shown(of(own), of(errors)), number(of(&prediction.measured))])
    });
    let distances =
        prediction.distance_from_measured.iter().map(|(name, &own)| vec![name.replace('_', " "), percent(own)]);
    let [status, model] =
        [json!(prediction.status), json!(prediction.model)].map(|own| own.as_str().unwrap_or_default().into());
    vec![
        Table::new(&["r/a", "species", "T (keV)", "a/L_T", "carried (MW)", "target (MW)", "neoclassical (MW)"], heat),
        Table::new(&["r/a", "n (1/m³)", "a/L_n", "carried (1/s)", "target (1/s)"], particles),
        Table::new(&["", "predicted", "of the file's profiles"], whole),
        Table::new(&["profile", "rms distance from the file's"], distances),
        Table::new(&["status", "model", "evaluations"], [vec![status, model, prediction.evaluations.to_string()]]),
    ]
}

fn figures(prediction: &Prediction) -> Drawn<[Option<(&'static str, String)>; 4]> {
    let lines = |caption: &'static str, labels: [&str; 2], logarithmic: bool, curves: Vec<Curve>| {
        let drawn = || {
            Lines { labels, curves, logarithmic: [false, logarithmic], ..Lines::default() }
                .svg()
                .map(|svg| (caption, svg))
        };
        (!prediction.points.is_empty()).then(drawn).transpose()
    };
    let profiles = |channels: &[Channel], unit: f64| {
        let each = channels.iter().flat_map(|&channel| {
            let (Profile { measured, predicted }, symbol) =
                (&prediction.profiles[channel as usize], SYMBOLS[channel as usize]);
            let bars = predicted
                .iter()
                .enumerate()
                .map(|(n, own)| if n % BAR_SPACING == 0 { own.error / unit } else { f64::NAN });
            let found = Curve {
                errors: bars.collect(),
                ..Curve::new(math(symbol), &prediction.radii, predicted.iter().map(|own| own.mean / unit))
            };
            let given = Curve::new(
                math(&format!("{symbol} of the file")),
                &prediction.radii,
                measured.iter().map(|own| own / unit),
            );
            prediction.evolve.contains(&channel).then_some(found).into_iter().chain([given])
        });
        each.collect()
    };
    let radii = Vec::from_iter(prediction.points.iter().map(|point| point.radius));
    let powers = evolved(prediction).flat_map(|name| {
        let values = |of: fn(&Kind) -> f64| {
            prediction.points.iter().map(move |point| of(&point.species[name]) * point.megawatts)
        };
        let carried = Curve {
            errors: values(|own| own.heat_error).collect(),
            ..Curve::new(format!("{name}s"), &radii, values(|own| own.heat))
        };
        [carried.marked(), Curve::new(format!("{name}s' target"), &radii, values(|own| own.target_heat))]
    });
    let rounds = Vec::from_iter((1..=prediction.misses.len()).map(|round| round as f64));
    let misses = vec![Curve::new("", &rounds, prediction.misses.iter().copied()).marked()];
    Ok([
        lines(
            "The temperatures, with one standard error, and the profile file's.",
            ["r/a", "T (keV)"],
            false,
            profiles(&Channel::ALL[..2], 1.0),
        )?,
        lines("The density.", ["r/a", "n (10^{19}^/m^{3}^)"], false, profiles(&Channel::ALL[2..], 1e19))?,
        lines(
            "The power that crosses each surface, and that which must.",
            ["r/a", "power (MW)"],
            false,
            powers.collect(),
        )?,
        lines("The largest miss of any target in each round.", ["round", "relative miss"], true, misses)?
            .filter(|_| rounds.len() > 1),
    ])
}

fn records(prediction: &Prediction) -> Records {
    let mut records = Records::default();
    let axis = [records.coordinate("radius", "1", "r/a", prediction.radii.clone())];
    for ((name, unit), Profile { measured, predicted }) in
        NAMES.into_iter().zip(["keV", "keV", "1/m^3"]).zip(&prediction.profiles)
    {
        let words = name.replace('_', " ");
        records.add(
            &format!("measured_{name}"),
            &axis,
            unit,
            &format!("{words} of the profile file"),
            measured.iter().copied(),
        );
        if !predicted.is_empty() {
            records.add(name, &axis, unit, &words, predicted.iter().map(|own| own.mean));
            records.add(
                &format!("{name}_error"),
                &axis,
                unit,
                &format!("standard error of the {words}"),
                predicted.iter().map(|own| own.error),
            );
        }
    }
    records.attributes.insert("status".into(), json!(prediction.status).as_str().unwrap_or_default().into());
    if prediction.points.is_empty() {
        return records;
    }
    let radii = prediction.points.iter().map(|point| point.radius).collect();
    let axis = [records.coordinate("matched_radius", "1", "r/a at which the fluxes are matched", radii)];
    for name in SPECIES {
        let values = |of: fn(&Kind) -> f64| {
            prediction.points.iter().map(move |point| of(&point.species[name]) * point.megawatts)
        };
        records.add(
            &format!("{name}_power"),
            &axis,
            "MW",
            &format!("power that the {name}s carry"),
            values(|own| own.heat),
        );
        records.add(&format!("{name}_power_error"), &axis, "MW", "its standard error", values(|own| own.heat_error));
        records.add(
            &format!("{name}_target"),
            &axis,
            "MW",
            &format!("power that the {name}s must carry"),
            values(|own| own.target_heat),
        );
    }
    records
}

pub fn page(prediction: &Prediction, title: &str) -> Drawn<(Page, Records)> {
    let drawn = PLOTS.into_iter().zip(figures(prediction)?);
    let page = Page {
        title: title.into(),
        introduction: "The profiles at which turbulence and collisions carry off what the sources put in.".into(),
        warnings: prediction.warnings.clone(),
        tables: tables(prediction),
        figures: drawn
            .filter_map(|(file, figure)| figure.map(|(caption, svg)| (file.into(), caption.into(), svg)))
            .collect(),
        ..Page::default()
    };
    Ok((page, records(prediction)))
}
