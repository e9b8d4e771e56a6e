//! A run's summary and arrays.

use crate::model::Model;
use crate::monoenergetic::Monoenergetic;
use crate::summary::{self, Details};
use crate::transport::{SpeciesTransport, Transport};
use plasma::{Boozer, References};
use run::Outcome;
use run::records::Records;
use run::summary::{Channels, Fluxes, Known, Mean};
use std::f64::consts::TAU;

const CHARGE: f64 = 1.602_176_634e-19;
const FIELD: &str = "T_ref/(e L_ref)";

fn with_error(records: &mut Records, [name, units, long_name]: [&str; 3], axes: &[(&str, usize)], values: &[Mean]) {
    records.add(name, axes, units, long_name, values.iter().map(|own| own.mean));
    let errors = values.iter().map(|own| own.error);
    records.add(&format!("{name}_error"), axes, units, &format!("discretisation error of the {long_name}"), errors);
}

/// |B| over one field period.
pub fn add_surface(records: &mut Records, surface: &Boozer) {
    let [poloidal, toroidal] = surface.orders().map(|order| (2 * order + 1).max(64));
    let angles = |count: usize, end: f64| (0..count).map(|n| end * n as f64 / count as f64).collect();
    let theta = records.coordinate("boozer_theta", "rad", "Boozer's poloidal angle", angles(poloidal, TAU));
    let name = "field strength on the surface";
    records.add("mean_gradient", &[], "1", "flux-surface average of |grad r|", [surface.mean_gradient]);
    if surface.is_axisymmetric() {
        return records.add("field_strength", &[theta], "B_ref", name, surface.field_on([poloidal, 1]));
    }
    let zeta = records.coordinate(
        "boozer_zeta",
        "rad",
        "Boozer's toroidal angle",
        angles(toroidal, TAU / surface.field_periods),
    );
    let field = surface.field_on([poloidal, toroidal]);
    let forwards = (0..toroidal).flat_map(|n| &field[(toroidal - n) % toroidal * poloidal..][..poloidal]);
    records.add("field_strength", &[zeta, theta], "B_ref", name, forwards.copied());
}

pub fn add_ripple(Outcome { summary, records }: &mut Outcome, ripple: Mean) {
    summary.sections.set(summary::EFFECTIVE_RIPPLE, &ripple);
    with_error(records, ["effective_ripple", "1", "effective ripple"], &[], &[ripple]);
}

pub fn add_monoenergetic(Outcome { summary, records }: &mut Outcome, points: &[Monoenergetic]) {
    if points.is_empty() {
        return;
    }
    summary.sections.set(summary::MONOENERGETIC, &points.to_vec());
    let axes = &[("monoenergetic_point", points.len())];
    records.add("monoenergetic_collisionality", axes, "1/L_ref", "nu/v", points.iter().map(|own| own.collisionality));
    records.add("monoenergetic_field", axes, "1", "E_r/(v B_ref)", points.iter().map(|own| own.electric_field));
    let names = [
        ["monoenergetic_radial", "1/(L_ref B_ref^2)", "coefficient D11"],
        ["monoenergetic_bootstrap", "1/B_ref", "coefficient D31"],
        ["monoenergetic_pinch", "1/B_ref", "coefficient D13"],
        ["monoenergetic_parallel", "L_ref", "coefficient D33"],
    ];
    for (n, names) in names.into_iter().enumerate() {
        let values = points.iter().map(|own| [own.radial, own.bootstrap, own.pinch, own.parallel][n]);
        with_error(records, names, axes, &Vec::from_iter(values));
    }
    summary.warnings.extend(points.iter().filter(|own| !own.converged).map(|own| {
        format!(
            "the monoenergetic coefficients at ν/v = {:.2e} and E_r/v = {:.2e} have not converged on {} × {} modes",
            own.collisionality, own.electric_field, own.pitch_modes, own.surface_modes
        )
    }));
}

