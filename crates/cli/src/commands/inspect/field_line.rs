//! The geometry along a case's flux tube, as the solver sees it.

use super::description::Description;
use catalogue::Case;
use report::plot::{Curve, math};
use report::{Page, Table, number};
use run::Error;
use serde_json::json;
use std::f64::consts::PI;

const TURNS: run::Key<f64> = run::Key::named("geometry.poloidal_turns");
/// Those of [`plasma::Metric::NAMES`].
const LABELS: [&str; 9] = ["|B|", "b·∇θ", "g^{xx}^", "g^{xy}^", "g^{yy}^", "∇B, x", "∇B, y", "κ, x", "κ, y"];

pub fn describe(case: &Case) -> Result<Description, Error> {
    let (line, turns) = (case.flux_tube("inspect")?.line(), case.keys.get(&TURNS).unwrap_or(1.0));
    let half = ((64.0 * turns).ceil() as i32).clamp(64, 4096);
    let angles: Vec<f64> = (-half..=half).map(|n| turns * f64::from(n) / f64::from(half)).collect();
    let theta: Vec<f64> = angles.iter().map(|angle| PI * angle).collect();
    let columns = case.field_line(&theta)?;
    let positions: Vec<[f64; 3]> = angles.iter().map(|angle| line.frame(PI * angle).position).collect();
    let (mut arrays, mut rows) = (json!({ "theta": theta, "position": positions }), Vec::new());
    for (name, values) in columns.clone() {
        let range = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or_default());
        rows.push([vec![name.into(), number(values[half as usize])], range.map(number).into()].concat());
        arrays[name] = values.into();
    }
    let introduction = format!("The case's field line over {} poloidal turn(s), in its units.", number(turns));
    let page = Page {
        introduction,
        tables: vec![Table::new(&["quantity", "at θ = 0", "least", "greatest"], rows)],
        ..Page::default()
    };
    let mut description =
        Description::new(json!({ "kind": "case", "flux_gradient": line.flux_gradient(), "field_line": arrays }), page);
    description.warnings.extend(case.machine().iter().flat_map(|machine| machine.warnings.clone()));
    for (name, caption, parts) in [
        ("field", "The field.", 0..2),
        ("metric", "The metric across the field.", 2..5),
        ("drifts", "The magnetic drifts.", 5..9),
    ] {
        let curves = parts.map(|part| Curve::new(math(LABELS[part]), &angles, columns[part].1.clone()));
        description.plot(name, caption, ["θ/π", ""], curves.collect())?;
    }
    Ok(description)
}
