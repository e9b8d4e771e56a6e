//! How a run is spread over ranks, and what it will then need.

use crate::keys::{DecompositionTable, Scheme};
use crate::setup::{
    AXES, Decomposition, KY, LinearSettings, MOMENT, NonlinearSettings, Resolution, SPECIES, Setup, Size, VELOCITY,
    Wavenumbers,
};
use case::Refusal;
use run::{Load, Plan, Resources};

const KEY: &str = "flux_tube.decomposition";

impl Setup {
    /// Picks the decomposition that the model says is fastest.
    pub(crate) fn plan_box(&self, settings: &NonlinearSettings, resources: Resources) -> Result<Plan, Refusal> {
        let size = Size::new(&self.common, settings.sizes.wavenumbers(), self.common.resolution);
        let DecompositionTable { ky, parallel, velocity, magnetic_moment, species } = settings.decomposition;
        let (given, mut limits) = ([ky, parallel, velocity, magnetic_moment, species], size.limits());
        let unsplit: &[usize] = match (self.common.scheme(), self.common.physics.collisions) {
            (Scheme::Implicit, _) => &[],
            (Scheme::Explicit, Some(_)) => &[KY, VELOCITY, MOMENT, SPECIES],
            (Scheme::Explicit, None) => &[KY, VELOCITY],
        };
        for &axis in unsplit.iter().filter(|_| resources.offloaded) {
            if given[axis].is_some_and(|ranks| ranks > 1) {
                let cause =
                    "in the explicit scheme devices can split only z, μ and the species, and with collisions only z";
                return Err(Refusal::new(
                    format!("{KEY}.{}", AXES[axis]),
                    cause,
                    "remove this key, or use --device cpu",
                ));
            }
            limits[axis] = 1;
        }
        let fastest = resources.fastest_grid((KEY, AXES), given, limits, |grid| size.part(grid, resources).seconds);
        let decomposition = fastest.map_err(|mut refusal| {
            if self.common.scheme() == Scheme::Implicit {
                refusal.remedy += "; use threads in their place, or set `flux_tube.scheme` to \"explicit\"";
            }
            refusal
        })?;
        let load = size.part(decomposition, resources);
        let sizes = AXES.iter().zip(decomposition.0).map(|(axis, ranks)| format!("{ranks} {axis}"));
        Ok(Plan {
            resources,
            axes: &AXES,
            decomposition,
            layout: sizes.collect::<Vec<_>>().join(" × "),
            unknowns: size.unknowns(),
            seconds: load.seconds * size.steps(settings.likely_duration(&self.common)),
            adaptive: self.common.time.steps.is_none(),
            load,
        })
    }

    /// Of a run that follows only the quasilinear rule's waves, which are each about this many turns long.
    pub(crate) fn plan_estimate(&self, resources: Resources) -> Plan {
        const TURNS: usize = 5;
        const WAVES: usize = 6;
        let common = self.common.as_default_turbulence();
        let resolution = Resolution { poloidal_turns: TURNS, ..common.resolution };
        let wavenumbers = Wavenumbers::Ballooning { kx: 0.0, ky: 0.3 / common.plasma.main_species().gyroradius() };
        let size = Size::new(&common, wavenumbers, resolution);
        let (load, at_once) = (
            size.part(Decomposition::SINGLE, Resources { ranks: 1, threads: 1, ..resources }),
            resources.threads.min(WAVES),
        );
        Plan {
            resources,
            axes: &AXES,
            decomposition: Decomposition::SINGLE,
            layout: format!("{WAVES} linear waves"),
            unknowns: size.unknowns(),
            seconds: load.seconds
                * size.steps(40.0 * common.time_unit())
                * WAVES.div_ceil(at_once * resources.ranks) as f64,
            adaptive: true,
            load: Load { seconds: 0.0, bytes: load.bytes * at_once as f64, traffic: Vec::new() },
        }
    }

    pub(crate) fn plan_modes(&self, settings: &LinearSettings, resources: Resources) -> Plan {
        let (common, count) = (&self.common, settings.targets.len());
        let (mut bytes, mut unknowns, mut seconds) = (Vec::new(), 0.0, 0.0);
        for target in &settings.targets {
            let resolution = settings.likely_resolution(common, target);
            let size = Size::of_mode(common, target, resolution);
            bytes.push(size.mode_bytes(settings.method));
            unknowns = size.unknowns().max(unknowns);
            // The other grids on the way add about half.
            let grids = if settings.refine.is_empty() { 1.0 } else { 1.5 };
            seconds += grids * settings.seconds(common, target, resolution, settings.method);
        }
        // A check of the numerical keys costs up to a run without them. Its grids are made only if they fit.
        if let Some(standard) = self.standard.as_ref().filter(|_| settings.convergence_check) {
            let (common, own) = (&standard.common, &standard.settings);
            for target in own.targets.iter().filter(|target| !standard.doubts(settings, target).is_empty()) {
                seconds += own.seconds(common, target, own.likely_resolution(common, target), own.method);
            }
        }
        bytes.sort_by(|a, b| b.total_cmp(a));
        let each = count.div_ceil(resources.ranks);
        Plan {
            resources,
            axes: &AXES,
            decomposition: Decomposition::SINGLE,
            layout: format!("up to {each} of {count} wavenumber(s) on each rank"),
            unknowns,
            load: Load {
                seconds: 0.0,
                bytes: bytes.iter().take(resources.threads.min(each)).sum::<f64>() + settings.kept_bytes(common),
                traffic: Vec::new(),
            },
            adaptive: common.time.steps.is_none(),
            seconds: seconds * each as f64 / (count * resources.threads) as f64,
        }
    }
}
