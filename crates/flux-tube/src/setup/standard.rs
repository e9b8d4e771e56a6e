//! The solver's own choice of numerics for a linear problem, and the keys in which a case departs from it.

use super::common::{Common, Numerics};
use super::linear::{self, LinearSettings};
use super::sizes::Resolution;
use super::target::Target;
use crate::keys::{Axis, Boundary, Method};
use run::{Precision, TimeTable};

/// Down to this tolerance the default velocity box, drift limit and step do not matter. They move the Cyclone growth
/// rates by up to 1.5e-4, 5e-6 and 5e-6.
const DEFAULTS_SUFFICE: f64 = 1e-3;
/// A box that is wider by up to this many thermal speeds is refined about as well as the default one.
const WIDER: f64 = 1.0;

/// A key whose error the run's own refinement does not measure.
#[derive(Clone, Copy, Debug)]
pub struct Doubt {
    pub key: &'static str,
    /// The size that it sets, if that is not refined.
    pub fixed: Option<Axis>,
}

/// The same modes, with every numerical key but the tolerance left to the solver.
#[derive(Clone)]
pub struct Standard {
    pub common: Common,
    pub settings: LinearSettings,
    doubts: Vec<Doubt>,
}

impl Standard {
    /// `defaults` is the scheme of a case that sets no key.
    pub fn new(own: &Common, settings: &LinearSettings, mut defaults: Numerics) -> Self {
        if settings.tolerance < DEFAULTS_SUFFICE {
            (defaults.velocity_space.max_velocity, defaults.drift_limit, defaults.courant_number) = (6.0, 4.0, 0.5);
        }
        let (line, given) = (&*own.line, own.resolution);
        // The length of a periodic tube is physics, and arrays cannot be made longer.
        let open = line.samples().is_none() && (line.twist() != 0.0 || line.field_periods().is_some());
        let refine = Axis::ALL[usize::from(!open)..].to_vec();
        let mut first = linear::resolution(own.scheme(), &refine, line, own.trapping, &own.physics);
        let length = own.turn * given.poloidal_turns as f64;
        let coarser = [
            length < first.poloidal_turns as f64,
            given.parallel_points < first.parallel_points && line.samples().is_none(),
            given.velocity_points < first.velocity_points,
            given.magnetic_moment_points < first.magnetic_moment_points,
        ];
        if line.samples().is_some() {
            first.parallel_points = given.parallel_points.max(line.samples().map_or(0, |own| own.count() - 1));
        }
        // A longer tube may hold a mode that the first one would not, far from its middle.
        let turns = first.poloidal_turns.max(length.ceil() as usize | 1);
        let Numerics { velocity_space, boundary, dissipation, drift_limit, courant_number } = defaults;
        let common = Common {
            resolution: Resolution { poloidal_turns: if open { turns } else { given.poloidal_turns }, ..first },
            turn: if open { 1.0 } else { own.turn },
            time: TimeTable::default(),
            precision: Precision::F64,
            velocity_space,
            boundary,
            dissipation,
            drift_limit,
            courant_number,
            ..own.clone()
        };
        let method = Method::preferred(&common, &settings.targets, settings.eigenmodes);

        let sizes = Axis::ALL.into_iter().zip(coarser).filter(|(axis, _)| refine.contains(axis));
        let sizes = sizes.filter_map(|(axis, coarser)| {
            let fixed = (!settings.refine.contains(&axis)).then_some(axis);
            (coarser || fixed.is_some()).then_some(Doubt { key: axis.key(), fixed })
        });
        let (space, stepped) = (own.velocity_space, settings.method == Method::InitialValue);
        let widths = velocity_space.max_velocity..=velocity_space.max_velocity + WIDER;
        let others = [
            ("flux_tube.max_velocity", !widths.contains(&space.max_velocity)),
            ("flux_tube.velocity_packing", space.packing != velocity_space.packing),
            ("flux_tube.magnetic_moment_rule", space.moment_rule != velocity_space.moment_rule),
            ("flux_tube.parallel_boundary", own.boundary == Boundary::Outflow),
            ("flux_tube.parallel_dissipation", own.dissipation.parallel != dissipation.parallel),
            ("flux_tube.velocity_dissipation", own.dissipation.velocity != dissipation.velocity),
            ("flux_tube.dissipation_gain_limit", own.dissipation.gain_limit != dissipation.gain_limit),
            ("flux_tube.drift_limit", stepped && own.drift_limit < drift_limit),
            ("flux_tube.courant_number", stepped && own.courant_number > courant_number),
            ("flux_tube.sample_interval", stepped && settings.sample_interval.is_some()),
            ("flux_tube.method", stepped && Method::preferred(own, &settings.targets, 1) == Method::Eigenvalue),
            ("precision", own.precision != Precision::F64),
            ("time.step", own.time.step.is_some()),
            ("time.steps", own.time.steps.is_some()),
        ];
        let others = others.into_iter().filter_map(|(key, differs)| differs.then_some(Doubt { key, fixed: None }));
        let doubts = sizes.chain(others).collect();
        let settings = LinearSettings { method, refine, own_limits: true, sample_interval: None, ..settings.clone() };
        Self { common, settings, doubts }
    }

    /// Those of one wavenumber in a run with these settings.
    pub fn doubts(&self, settings: &LinearSettings, target: &Target) -> Vec<Doubt> {
        let mut doubts = self.doubts.clone();
        if target.zonal() {
            // Its tube is periodic. Its residual is a mean over the run, where other modes are followed until they settle.
            doubts.retain(|doubt| doubt.key != Axis::PoloidalTurns.key());
            doubts.extend((!settings.own_limits).then_some(Doubt { key: "time.end", fixed: None }));
        }
        doubts
    }
}
