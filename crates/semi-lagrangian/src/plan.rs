//! How a run is spread over ranks, and what it will then need.

use crate::model::{Model, Scheme};
use crate::settings::Setup;
use crate::tables::ROWS;
use case::Problem;
use parallel::ProcessGrid;
use parallel::placement::{Pattern, Traffic};
use plasma::Gyration;
use run::{Plan, Resources};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const AXES: [&str; 2] = ["radial", "magnetic_moment"];
const KEY: &str = "semi_lagrangian.decomposition";

/// Seconds on one core for a point in a step, roughly: split, unsplit, and for the transposes.
const SPLIT: f64 = 38e-9;
const UNSPLIT: f64 = 130e-9;
const TRANSPOSES: f64 = 8e-9;
/// The same for a point of a field and one μ, and for each point of its gyro-ring.
const FIELD: f64 = 120e-9;
const RING_POINT: f64 = 30e-9;

/// The ranks along each axis. Those left out are chosen.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DecompositionTable {
    /// Along r.
    radial: Option<usize>,
    /// Along μ.
    magnetic_moment: Option<usize>,
}

/// The busiest rank's seconds in a step, bytes of memory, and messages, if `parts` ranks share each μ.
fn needs(model: &Model, parts: usize, resources: Resources) -> (f64, f64, [Traffic; 2]) {
    let (grid, real, shared) = (&model.grid, model.precision.bytes() as f64, f64::from(parts > 1));
    let (moments, rings) =
        (grid.moments.len().div_ceil(resources.ranks / parts) as f64, grid.rings.div_ceil(parts) as f64);
    let (field, planes) = (grid.rings as f64 * grid.sheet() as f64, grid.planes as f64);
    let (each, ring_points) = (
        rings * grid.sheet() as f64 * grid.velocities as f64,
        model.ring_points as f64 * f64::from(model.plasma.gyration == Some(Gyration::Ring)),
    );
    let padded = [grid.rings, grid.velocities, grid.planes].iter().map(|&count| count as f64 + 3.0).product::<f64>()
        * grid.wide() as f64;
    let (cost, copies, sent) = match model.scheme {
        Scheme::Split => (SPLIT + shared * TRANSPOSES, each * (1.0 + shared), 4.0 * each * shared),
        Scheme::Unsplit => (UNSPLIT, padded + resources.threads as f64 * each / rings, 2.0 * padded * shared),
    };
    let tables =
        moments * each / planes * (ROWS as f64 * real + 16.0 * f64::from(model.plasma.ion.collision_frequency > 0.0));
    let fields = field * (48.0 + 6.0 * real + 16.0 * (moments * ring_points + 5.0 * resources.threads as f64) / planes);
    let traffic = [
        Traffic { axis: 0, pattern: Pattern::AllToAll, bytes: moments * sent * real },
        Traffic { axis: 1, pattern: Pattern::Reduction, bytes: 32.0 * field * f64::from(resources.ranks > 1) },
    ];
    let seconds = moments * (each * cost + field * (FIELD + ring_points * RING_POINT)) / resources.threads as f64;
    (seconds, (moments * each + copies) * real + tables + fields, traffic)
}

impl Setup {
    /// Picks the decomposition that the model says is fastest.
    pub fn plan(&self, resources: Resources) -> Result<Plan, Problem> {
        let (ranks, DecompositionTable { radial, magnetic_moment }, grid) =
            (resources.ranks, self.decomposition, &self.models[0].grid);
        let (most, moments) = (grid.rings.min(grid.velocities), grid.moments.len());
        if resources.offloaded && (ranks > moments || radial.is_some_and(|parts| parts > 1)) {
            let remedy = format!("use at most {moments} rank(s) with no `radial`, or --device cpu");
            return Err(Problem::new(KEY, "devices can split only μ", remedy));
        }
        let most = if resources.offloaded { 1 } else { most };
        let allowed = |&parts: &usize| {
            ranks.is_multiple_of(parts)
                && ranks / parts <= moments
                && radial.is_none_or(|n| n == parts)
                && magnetic_moment.is_none_or(|n| n == ranks / parts)
        };
        let seconds = |parts: usize| self.models.iter().map(|model| needs(model, parts, resources).0).sum::<f64>();
        let Some(parts) = (1..=most.min(ranks)).filter(allowed).min_by(|&a, &b| seconds(a).total_cmp(&seconds(b)))
        else {
            let remedy =
                format!("make `radial` × `magnetic_moment` the number of ranks, with at most {most} and {moments}");
            return Err(Problem::new(
                KEY,
                format!("the run cannot be split over {ranks} rank(s) as `{KEY}` asks"),
                remedy,
            ));
        };
        let all = self.models.iter().map(|model| needs(model, parts, resources));
        let (step, bytes, traffic) = all.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a run has a model");
        Ok(Plan {
            resources,
            axes: &AXES,
            decomposition: ProcessGrid([parts, ranks / parts, 1, 1, 1]),
            layout: format!("{parts} in r or v∥ × {} in μ", ranks / parts),
            unknowns: self.models.iter().map(|model| model.grid.points()).fold(0.0, f64::max),
            memory_bytes: Plan::BASE_BYTES + bytes,
            traffic: traffic.into_iter().filter(|traffic| traffic.bytes > 0.0).collect(),
            seconds_per_step: Some(step),
            seconds: seconds(parts) * self.time.steps.map_or(self.likely_duration() / self.step, |steps| steps as f64),
        })
    }
}
