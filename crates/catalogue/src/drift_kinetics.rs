//! How the results of a neoclassical run are shown.

use neoclassical::monoenergetic::Monoenergetic;
use neoclassical::summary::{DETAILS, EFFECTIVE_RIPPLE, MONOENERGETIC};
use neoclassical::{Grid, State};
use report::plot::{Curve, Drawn, Lines, MOST_CURVES, Map, plain};
use report::{Data, Figure, Layout, Quantity, Reading, Series, Table, number, percent, uncertain};
use run::summary::{Mean, ModeStatus, Summary};

pub const LAYOUT: Layout = Layout {
    units: "Fluxes are in gyro-Bohm units, flows in ρ* v_ref B_ref, and the radial electric field in T_ref/(e L_ref).",
    tables,
    figures: &[FIGURES],
    series,
    quantities: QUANTITIES,
};

const FIELD: &str = "E_{r}_ (T_{ref}_/eL_{ref}_)";
const COLLISIONALITY: &str = "ν/v (1/L_{ref}_)";

fn mean(own: Mean) -> String {
    if own.error > 1e-5 * own.mean.abs() { uncertain(own.mean, Some(own.error)) } else { number(own.mean) }
}

fn status(converged: bool) -> String {
    if converged { ModeStatus::Converged } else { ModeStatus::Unconverged }.name().into()
}

fn root(own: &State) -> Vec<String> {
    let heat = Vec::from_iter(own.species.iter().map(|(name, own)| format!("{name} {}", number(own.heat.mean))));
    let stable = if own.stable == Some(true) { "yes" } else { "no" };
    vec![mean(own.field), stable.into(), heat.join(", "), status(own.unconverged.is_none())]
}

fn point(own: &Monoenergetic) -> Vec<String> {
    let (place, values) = ([own.collisionality, own.electric_field], [own.radial, own.bootstrap, own.parallel]);
    place.map(number).into_iter().chain(values.map(mean)).chain([status(own.converged)]).collect()
}

fn tables(summary: &Summary) -> Vec<Table> {
    let (mut tables, mut quantities) = (Vec::new(), Vec::new());
    if let Some(details) = summary.get(DETAILS) {
        let state = &details.state;
        let species = state.species.iter().map(|(name, own)| {
            let values = [own.heat, own.particle, own.flow].map(mean);
            [name.clone()].into_iter().chain(values).chain([status(state.unconverged.is_none())]).collect()
        });
        tables.push(Table::new(&["species", "heat flux", "particle flux", "flow ⟨u∥B⟩", "status"], species));
        let physical = summary.fluxes.iter().filter(|(_, own)| own.power_megawatts.is_some()).map(|(name, own)| {
            let values = [own.power_megawatts, own.heat_diffusivity_square_metres_per_second, own.particles_per_second];
            [name.clone()].into_iter().chain(values.map(|own| own.map_or("–".into(), |own| number(own.mean)))).collect()
        });
        tables.push(Table::new(&["species", "power (MW)", "χ (m²/s)", "particles (1/s)"], physical));
        tables.push(Table::new(&["ambipolar root", "stable", "heat flux", "status"], details.roots.iter().map(root)));
        let relative = state.conductivity.zip(details.spitzer_conductivity);
        let named = [
            ("radial electric field", Some(state.field)),
            ("radial electric field (kV/m)", details.radial_electric_field_kilovolts_per_metre),
            ("bootstrap current ⟨j·B⟩", state.bootstrap_current),
            ("bootstrap current ⟨j·B⟩/B_ref (A/m²)", details.bootstrap_current_amperes_per_square_metre),
            ("conductivity", state.conductivity),
            (
                "conductivity over Spitzer's",
                relative.map(|(own, unit)| Mean { mean: own.mean / unit, error: own.error / unit }),
            ),
            ("conductivity (S/m)", details.conductivity_siemens_per_metre),
        ];
        quantities.extend(named.into_iter().filter_map(|(name, value)| Some(vec![name.into(), mean(value?)])));
        quantities.extend(
            Grid::NAMES.iter().zip(state.grid.0).map(|(name, size)| vec![name.replace('_', " "), size.to_string()]),
        );
        quantities.push(vec!["largest error".into(), percent(state.error)]);
    }
    quantities.extend(summary.get(EFFECTIVE_RIPPLE).map(|own| vec!["effective ripple".into(), mean(own)]));
    let points = summary.get(MONOENERGETIC).unwrap_or_default();
    tables.push(Table::new(&["ν/v", "E_r/v", "D₁₁", "D₃₁", "D₃₃", "status"], points.iter().map(point)));
    tables.push(Table::new(&["quantity", "value"], quantities));
    tables.push(Table::of_numbers("surface and references", summary.surface.iter().chain(&summary.references)));
    tables
}

fn ambipolarity(data: &Data) -> Option<Drawn<String>> {
    let (fields, details) = (data.values("scanned_field")?, data.summary.get(DETAILS)?);
    let mut total = vec![0.0; fields.len()];
    let mut curves = Vec::new();
    for (name, row) in details.state.species.keys().zip(data.records.variables.get("scanned_charge_flux")?.rows()) {
        total.iter_mut().zip(row).for_each(|(total, own)| *total += own);
        curves.push(Curve::new(plain(name), fields, row.iter().copied()));
    }
    curves.truncate(MOST_CURVES - 2);
    curves.push(Curve::new("total", fields, total));
    let mut roots = Curve { label: "roots".into(), ..Curve::default() };
    details.roots.iter().for_each(|own| roots.mark(own.field.mean, [Some(0.0), None], own.stable == Some(true)));
    curves.push(roots);
    Some(Lines { labels: [FIELD, "ZΓ (gyro-Bohm)"], curves, ..Lines::default() }.svg())
}

