//! How a run is spread over ranks, and what it will then need.

use crate::cost::Size;
use crate::domain::{AXES, Decomposition, KY, MOMENT, SPECIES, VELOCITY};
use crate::settings::{Kind, Setup};
use crate::{linear, nonlinear};
use case::{Problem, within};
use run::{Plan, Resources};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const KEY: &str = "flux_tube.decomposition";

/// The ranks along each axis of a nonlinear run. Those left out are chosen.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DecompositionTable {
    /// Along ky.
    ky: Option<usize>,
    /// Along θ.
    parallel: Option<usize>,
    /// Along v∥.
    velocity: Option<usize>,
    /// Along μ.
    magnetic_moment: Option<usize>,
    /// Among the species.
    species: Option<usize>,
}

impl Setup {
    pub fn plan(&self, resources: Resources) -> Result<Plan, Problem> {
        match &self.kind {
            Kind::Nonlinear(settings) => self.plan_box(settings, resources),
            Kind::Linear(settings) if resources.offloaded && settings.method == linear::Method::Eigenvalue => {
                Err(Problem::new(
                    "flux_tube.method",
                    "the eigenvalue method does not run on a device",
                    "use --device cpu, or set `flux_tube.method` to \"initial-value\"",
                ))
            }
            Kind::Linear(settings) => Ok(self.plan_modes(settings, resources)),
        }
    }

    /// Picks the decomposition that the model says is fastest.
    fn plan_box(&self, settings: &nonlinear::Settings, resources: Resources) -> Result<Plan, Problem> {
        let size = Size::new(&self.common, settings.wavenumbers(), self.common.resolution);
        let DecompositionTable { ky, parallel, velocity, magnetic_moment, species } = settings.decomposition;
        let (given, mut limits) = ([ky, parallel, velocity, magnetic_moment, species], size.limits());
        let unsplit: &[usize] =
            if self.common.physics.collisions.is_some() { &[KY, VELOCITY, MOMENT, SPECIES] } else { &[KY, VELOCITY] };
        for &axis in unsplit.iter().filter(|_| resources.offloaded) {
            if given[axis].is_some_and(|ranks| ranks > 1) {
                let cause = "devices can split only z, μ and the species, and with collisions only z";
                return Err(Problem::new(
                    format!("{KEY}.{}", AXES[axis]),
                    cause,
                    "remove this key, or use --device cpu",
                ));
            }
            limits[axis] = 1;
        }
        for ((axis, given), limit) in AXES.iter().zip(given).zip(limits) {
            within(&format!("{KEY}.{axis}"), given.unwrap_or(1), 1..=limit)?;
        }
        let allowed = |ranks: usize| {
            let fits =
                move |grid: &Decomposition| given.iter().zip(grid.0).all(|(given, own)| given.is_none_or(|n| n == own));
            Decomposition::all(ranks, limits).into_iter().filter(fits)
        };
        let parts = allowed(resources.ranks).map(|grid| (grid, size.part(grid, resources)));
        let Some((decomposition, part)) = parts.min_by(|a, b| a.1.seconds_per_step.total_cmp(&b.1.seconds_per_step))
        else {
            let most = AXES
                .iter()
                .zip(limits)
                .map(|(axis, limit)| format!("{limit} for {axis}"))
                .collect::<Vec<_>>()
                .join(", ");
            let fixed = if given.iter().any(Option::is_some) { format!(" as `{KEY}` asks") } else { String::new() };
            let cause = format!("the grid cannot be split over {} rank(s){fixed}", resources.ranks);
            return Err(Problem::new(
                KEY,
                cause,
                format!("the ranks must be a product of one number for each axis, at most {most}"),
            ));
        };
        let sizes = AXES.iter().zip(decomposition.0).map(|(axis, ranks)| format!("{ranks} {axis}"));
        Ok(Plan {
            resources,
            axes: &AXES,
            decomposition,
            layout: sizes.collect::<Vec<_>>().join(" × "),
            unknowns: size.unknowns(),
            memory_bytes: Plan::BASE_BYTES + part.bytes,
            seconds_per_step: Some(part.seconds_per_step),
            seconds: part.seconds_per_step * size.steps(settings.likely_duration(&self.common)),
            traffic: part.traffic,
        })
    }

    fn plan_modes(&self, settings: &linear::Settings, resources: Resources) -> Plan {
        let (common, count) = (&self.common, settings.targets.len());
        let (mut bytes, mut unknowns, mut seconds) = (Vec::new(), 0.0, 0.0);
        for target in &settings.targets {
            let size = Size::of_mode(common, target, settings.likely_resolution(common, target));
            bytes.push(size.mode_bytes(settings.method));
            unknowns = size.unknowns().max(unknowns);
            // The other grids on the way add about half.
            seconds += 1.5 * size.mode_seconds(settings.method, settings.likely_duration(common, target));
        }
        bytes.sort_by(|a, b| b.total_cmp(a));
        let each = count.div_ceil(resources.ranks);
        Plan {
            resources,
            axes: &AXES,
            decomposition: Decomposition::SINGLE,
            layout: format!("up to {each} of {count} wavenumber(s) on each rank"),
            unknowns,
            memory_bytes: Plan::BASE_BYTES + bytes.iter().take(resources.threads.min(each)).sum::<f64>(),
            traffic: Vec::new(),
            seconds_per_step: None,
            seconds: seconds * each as f64 / (count * resources.threads) as f64,
        }
    }
}
