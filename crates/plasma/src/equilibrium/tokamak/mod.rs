//! The surfaces of a G-EQDSK, traced along rays from the magnetic axis.
//!
//! ```text
//! q = (F/2π) ∮ dl/(R |∇ψ|),      μ₀ I = ∮ |∇ψ| dl/R,      with ψ per radian
//! ```
//!
//! Whether the file's ψ is per radian is found by holding these against its own q or current.

mod checks;

use super::contour::{Contour, Periodic, RAYS};
use super::{Check, Device, Equilibrium, Facts, FluxSurface, LineChoice, MU_0, Place};
use crate::FieldLine;
use crate::analytic::Surface;
use crate::axisymmetric::{Axisymmetric, Section};
use formats::geqdsk::Geqdsk;
use formats::{FormatError, Kind};
use numerics::splines::{Bicubic, Spline, peak, root};
use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::sync::Arc;

/// ψ_N over R and Z, and how to find its contours.
struct Map {
    flux: Bicubic,
    axis: [f64; 2],
    stretch: f64,
    /// A ray is searched in steps of this length.
    step: f64,
    /// The grid's steps in R and Z.
    cells: [f64; 2],
    /// The nodes that the file leaves with no value, and that border on those with one.
    gaps: Vec<[f64; 2]>,
}

pub struct Tokamak {
    device: Device,
    map: Map,
    /// |ψ| from the axis to the boundary, per radian.
    span: f64,
    /// Against ψ_N.
    toroidal_field: Spline,
    pressure: Spline,
    /// The file's q, if it has one, and the ψ_N at which that ends.
    table: Option<(Spline, f64)>,
    /// Whether F is constant.
    prescribed: bool,
    toroidal_flux: Spline,
}

struct Traced {
    facts: Facts,
    contour: Arc<Contour>,
    /// dν/dθ, up to a factor.
    pitch: Periodic,
    span: f64,
}

fn angles() -> impl ExactSizeIterator<Item = f64> {
    (0..RAYS).map(|ray| TAU * ray as f64 / RAYS as f64)
}

/// Gives each node that has no value that of a neighbour nearer to those that have one. Returns the first so filled.
fn fill_gaps(values: &mut [f64], columns: usize) -> Vec<usize> {
    let count = values.len();
    let neighbours = |node: usize| {
        let across =
            [node.checked_sub(1), Some(node + 1)].map(|other| other.filter(|other| other / columns == node / columns));
        across
            .into_iter()
            .chain([node.checked_sub(columns), Some(node + columns)])
            .flatten()
            .filter(move |&other| other < count)
    };
    let borders = |&node: &usize| values[node].is_nan() && neighbours(node).any(|other| !values[other].is_nan());
    let border: Vec<usize> = (0..count).filter(borders).collect();
    let mut queue = VecDeque::from(border.clone());
    while let Some(node) = queue.pop_front() {
        if let Some(known) = neighbours(node).find(|&other| values[node].is_nan() && !values[other].is_nan()) {
            values[node] = values[known];
            queue.extend(neighbours(node).filter(|&other| values[other].is_nan()));
        }
    }
    border
}

impl Map {
    fn new(file: &Geqdsk, [inner, outer]: [f64; 2]) -> Result<Self, String> {
        let (mut values, columns) = (file.flux.clone(), file.major.len());
        let gaps = fill_gaps(&mut values, columns).into_iter();
        let gaps = gaps.map(|node| [file.major[node % columns], file.height[node / columns]]).collect();
        values.iter_mut().for_each(|value| *value = (*value - inner) / (outer - inner));
        let cells = [&file.major, &file.height].map(|nodes| nodes[1] - nodes[0]);
        if !values.iter().all(|value| value.abs() < 1e12) || !(1e-3..1e3).contains(&(cells[0] / cells[1])) {
            return Err("its ψ is the same on the axis and on the boundary, or its grid has no area".into());
        }
        let (flux, mut axis) = (Bicubic::new(&file.major, &file.height, values), file.axis);
        // Writers round the axis, or interpolate in other ways.
        for along in (0..8).map(|pass| pass % 2) {
            let moved = |to: f64| if along == 0 { [to, axis[1]] } else { [axis[0], to] };
            axis =
                moved(peak(|to| -flux.at(moved(to))[0], [axis[along] - cells[along], axis[along] + cells[along]], 4));
        }
        if !flux.holds(axis) || flux.at(axis)[0].abs() > 0.05 {
            return Err("its flux map does not have the header's ψ at the header's magnetic axis".into());
        }
        let mut map = Self { flux, axis, stretch: 1.0, step: 0.25 * cells[0].min(cells[1]), cells, gaps };
        map.stretch = map.trace(0.5)?.outline(0.0).elongation.clamp(0.2, 5.0);
        map.step /= map.stretch.max(1.0);
        Ok(map)
    }

