//! A profile file by itself. Gradients along r need an equilibrium, and `gyrant check` shows them.

use super::description::Description;
use crate::options::InspectOptions;
use formats::Kind;
use formats::profiles::Profiles;
use indexmap::IndexMap;
use plasma::profiles::{Measured, measure};
use report::plot::Curve;
use report::{Page, Table, number};
use run::Error;
use serde_json::{Map, Value, json};

pub fn describe(kind: Kind, file: &Profiles, options: &InspectOptions) -> Result<Description, Error> {
    let outside = |cause| Error::Refused(format!("{}: {cause}\n  help: give another --flux", options.file.display()));
    let (species, notes) = measure(file, options.flux, Default::default()).map_err(outside)?;
    let mut profiles = IndexMap::<String, [Vec<f64>; 3]>::new();
    for flux in (0..=200).map(|n| f64::from(n) / 200.0) {
        for own in measure(file, flux, Default::default()).into_iter().flat_map(|(species, _)| species) {
            let columns = profiles.entry(own.name).or_default();
            columns
                .iter_mut()
                .zip([flux, own.density[0], own.temperature[0]])
                .for_each(|(column, value)| column.push(value));
        }
    }
    let values = |s: &Measured| {
        [
            s.charge,
            s.mass,
            s.density[0],
            s.temperature[0],
            -s.density[1] / s.density[0],
            -s.temperature[1] / s.temperature[0],
        ]
    };
    let keys = [
        "charge",
        "mass",
        "density",
        "temperature_kiloelectronvolts",
        "density_gradient_in_flux",
        "temperature_gradient_in_flux",
    ];
    let named = |s: &Measured| {
        (s.name.clone(), Value::Object(keys.map(String::from).into_iter().zip(values(s).map(Value::from)).collect()))
    };
    let column = |(name, [flux, density, temperature]): (&String, &[Vec<f64>; 3])| {
        (name.clone(), json!({ "flux": flux, "density": density, "temperature_kiloelectronvolts": temperature }))
    };
    let json = json!({
        "kind": kind.name(),
        "flux": options.flux,
        "species": species.iter().map(named).collect::<Map<_, _>>(),
        "notes": notes,
        "unused": file.unused,
        "profiles": profiles.iter().map(column).collect::<Map<_, _>>(),
    });
    let (symbol, axis) = (file.label.symbol(), ["ψ_{N}_", "ρ_{tor}_", "r/a"][file.label as usize]);
    let [by_density, by_temperature] =
        ["n", "T"].map(|name| format!("−d ln {name}/d{}", symbol.replace("r/a", "(r/a)")));
    let heading =
        ["species", "charge", "mass/m_D", "density (1/m³)", "temperature (keV)", &by_density, &by_temperature];
    let rows = species.iter().map(|s| [s.name.clone()].into_iter().chain(values(s).map(number)).collect());
    let unused = (!file.unused.is_empty()).then(|| format!("unused are {}", file.unused.join(", ")));
    let introduction =
        [format!("The {} at its {symbol} = {}", kind.name(), options.flux)].into_iter().chain(notes).chain(unused);
    let page = Page {
        introduction: introduction.collect::<Vec<_>>().join("; ") + ".",
        tables: vec![Table::new(&heading, rows)],
        ..Page::default()
    };
    let mut description = Description::new(json, page);
    for (name, label, column, scale) in
        [("density", "n (10^{19}^ m^{−3}^)", 1, 1e-19), ("temperature", "T (keV)", 2, 1.0)]
    {
        let curves =
            profiles.iter().map(|(name, own)| Curve::new(name, &own[0], own[column].iter().map(|value| scale * value)));
        description.plot(name, &format!("Each species' {name}."), [axis, label], curves.collect())?;
    }
    if let Some((name, Err(error))) = &file.rotation {
        description.warnings.push(format!("the rotation `{name}` cannot be read: {error}"));
    }
    if let Some((name, Ok(curve))) = file
        .rotation
        .as_ref()
        .filter(|(_, curve)| curve.iter().flat_map(|curve| &curve.values).any(|value| value.is_finite()))
    {
        let curve = Curve::new("", &curve.flux, curve.values.iter().map(|value| 1e-3 * value));
        description.plot(
            "rotation",
            &format!("Rotation along the plasma current, from {name}."),
            [axis, "Ω (krad/s)"],
            vec![curve],
        )?;
    }
    Ok(description)
}
