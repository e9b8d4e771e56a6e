//! How a convergence study refines a flux tube.

use crate::Setup;
use crate::keys::Scheme;
use crate::setup::SPEED_MULTIPLE;
use run::refinement::{ModeRefinement, Role, Size, Trial};
use run::{Change, Key, Resolved, TimeTable};
use serde::Serialize;

const TURNS: Key<usize> = Key::named("geometry.poloidal_turns");
const PARALLEL_POINTS: Key<usize> = Key::named("flux_tube.parallel_points");
const VELOCITY_POINTS: Key<usize> = Key::named("flux_tube.velocity_points");
const MOMENT_POINTS: Key<usize> = Key::named("flux_tube.magnetic_moment_points");
const KX_MODES: Key<usize> = Key::named("flux_tube.kx_modes");
const KY_MODES: Key<usize> = Key::named("flux_tube.ky_modes");
const KX_MIN: Key<f64> = Key::named("flux_tube.kx_min");
const KY_MIN: Key<f64> = Key::named("flux_tube.ky_min");
const MAX_VELOCITY: Key<f64> = Key::named("flux_tube.max_velocity");
const HYPERDIFFUSION: Key<f64> = Key::named("flux_tube.hyperdiffusion");
const PARALLEL_DISSIPATION: Key<f64> = Key::named("flux_tube.parallel_dissipation");
const VELOCITY_DISSIPATION: Key<f64> = Key::named("flux_tube.velocity_dissipation");
const DRIFT_LIMIT: Key<f64> = Key::named("flux_tube.drift_limit");
const COURANT_NUMBER: Key<f64> = Key::named("flux_tube.courant_number");
const TOLERANCE: Key<f64> = Key::named("flux_tube.tolerance");
const SCHEME: Key<Scheme> = Key::named("flux_tube.scheme");
const METHOD: Key<String> = Key::named("flux_tube.method");
const REFINE: Key<Vec<&str>> = Key::named("flux_tube.refine");
const CONVERGENCE_CHECK: Key<bool> = Key::named("flux_tube.convergence_check");
const EIGENMODES: Key<usize> = Key::named("flux_tube.eigenmodes");
const MODES: Key<Wavenumber> = Key::named("modes");

const RESOLVED: &str = "resolving the case has filled this key";

#[derive(Clone, Copy, Serialize)]
struct Wavenumber {
    ky: f64,
    kx: f64,
    parallel: Option<f64>,
}

fn scaled(case: &Resolved, key: Key<f64>, factor: f64) -> Change {
    key.to(factor * case.get(&key).expect(RESOLVED))
}

pub fn of_fluxes(case: &Resolved) -> Vec<Trial> {
    let count = |key: &Key<usize>| case.get(key).expect(RESOLVED);
    let more = |key: Key<usize>| key.to((3 * count(&key)).div_ceil(2));
    let half = |key: Key<f64>| scaled(case, key, 0.5);
    let harmonics = |factor: f64| KX_MODES.to(2 * (factor * 0.5 * (count(&KX_MODES) - 1) as f64).ceil() as usize + 1);
    let trials = [
        ("parallel_points", vec![more(PARALLEL_POINTS)]),
        ("velocity_points", vec![more(VELOCITY_POINTS)]),
        ("magnetic_moment_points", vec![more(MOMENT_POINTS)]),
        ("largest kx", vec![harmonics(1.5)]),
        ("largest ky", vec![more(KY_MODES)]),
        ("radial box", vec![half(KX_MIN), harmonics(2.0)]),
        // Twist and shift may then widen the box radially too.
        ("binormal box", vec![half(KY_MIN), KY_MODES.to(2 * count(&KY_MODES) - 1)]),
        ("hyperdiffusion", vec![half(HYPERDIFFUSION)]),
        ("dissipation", vec![half(PARALLEL_DISSIPATION), half(VELOCITY_DISSIPATION)]),
    ];
    trials.map(|(name, changes)| Trial { name, changes }).into()
}

pub struct OfModes {
    sizes: [Size; 4],
    wavenumbers: Vec<Wavenumber>,
    case: Resolved,
}

impl OfModes {
    pub fn new(setup: &Setup, case: &Resolved) -> Self {
        // A tube with no shear is periodic, so its length is physics.
        let length = if setup.line().twist() == 0.0 { Role::Fixed } else { Role::Extent };
        let scheme = case.get(&SCHEME).expect(RESOLVED);
        let ([velocity, moment], step) =
            (scheme.velocity_names(), if scheme == Scheme::Implicit { SPEED_MULTIPLE } else { 1 });
        let sizes = [
            // Turns go in twos, which keeps the tube's ends inboard.
            Size { key: TURNS, symbol: "turns", factor: 1.5, step: 2, least: 1, role: length },
            Size { key: PARALLEL_POINTS, symbol: "θ", factor: 1.26, step: 2, least: 8, role: Role::Points },
            Size { key: VELOCITY_POINTS, symbol: velocity, factor: 1.33, step: 2, least: 8, role: Role::Points },
            Size { key: MOMENT_POINTS, symbol: moment, factor: 1.41, step, least: 4, role: Role::Points },
        ];
        let wavenumbers = setup.wavenumbers().into_iter().map(|(kx, ky, parallel)| Wavenumber { ky, kx, parallel });
        Self { sizes, wavenumbers: wavenumbers.collect(), case: case.clone() }
    }
}

impl ModeRefinement for OfModes {
    fn sizes(&self) -> &[Size] {
        &self.sizes
    }

    fn modes(&self) -> Vec<Vec<Change>> {
        self.wavenumbers.iter().map(|&wavenumber| vec![MODES.to(wavenumber), EIGENMODES.to(1)]).collect()
    }

    fn automatic(&self, tolerance: f64) -> Vec<Change> {
        let free = self.sizes.iter().filter(|size| size.role != Role::Fixed);
        vec![REFINE.to(free.map(|size| size.key.name()).collect()), TOLERANCE.to(tolerance)]
    }

    fn as_given(&self, tolerance: f64) -> Vec<Change> {
        vec![REFINE.to(Vec::new()), CONVERGENCE_CHECK.to(false), TOLERANCE.to(tolerance)]
    }

    fn trials(&self, grid: &[usize]) -> Vec<(Trial, Vec<usize>)> {
        let &[turns, parallel, velocity, moment] = grid else { unreachable!("a grid has a number for each size") };
        let (case, trial) = (&self.case, |name, change| Trial { name, changes: vec![change] });
        // A wider range of velocities at the same spacing, up to the key's limit.
        let wider = velocity + 2 * velocity.div_ceil(10);
        let widening =
            ((wider - 1) as f64 / (velocity - 1) as f64).min(10.0 / case.get(&MAX_VELOCITY).expect(RESOLVED));
        let widened = vec![
            turns,
            parallel,
            wider,
            self.sizes[3].step * (moment as f64 * widening / self.sizes[3].step as f64).round() as usize,
        ];
        let mut trials = vec![(trial("max_velocity", scaled(case, MAX_VELOCITY, widening)), widened)];
        if case.get(&METHOD).is_some_and(|method| method == "initial-value") {
            let step = if case.get(&TimeTable::STEP).is_some() { TimeTable::STEP } else { COURANT_NUMBER };
            trials.push((trial("drift_limit", scaled(case, DRIFT_LIMIT, 2.0)), grid.into()));
            trials.push((trial("time_step", scaled(case, step, 0.5)), grid.into()));
        }
        trials
    }
}