    fn trace(&self, flux: f64) -> Result<Contour, String> {
        let ray = |theta: f64| {
            let direction = [theta.cos(), self.stretch * theta.sin()];
            let point = |distance: f64| [0, 1].map(|n| self.axis[n] + distance * direction[n]);
            let excess = |distance: f64| self.flux.at(point(distance))[0] - flux;
            let mut steps =
                (0..1 << 15).map(|n| f64::from(n) * self.step).take_while(|&distance| self.flux.holds(point(distance)));
            let inside = steps.find(|&distance| excess(distance + self.step) >= 0.0)?;
            let distance = root(excess, [inside, inside + self.step]);
            let [_, by_major, by_height] = self.flux.at(point(distance));
            let spacing = 1.0 / (by_major * direction[0] + by_height * direction[1]);
            (excess(inside) < 0.0 && spacing > 0.0 && point(distance)[0] > 0.0).then_some((distance, spacing))
        };
        let open = || format!("the surface at ψ_N = {flux} does not close around the axis within the file's grid");
        let (distances, spacings): (Vec<f64>, Vec<f64>) = angles().map(ray).collect::<Option<_>>().ok_or_else(open)?;
        // A ray that slips past an X-point ends far beyond its neighbours.
        if distances.iter().zip(distances.iter().cycle().skip(1)).any(|(a, b)| (a / b).ln().abs() > 0.2) {
            return Err(open());
        }
        let [distance, spacing] = [distances, spacings].map(|values| Periodic::through(&values));
        Ok(Contour { axis: self.axis, stretch: self.stretch, distance, spacing, unit: 1.0, radius_slope: 1.0 })
    }
}

impl Contour {
    /// The area between neighbouring surfaces per unit θ and ψ_N, times R to this power.
    fn area(&self, power: i32) -> Periodic {
        let each = |theta: f64| {
            self.stretch
                * self.distance.at(theta)[0]
                * self.spacing.at(theta)[0]
                * self.position(theta, 0.0)[0].powi(power)
        };
        Periodic::through(&angles().map(each).collect::<Vec<_>>())
    }

    /// |∇ψ_N|, and dl/dθ.
    fn gradient(&self, theta: f64) -> [f64; 2] {
        let arc = self.curve(theta).along.iter().map(|part| (part * self.unit).powi(2)).sum::<f64>().sqrt();
        [arc / (self.stretch * self.distance.at(theta)[0] * self.spacing.at(theta)[0]), arc]
    }
}

impl Tokamak {
    /// `kind` is that of the file that held it.
    pub fn new(file: Geqdsk, kind: Kind) -> Result<Self, FormatError> {
        Self::build(file, kind).map_err(FormatError::whole)
    }