fn details(model: &Model, Transport { state, roots, .. }: &Transport, references: Option<References>) -> Details {
    let in_si = |value: Option<Mean>, unit: fn(&References) -> f64| {
        value
            .zip(references.as_ref().map(unit))
            .map(|(own, unit)| Mean { mean: unit * own.mean, error: unit * own.error })
    };
    Details {
        state: state.clone(),
        roots: roots.clone(),
        spitzer_conductivity: state.conductivity.map(|_| model.spitzer_conductivity()),
        bootstrap_current_amperes_per_square_metre: in_si(state.bootstrap_current, |own| {
            CHARGE * own.density * own.speed() * own.gyroradius() / own.length
        }),
        conductivity_siemens_per_metre: in_si(state.conductivity, |own| {
            CHARGE * CHARGE * own.density * own.length * own.speed() / own.temperature
        }),
        radial_electric_field_kilovolts_per_metre: in_si(Some(state.field), |own| {
            1e-3 * own.temperature / (CHARGE * own.length)
        }),
    }
}

pub fn add_transport(
    Outcome { summary, records }: &mut Outcome,
    model: &Model,
    found: &Transport,
    references: Option<References>,
) {
    let Transport { state, roots, warnings, scan } = found;
    for (name, own) in &state.species {
        let total =
            Channels { heat: own.heat, particle: own.particle, momentum: Mean::UNKNOWN, toroidal_momentum: None };
        summary.fluxes.insert(name.clone(), Fluxes { total, ..Fluxes::default() });
    }
    summary.warnings.extend(state.unconverged.iter().map(|cause| format!("the transport has not converged: {cause}")));
    summary.warnings.extend_from_slice(warnings);
    let sections = &mut summary.sections;
    sections.set(summary::FLOWS, &state.species.iter().map(|(name, own)| (name.clone(), own.flow.mean)).collect());
    state.bootstrap_current.inspect(|own| sections.set(summary::BOOTSTRAP_CURRENT, &own.mean));
    state.conductivity.inspect(|own| sections.set(summary::CONDUCTIVITY, &own.mean));
    sections.set(summary::RADIAL_ELECTRIC_FIELD, &state.field.mean);
    if !scan.is_empty() {
        sections.set(summary::AMBIPOLAR_ROOTS, &roots.iter().map(|own| own.field.mean).collect());
    }
    sections.set(summary::DETAILS, &details(model, found, references));

    records.add_labels("species", "species", "kinetic species", state.species.keys().cloned());
    let species = ("species", state.species.len());
    let of_species = |part: fn(&SpeciesTransport) -> Mean| Vec::from_iter(state.species.values().map(part));
    with_error(records, ["particle_flux", "gyro-Bohm", "particle flux"], &[species], &of_species(|own| own.particle));
    with_error(records, ["heat_flux", "gyro-Bohm", "energy flux"], &[species], &of_species(|own| own.heat));
    with_error(
        records,
        ["flow", "rho_star v_ref B_ref", "parallel flow <u B>"],
        &[species],
        &of_species(|own| own.flow),
    );
    for (names, value) in [
        (["bootstrap_current", "rho_star e n_ref v_ref B_ref", "bootstrap current <j.B>"], state.bootstrap_current),
        (["conductivity", "e^2 n_ref L_ref/(m_ref v_ref)", "parallel conductivity"], state.conductivity),
        (["radial_electric_field", FIELD, "radial electric field"], Some(state.field)),
    ] {
        value.inspect(|&own| with_error(records, names, &[], &[own]));
    }
    let fields = Vec::from_iter(roots.iter().map(|own| own.field));
    with_error(records, ["ambipolar_roots", FIELD, "ambipolar field"], &[("root", roots.len())], &fields);
    let fields = scan.iter().filter_map(|values| values.last().copied()).collect();
    let along = records.coordinate("scanned_field", FIELD, "radial electric field of the search for roots", fields);
    let charges =
        model.species.iter().enumerate().flat_map(|(n, own)| scan.iter().map(move |values| own.charge * values[3 * n]));
    records.add(
        "scanned_charge_flux",
        &[species, along],
        "gyro-Bohm",
        "charge times particle flux, on a coarse grid",
        charges,
    );
}