fn against_collisionality(
    data: &Data,
    label: &str,
    logarithmic: bool,
    part: fn(&Monoenergetic) -> Mean,
) -> Option<Drawn<String>> {
    let mut points = data.summary.get(MONOENERGETIC)?;
    points.sort_by(|a, b| {
        a.electric_field.total_cmp(&b.electric_field).then(a.collisionality.total_cmp(&b.collisionality))
    });
    let curve = |points: &[Monoenergetic]| {
        let mut curve = Curve { label: format!("E_{{r}}_/v = {}", points[0].electric_field), ..Curve::default() };
        points.iter().for_each(|own| {
            curve.mark(own.collisionality, [Some(part(own).mean), Some(part(own).error)], own.converged)
        });
        curve
    };
    let curves = points.chunk_by(|a, b| a.electric_field == b.electric_field).map(curve).take(MOST_CURVES).collect();
    Some(Lines { labels: [COLLISIONALITY, label], curves, logarithmic: [true, logarithmic], ..Lines::default() }.svg())
}

fn field_strength(data: &Data) -> Option<Drawn<String>> {
    let (theta, values, label) = (data.values("boozer_theta")?, data.values("field_strength")?, "B (B_{ref}_)");
    Some(match data.values("boozer_zeta") {
        Some(zeta) => Map { labels: ["ζ", "θ", label], x: zeta, y: theta, values, to_scale: false }.svg(),
        None => Lines {
            labels: ["θ", label],
            curves: vec![Curve::new("", theta, values.iter().copied())],
            ..Lines::default()
        }
        .svg(),
    })
}

const FIGURES: &[Figure] = &[
    Figure {
        name: "ambipolarity",
        caption: "The charge that each species carries across the surface, on the coarse grid of the search. The roots are \
                  refined, and the stable ones are filled.",
        draw: ambipolarity,
    },
    Figure {
        name: "radial-coefficient",
        caption: "The monoenergetic coefficient of radial transport.",
        draw: |data| against_collisionality(data, "D_{11}_", true, |own| own.radial),
    },
    Figure {
        name: "bootstrap-coefficient",
        caption: "The monoenergetic coefficient of the bootstrap current.",
        draw: |data| against_collisionality(data, "D_{31}_", false, |own| own.bootstrap),
    },
    Figure { name: "field-strength", caption: "The field's strength in Boozer's angles.", draw: field_strength },
];

fn series(summary: &Summary) -> Vec<Series> {
    let converged = f64::from(summary.convergence == Some(ModeStatus::Converged));
    let mut all = vec![Series { name: "converged".into(), units: "1", axis: None, values: vec![converged] }];
    let mut add = |name: &str, units: &'static str, axis: Option<&str>, values: Vec<Mean>| {
        let [means, errors] = [0, 1].map(|n| values.iter().map(|own| [own.mean, own.error][n]).collect::<Vec<_>>());
        let both =
            [(name.into(), means), (format!("{name}_error"), errors)].into_iter().filter(|own| !own.1.is_empty());
        all.extend(both.map(|(name, values)| Series { name, units, axis: axis.map(Into::into), values }));
    };
    if let Some(details) = summary.get(DETAILS) {
        let state = details.state;
        for (name, own) in &state.species {
            add(&format!("{name}_flow"), "rho_star v_ref B_ref", None, vec![own.flow]);
        }
        add("bootstrap_current", "rho_star e n_ref v_ref B_ref", None, Vec::from_iter(state.bootstrap_current));
        add("conductivity", "e^2 n_ref L_ref/(m_ref v_ref)", None, Vec::from_iter(state.conductivity));
        add("radial_electric_field", "T_ref/(e L_ref)", None, vec![state.field]);
        add("ambipolar_roots", "T_ref/(e L_ref)", Some("root"), details.roots.iter().map(|own| own.field).collect());
    }
    add("effective_ripple", "1", None, Vec::from_iter(summary.get(EFFECTIVE_RIPPLE)));
    let (points, axis) = (summary.get(MONOENERGETIC).unwrap_or_default(), Some("monoenergetic_point"));
    add("monoenergetic_radial", "1/(L_ref B_ref^2)", axis, points.iter().map(|own| own.radial).collect());
    add("monoenergetic_bootstrap", "1/B_ref", axis, points.iter().map(|own| own.bootstrap).collect());
    add("monoenergetic_parallel", "L_ref", axis, points.iter().map(|own| own.parallel).collect());
    all
}

fn reading(summary: &Summary, part: fn(&State) -> Option<Mean>) -> Vec<Reading> {
    let state = summary.get(DETAILS).map(|own| own.state);
    let reading = |state: State| {
        let Mean { mean, error } = part(&state)?;
        Some(Reading {
            label: String::new(),
            value: Some(mean),
            error: Some(error),
            trusted: state.unconverged.is_none(),
        })
    };
    Vec::from_iter(state.and_then(reading))
}

const QUANTITIES: &[Quantity] = &[
    Quantity {
        name: "bootstrap-current",
        label: "⟨j·B⟩ (ρ* e n_{ref}_ v_{ref}_ B_{ref}_)",
        read: |summary| reading(summary, |state| state.bootstrap_current),
    },
    Quantity {
        name: "ambipolar-field",
        label: FIELD,
        read: |summary| reading(summary, |state| state.stable.map(|_| state.field)),
    },
];