    fn build(file: Geqdsk, kind: Kind) -> Result<Self, String> {
        // Some writers give the header's ψ with the sign opposite to the map's.
        let ranges = file.flux_ranges.into_iter().chain(file.flux_ranges.map(|range| range.map(|flux| -flux)));
        let mut maps = ranges.map(|range| Map::new(&file, range).map(|map| (map, range[1] - range[0])));
        let first = maps.next().expect("there are four ranges");
        let ((map, rise), count) = (first.or_else(|error| maps.flatten().next().ok_or(error))?, file.pressure.len());
        let nodes = file.nodes.clone();
        let size = |values: &[f64]| Spline::new(&nodes, &values.iter().map(|value| value.abs()).collect::<Vec<_>>());
        let toroidal_field = size(&file.toroidal_field);
        if file.toroidal_field.iter().any(|value| value * file.toroidal_field[0] <= 0.0) {
            return Err("its toroidal field F passes through zero, so it is not a tokamak's".into());
        }
        // q, were ψ per radian.
        let traced =
            |flux: f64| Ok::<_, String>(toroidal_field.at(flux)[0] * map.trace(flux)?.area(-1).mean() / rise.abs());
        let tabulated = file.safety_factor[1..count - 1].iter().all(|&value| value != 0.0);
        let (ratio, witness, margin) = if tabulated {
            // The median, since the map may be poor on any one surface.
            let ratio = |flux: f64| Some(size(&file.safety_factor).at(flux)[0] / traced(flux).ok()?);
            let mut ratios: Vec<f64> = [0.1, 0.3, 0.5, 0.7, 0.9].into_iter().filter_map(ratio).collect();
            ratios.sort_by(f64::total_cmp);
            (ratios.get(ratios.len() / 2).copied().unwrap_or(f64::NAN), "safety factor", 1.3)
        } else if file.current == 0.0 {
            return Err("it has neither a table of q nor a plasma current, to tell whether its ψ is per radian".into());
        } else {
            let contour = map.trace(0.95)?;
            let ampere =
                angles().map(|theta| contour.gradient(theta).iter().product::<f64>() / contour.position(theta, 0.0)[0]);
            (rise.abs() * ampere.sum::<f64>() * TAU / RAYS as f64 / (MU_0 * file.current.abs()), "plasma current", 1.5)
        };
        let Some(per) = [1.0, TAU].into_iter().find(|per| (ratio / per).ln().abs() < f64::ln(margin)) else {
            return Err(format!(
                "its {witness} and its flux map differ by a factor of {ratio:.3}, which is neither 1 nor 2π"
            ));
        };
        let safety_factor = if tabulated {
            size(&file.safety_factor)
        } else {
            let nodes = [0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95];
            Spline::new(&nodes, &nodes.iter().map(|&flux| Ok(per * traced(flux)?)).collect::<Result<Vec<_>, String>>()?)
        };
        // A table often ends in zero or in a huge value, where q is infinite.
        let fine: Vec<f64> = (0..=256).map(|n| f64::from(n) / 256.0).collect();
        let bounded = |&flux: &f64| {
            safety_factor.at(flux)[0]
                .clamp(1e-3, 3.0 * safety_factor.at(0.9)[0].max(safety_factor.at(0.0)[0]).max(1e-3))
        };
        let toroidal_flux = Spline::new(&fine, &fine.iter().map(bounded).collect::<Vec<_>>()).integral();

        // Nor are its ends to be compared with the map.
        let inner: Vec<f64> = file.safety_factor[1..count - 1].iter().map(|value| value.abs()).collect();
        let table = (tabulated && count > 5).then(|| (Spline::new(&nodes[1..count - 1], &inner), nodes[count - 2]));

        let edge = file.boundary.iter().map(|point| point[0]).filter(|&major| major > 0.0);
        let width = edge.clone().fold(f64::MIN, f64::max) - edge.fold(f64::MAX, f64::min);
        let minor_radius = match map.trace(0.9)?.outline(0.1).half_width {
            // The outline in some files is missing, or takes in the divertor's legs.
            reckoned if (0.5 * width / reckoned - 1.0).abs() < 0.05 => 0.5 * width,
            _ => map.trace(0.99)?.outline(0.01).half_width,
        };
        let signs = [file.current, file.toroidal_field[0], rise, file.safety_factor[count / 2]].map(f64::signum);
        // Sauter & Medvedev's index, for φ anticlockwise from above. The file cannot tell that from the next one up.
        let cocos = match (signs[0] * signs[2] > 0.0, signs[0] * signs[1] * signs[3] > 0.0) {
            (true, true) => 1.0,
            (false, false) => 3.0,
            (true, false) => 5.0,
            (false, true) => 7.0,
        } + f64::from(per > 1.0) * 10.0;
        let word = |sign: f64| if sign > 0.0 { "positive" } else { "negative" };
        let convention = format!(
            "the current is {}, the toroidal field {} and q {}; ψ {} outward and is {} (COCOS {cocos} or {}, unless q is unsigned)",
            word(signs[0]),
            word(signs[1]),
            word(signs[3]),
            if rise > 0.0 { "rises" } else { "falls" },
            if per > 1.0 { "the whole flux" } else { "per radian" },
            cocos + 1.0
        );
        let properties = [
            ("grid_columns", file.major.len() as f64),
            ("grid_rows", file.height.len() as f64),
            ("plasma_current", file.current),
            ("current_sign", signs[0]),
            ("toroidal_field_sign", signs[1]),
            ("flux_sign", signs[2]),
            ("flux_per_radian", f64::from(per == 1.0)),
            ("cocos", cocos),
        ];
        Ok(Self {
            device: Device {
                kind,
                minor_radius,
                field_periods: 1,
                axisymmetric: true,
                current_and_field: Some([file.current.abs(), toroidal_field.at(1.0)[0]]),
                properties: properties.into(),
                convention,
            },
            span: rise.abs() / per,
            pressure: Spline::new(&nodes, &file.pressure),
            map,
            toroidal_field,
            table,
            prescribed: file.toroidal_field.iter().all(|&value| value == file.toroidal_field[0]),
            toroidal_flux,
        })
    }

