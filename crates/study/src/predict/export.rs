//! The predicted profiles as an input.gacode. If the profile file is one, all that has not changed in it is kept.

use catalogue::Case;
use formats::gacode::{Block, rewrite};
use plasma::profiles::{KILOELECTRONVOLT, Measured};
use plasma::{Layer, Machine};
use run::Error;
use transport::PlasmaBalance;

pub const FILE: &str = "input.gacode";
/// `qbrem` takes all radiation, and the case's own sources go where a wave's and a beam's would.
const RADIATION: [&str; 2] = ["qsync", "qline"];
const SUPPLY: [&str; 7] = ["qohme", "qbeame", "qbeami", "qione", "qioni", "qcxi", "qpar_wall"];

/// The density at a radius, from what lies within each layer.
fn density(layers: &[Layer], within: &dyn Fn(usize) -> f64, radius: f64) -> f64 {
    let nearest = layers.partition_point(|layer| layer.radius < radius - 1e-9).clamp(1, layers.len() - 2);
    let volume =
        |pair: &[Layer]| 0.5 * (pair[0].volume_slope + pair[1].volume_slope) * (pair[1].radius - pair[0].radius);
    (within(nearest + 1) - within(nearest - 1)) / layers[nearest - 1..=nearest + 1].windows(2).map(volume).sum::<f64>()
}

/// What a file has beside its profiles.
fn heading(machine: &Machine, radii: &[f64], species: &[Measured]) -> Option<Vec<(&'static str, Block)>> {
    let ((columns, toroidal_flux), ions) = (machine.columns(radii)?, &species[1..]);
    let words = |word: &dyn Fn(&Measured) -> String| Block::Words(ions.iter().map(word).collect());
    let scalars = [
        ("nexp", Block::Words(vec![radii.len().to_string()])),
        ("nion", Block::Words(vec![ions.len().to_string()])),
        ("name", words(&|own| own.name.clone())),
        ("type", words(&|own| if own.is_fast() { "[fast]" } else { "[therm]" }.into())),
        ("masse", Block::numbers([2.0 * species[0].mass])),
        ("mass", Block::numbers(ions.iter().map(|own| 2.0 * own.mass))),
        ("ze", Block::numbers([-1.0])),
        ("z", Block::numbers(ions.iter().map(|own| own.charge))),
        ("torfluxa", Block::numbers([toroidal_flux])),
    ];
    let columns = columns
        .into_iter()
        .map(|(name, unit, values)| (name, Block::Table(unit, values.into_iter().map(|own| vec![own]).collect())));
    Some(scalars.into_iter().chain(columns).collect())
}

pub fn text(balance: &PlasmaBalance, gradients: &[f64], case: &Case) -> Result<String, Error> {
    let (machine, layers) = (case.machine().expect("it has layers"), &balance.layers);
    let (own_rows, lacking) =
        (machine.rows(), || Error::Failed("the equilibrium cannot be written as an input.gacode".into()));
    let path = case.keys.value("profiles.file").and_then(toml::Value::as_str).filter(|_| own_rows.is_some());
    let original = path.map(std::fs::read).transpose().map_err(Error::failed)?;
    let radii = own_rows.unwrap_or_else(|| layers.iter().map(|layer| layer.radius).collect());
    let rows = Vec::from_iter(
        machine.layers(&radii).ok_or_else(lacking)?.iter().map(|layer| balance.species_in(gradients, layer)),
    );
    let mut blocks =
        if original.is_some() { Vec::new() } else { heading(machine, &radii, &rows[0]).ok_or_else(lacking)? };
    let table = |unit: &'static str, row: &dyn Fn(&[Measured]) -> Vec<f64>| {
        Block::Table(unit, rows.iter().map(|own| row(own)).collect())
    };
    blocks.extend([
        ("ne", table("10^19/m^3", &|own| vec![1e-19 * own[0].density[0]])),
        ("ni", table("10^19/m^3", &|own| own[1..].iter().map(|ion| 1e-19 * ion.density[0]).collect())),
        ("te", table("keV", &|own| vec![own[0].temperature[0]])),
        ("ti", table("keV", &|own| own[1..].iter().map(|ion| ion.temperature[0]).collect())),
        (
            "ptot",
            table("Pa", &|all| {
                vec![all.iter().map(|own| own.density[0] * own.temperature[0] * KILOELECTRONVOLT).sum()]
            }),
        ),
    ]);
    let source = |unit: &'static str, within: &dyn Fn(usize) -> f64| {
        Block::Table(unit, radii.iter().map(|&radius| vec![density(layers, within, radius)]).collect())
    };
    let (powers, mut dropped) = (balance.powers(&balance.species(gradients)), RADIATION.to_vec());
    for (n, name) in ["qei", "qbrem", "qfuse", "qfusi"].into_iter().enumerate() {
        blocks.push((name, source("MW/m^3", &|layer| 1e-6 * powers[layer][n])));
    }
    if balance.settings.sources.is_some() {
        for (n, (name, unit, factor)) in
            [("qrfe", "MW/m^3", 1e-6), ("qrfi", "MW/m^3", 1e-6), ("qpar_beam", "1/m^3/s", 1.0)].into_iter().enumerate()
        {
            blocks.push((name, source(unit, &|layer| factor * balance.supplied(layer)[n])));
        }
        dropped.extend(SUPPLY);
    }
    Ok(rewrite(original.as_deref(), &blocks, &dropped))
}
