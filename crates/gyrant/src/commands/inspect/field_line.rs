//! The geometry along a case's flux tube, as the solver sees it.

use super::Description;
use crate::case_file::Case;
use crate::error::Error;
use plasma::Metric;
use report::plot::{Curve, math};
use report::{Page, Table, number};
use serde_json::json;
use std::f64::consts::PI;

type Column = (&'static str, &'static str, fn(&Metric) -> f64);

const COLUMNS: [Column; 9] = [
    ("field_strength", "|B|", |metric| metric.field_strength),
    ("parallel_gradient", "b·∇θ", |metric| metric.parallel_gradient),
    ("metric_xx", "g^{xx}^", |metric| metric.perpendicular[0]),
    ("metric_xy", "g^{xy}^", |metric| metric.perpendicular[1]),
    ("metric_yy", "g^{yy}^", |metric| metric.perpendicular[2]),
    ("gradient_drift_x", "∇B, x", |metric| metric.gradient_drift[0]),
    ("gradient_drift_y", "∇B, y", |metric| metric.gradient_drift[1]),
    ("curvature_drift_x", "κ, x", |metric| metric.curvature_drift[0]),
    ("curvature_drift_y", "κ, y", |metric| metric.curvature_drift[1]),
];

pub fn describe(case: &Case) -> Result<Description, Error> {
    let (line, turns) =
        (case.flux_tube("inspect")?.line(), case.to_json()["geometry"]["poloidal_turns"].as_f64().unwrap_or(1.0));
    let half = ((64.0 * turns).ceil() as i32).clamp(64, 4096);
    let angles: Vec<f64> = (-half..=half).map(|n| turns * f64::from(n) / f64::from(half)).collect();
    let metrics: Vec<Metric> = angles.iter().map(|angle| line.metric(PI * angle)).collect();
    let positions: Vec<[f64; 3]> = angles.iter().map(|angle| line.frame(PI * angle).position).collect();
    let (mut arrays, mut rows) = (
        json!({ "theta": angles.iter().map(|angle| PI * angle).collect::<Vec<_>>(), "position": positions }),
        Vec::new(),
    );
    for (name, _, value) in COLUMNS {
        let values: Vec<f64> = metrics.iter().map(value).collect();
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
    let mut description = Description {
        json: json!({ "kind": "case", "flux_gradient": line.flux_gradient(), "field_line": arrays }),
        page,
    };
    for (name, caption, columns) in [
        ("field", "The field.", 0..2),
        ("metric", "The metric across the field.", 2..5),
        ("drifts", "The magnetic drifts.", 5..9),
    ] {
        let curves = COLUMNS[columns]
            .iter()
            .map(|(_, label, value)| Curve::new(math(label), &angles, metrics.iter().map(value)));
        description.plot(name, caption, ["θ/π", ""], curves.collect())?;
    }
    Ok(description)
}