    fn traced_safety_factor(&self, flux: f64) -> Result<f64, String> {
        Ok(self.toroidal_field.at(flux)[0] * self.map.trace(flux)?.area(-1).mean() / self.span)
    }
}

impl Equilibrium for Tokamak {
    fn device(&self) -> &Device {
        &self.device
    }

    fn rho_toroidal(&self, flux: f64) -> f64 {
        (self.toroidal_flux.at(flux)[0] / self.toroidal_flux.at(1.0)[0]).max(0.0).sqrt()
    }

    fn checks(&self, facts: &Facts) -> Result<Vec<Check>, String> {
        self.check(facts)
    }

    fn surface(&self, flux: f64) -> Result<Box<dyn FluxSurface>, String> {
        let mut contour = self.map.trace(flux)?;
        let (outline, nudge) = (contour.outline(0.0), 1e-3 * flux);
        let slope = (contour.outline(nudge).half_width - contour.outline(-nudge).half_width) / (2.0 * nudge);
        (contour.unit, contour.radius_slope) = (self.device.minor_radius, slope);
        // Wide enough to span the kinks between the flux map's cells.
        let step = (0.2 * flux).min(0.2 * (1.0 - flux)).min(0.01);
        let rise = (self.traced_safety_factor(flux + step)? - self.traced_safety_factor(flux - step)?) / (2.0 * step);
        let with_shear = |[value, rise]: [f64; 2]| [value, outline.half_width * rise / (value * slope)];
        let (pitch, field) = (contour.area(-1), self.toroidal_field.at(flux)[0]);
        let (safety_factor, rho) = (field * pitch.mean() / self.span, self.rho_toroidal(flux));
        let [pressure, pressure_slope] = self.pressure.at(flux);
        let facts = Facts {
            flux,
            poloidal_flux: [flux, 1.0 / slope],
            rho_toroidal: [rho, 0.5 * rho * self.toroidal_flux.at(flux)[1] / self.toroidal_flux.at(flux)[0] / slope],
            pressure: [pressure, pressure_slope / slope],
            radius: outline.half_width,
            major_radius: outline.centre[0],
            reference_field: field / outline.centre[0],
            safety_factor: with_shear([safety_factor, rise]),
            tabulated: self.table.as_ref().filter(|(_, end)| flux <= *end).map(|(table, _)| with_shear(table.at(flux))),
            rotational_transform: 1.0 / safety_factor,
            volume_slope: TAU * TAU * contour.area(1).mean() / slope,
        };
        Ok(Box::new(Traced { facts, contour: Arc::new(contour), pitch, span: self.span }))
    }
}

impl Traced {
    /// At the contour's own angle.
    fn at(&self, theta: f64) -> Place {
        let [major, height] = self.contour.position(theta, 0.0);
        let toroidal = self.facts.reference_field * self.facts.major_radius;
        Place { major, height, field: toroidal.hypot(self.span * self.contour.gradient(theta)[0]) / major }
    }
}

impl FluxSurface for Traced {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn place(&self, theta: f64, _: f64) -> Place {
        self.at(self.pitch.unwind(theta))
    }

    fn field_line(&self, choice: LineChoice) -> Result<Arc<dyn FieldLine>, String> {
        let (facts, unit) = (&self.facts, self.contour.unit);
        let [safety_factor, shear] = facts.safety_factor;
        let surface =
            Surface { major_radius: facts.major_radius / unit, radius: facts.radius / unit, safety_factor, shear };
        let beta_gradient = choice.beta_gradient.unwrap_or(facts.beta_gradient(unit));
        let line = Axisymmetric::balanced(surface, Section::Traced(self.contour.clone()), beta_gradient);
        Ok(Arc::new(
            line.ok_or("the surface is too close to the separatrix, or the flux map too rough, to be resolved")?,
        ))
    }

    fn field_range(&self) -> [f64; 2] {
        [-1.0, 1.0].map(|sign| self.at(peak(|theta| sign * self.at(theta).field, [0.0, TAU], 64)).field)
    }
}
