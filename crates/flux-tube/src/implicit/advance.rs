//! The implicit part of a stage, chain by chain. A chain stays in the cache from its first pass to its last.
//!
//! The scheme of [`multistep`](super::multistep) advances g = H − (Z/T) χ. With Φ_h the fields' part of its history, and
//! b the rest of its right-hand side,
//!
//! ```text
//! H − τ S H = b + (Z/T) χ(δΦ),      K₀ (Φ_h + δΦ) = Σ Zn ∫ ψ F H d³v
//! ```
//!
//! A solve with δΦ = 0 gives what the field equations lack, the [`Response`] gives δΦ, and a second solve gives H.
//!
//! Collisions are split from that as by Douglas & Rachford, Trans. Amer. Math. Soc. 82, 421 (1956). The change c that they
//! made in the last stage is part of b, and is taken out again before they act: H⁺ = (1 − τ C)⁻¹ (H − c). So the splitting
//! has no error in a steady state. They leave the fields alone, and the next stage finds what those then lack.

use super::chains::{Chain, Chains};
use super::collision_tables::CollisionTables;
use super::collisions;
use super::layout::Layout;
use super::multistep::{DAMPING, HISTORY, IMPLICIT_SHARE, Levels, NEXT};
use super::response::{Response, Vacuum};
use super::smoothing::Smoothing;
use super::streaming::{Parities, Streaming};
use super::tables::Tables;
use crate::model::Model;
use crate::operator::dissipation_factors;
use bytemuck::cast_slice_mut;
use fearless_simd::Level;
use numerics::buffer::Buffer;
use numerics::simd::{Real, lanes};
use numerics::{Complex, dispatch};
use parallel::PerThread;
use std::io;

/// What a stage does to the free energy, as powers.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Losses {
    /// To upwinding and smoothing, and through open ends.
    pub grid: f64,
    pub collisions: f64,
    /// To the scheme in time: its damping, and the power that the explicit terms have at y* but not at w.
    pub damping: f64,
    pub prediction: f64,
}

/// Which of its [`Losses`] a stage measures.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Nothing,
    Damping,
    All,
}

/// All that one chain needs besides its values.
pub struct System<T> {
    pub chain: Chain,
    /// Which of the tables of streaming it has.
    pub streaming: usize,
    pub smoothed: bool,
    pub vacuum: Vacuum,
    pub response: Response<T>,
    /// k⊥ as `[mode][z]`.
    pub wavenumbers: Vec<f64>,
    multiplicity: f64,
    losses: Losses,
}

struct Scratch<T> {
    /// Copies of a chain. The first has room at each end for the stencils in velocity.
    solution: Buffer<T>,
    spare: Buffer<T>,
    fluxes: Buffer<T>,
    sources: Vec<Complex>,
    collisions: collisions::Scratch<T>,
}

/// The tables for one implicit time.
pub struct Factors<T> {
    pub time: f64,
    pub streaming: Vec<Streaming<T>>,
    pub collisions: Option<CollisionTables<T>>,
    pub smoothing: Smoothing<T>,
}

pub struct Advance<T> {
    level: Level,
    pub systems: Vec<System<T>>,
    /// The distinct factors on the dissipation along θ.
    pub dissipation: Vec<f64>,
    pub factors: Factors<T>,
    scratch: PerThread<Scratch<T>>,
}

impl<T: Real> Advance<T> {
    /// It must be factorised before use.
    pub fn new(model: &Model, layout: &Layout, chains: &Chains, level: Level) -> io::Result<Self> {
        let (grid, lanes, factors, mut dissipation) =
            (&model.grid, lanes::<T>(level), dissipation_factors(model), Vec::new());
        let system = |chain: &Chain| {
            let modes = &chains.order[chain.places.clone()];
            // Any dissipation along an orbit would wear zonal flows away.
            let factor = if grid.modes[modes[0]].ky == 0.0 { 0.0 } else { factors[modes[0]] };
            dissipation.extend((dissipation.last() != Some(&factor)).then_some(factor));
            let squares = modes.iter().flat_map(|&mode| {
                grid.metric
                    .iter()
                    .map(move |metric| metric.wavenumber_squared(grid.modes[mode].kx, grid.modes[mode].ky))
            });
            System {
                chain: chain.clone(),
                streaming: dissipation.len() - 1,
                smoothed: grid.modes[modes[0]].ky != 0.0 && model.dissipation.velocity > 0.0,
                vacuum: Vacuum::new(model, modes),
                response: Response::default(),
                wavenumbers: squares.map(f64::sqrt).collect(),
                multiplicity: grid.modes[modes[0]].multiplicity,
                losses: Losses::default(),
            }
        };
        let systems: Vec<System<T>> = chains.own.iter().map(system).collect();
        let smoothing = Smoothing::new(model, layout, lanes);
        let longest = chains.own.iter().map(|chain| chain.places.len()).max().unwrap_or(0);
        let scratch = PerThread::new(|| {
            io::Result::Ok(Scratch {
                solution: Buffer::zeroed(longest * layout.len() + 2 * smoothing.reach().next_multiple_of(lanes))?,
                spare: Buffer::zeroed(longest * layout.len())?,
                fluxes: Buffer::zeroed(Streaming::<T>::scratch_len(layout, lanes, longest))?,
                sources: vec![Complex::ZERO; longest * layout.nodes() * model.fields()],
                collisions: collisions::Scratch::new(model, layout),
            })
        })?;
        let factors = Factors { time: 0.0, streaming: Vec::new(), collisions: None, smoothing };
        Ok(Self { level, systems, dissipation, factors, scratch })
    }

    /// The frequency that is as near to its limit as the smoothing's fastest decay.
    pub fn smoothing_rate(&self) -> f64 {
        0.5 * self.factors.smoothing.fastest
    }

    /// Makes the tables and the responses for stages of this length, unless it has them.
    pub fn factorise(&mut self, tables: Tables<T>, stage: f64) {
        let (Tables { model, layout, .. }, level, time) = (tables, self.level, IMPLICIT_SHARE * stage);
        if time == self.factors.time {
            return;
        }
        let (lanes, _span) = (lanes::<T>(level), model.domain.all.timeline.phase("factorisation"));
        let guard = self.factors.smoothing.reach().next_multiple_of(lanes);
        let streaming = parallel::map(&self.dissipation, |&factor| Streaming::new(model, layout, lanes, time, factor));
        parallel::for_items(&mut self.systems, 1, &|_, system| {
            let (responds, System { chain, streaming: own, vacuum, response, .. }) = (system.responds(), system);
            let (Scratch { solution, spare, fluxes, .. }, len) =
                (&mut *self.scratch.mine(), chain.places.len() * layout.len());
            *response = Response::default();
            if responds {
                let problem = (tables.coupling(&chain.places), &streaming[*own], chain.periodic);
                *response =
                    Response::new(level, problem, vacuum, [&mut spare[..len], &mut solution[guard..][..len], fluxes]);
            }
        });
        let collisions = model.physics.collisions.map(|kind| CollisionTables::new(model, layout, kind, time));
        (self.factors.time, self.factors.streaming, self.factors.collisions) = (time, streaming, collisions);
    }

    /// Takes this rank's H and fields through a stage, from the explicit rate in `values.predicted`. The levels must then
    /// be rotated. `collided` is c, and is empty without collisions.
    pub fn stage(
        &mut self,
        tables: Tables<T>,
        mut values: Levels<&mut [T]>,
        mut fields: Levels<&mut [Complex]>,
        mut collided: &mut [T],
        measure: Measure,
    ) {
        let (layout, mut tasks) = (tables.layout, Vec::with_capacity(self.systems.len()));
        for system in &mut self.systems {
            let modes = system.chain.places.len();
            let own = values.map(|rest| rest.split_off_mut(..modes * layout.len()).expect("it has every chain"));
            let len = modes * layout.nodes() * tables.model.fields();
            let fields = fields.map(|rest| rest.split_off_mut(..len).expect("it has every chain"));
            tasks.push((system, own, fields, collided.split_off_mut(..modes * layout.len()).unwrap_or_default()));
        }
        parallel::for_items(&mut tasks, 1, &|_, (system, values, fields, collided)| {
            let _span = tables.model.domain.all.timeline.phase("streaming");
            system.stage(
                (self.level, &self.factors, tables),
                values,
                fields,
                collided,
                &mut self.scratch.mine(),
                measure,
            );
        });
    }

    /// Those of this rank in the last stage that was measured, but for the explicit terms' power at y*.
    pub fn losses(&self) -> Losses {
        let sum = |part: fn(&Losses) -> f64| self.systems.iter().map(|own| own.multiplicity * part(&own.losses)).sum();
        Losses {
            grid: sum(|own| own.grid),
            collisions: sum(|own| own.collisions),
            damping: sum(|own| own.damping),
            prediction: sum(|own| own.prediction),
        }
    }
}

impl<T: Real> System<T> {
    /// A uniform potential is a choice of gauge.
    pub fn responds(&self) -> bool {
        self.wavenumbers.iter().any(|&wavenumber| wavenumber > 0.0)
    }

    fn stage(
        &mut self,
        (level, factors, tables): (Level, &Factors<T>, Tables<T>),
        values: &mut Levels<&mut [T]>,
        fields: &mut Levels<&mut [Complex]>,
        collided: &mut [T],
        scratch: &mut Scratch<T>,
        measure: Measure,
    ) {
        let (lanes, len, time) = (lanes::<T>(level), values.current.len(), factors.time);
        let (reach, guard) = (factors.smoothing.reach(), factors.smoothing.reach().next_multiple_of(lanes));
        let (coupling, streaming) = (tables.coupling(&self.chain.places), &factors.streaming[self.streaming]);
        let (guarded, change) =
            (&mut scratch.solution[guard - reach..][..len + 2 * reach], &mut scratch.sources[..fields.current.len()]);
        let mut solve = |wanted: Parities, given: &[T], solution: &mut [T]| {
            streaming.apply(level, tables.layout, (self.chain.periodic, wanted), given, solution, &mut scratch.fluxes);
        };
        dispatch!(level, _simd => values.begin(time));
        dispatch!(level, _simd => values.predicted.iter_mut().zip(&*collided).for_each(|(given, &last)| *given += last));
        fields.map(|own| cast_slice_mut::<_, f64>(own)).begin(0.0);
        solve(Parities::of_sources(coupling.fields), values.predicted, &mut guarded[reach..][..len]);
        coupling.sources(level, &guarded[reach..][..len], change);
        self.vacuum.subtract(fields.predicted, change);
        self.response.apply(level, change, &mut scratch.spare);
        fields.predicted.iter_mut().zip(&*change).for_each(|(field, change)| *field += change);
        if measure == Measure::All {
            scratch.spare[..len].copy_from_slice(values.predicted);
            scratch.spare.iter_mut().zip(&*collided).for_each(|(given, &last)| *given -= last);
        }
        coupling.add_fields(level, change, 1.0, values.predicted);
        solve(Parities::Both, values.predicted, &mut guarded[reach..][..len]);

        let solved = &guarded[reach..][..len];
        if measure == Measure::All {
            let (arrays, weight) =
                ([solved, &scratch.spare[..len], values.current, values.older], T::from_f64(HISTORY[1]));
            let explicit =
                tables.product(arrays, |[h, given, now, before]| h * (given - now - (before - now) * weight));
            self.losses.prediction = -explicit / time;
            self.losses.grid = tables.product([solved, values.predicted], |[h, given]| h * (given - h)) / time;
        }
        match &factors.collisions {
            Some(own) => {
                let subtract_from = |values: &[T], collided: &mut [T]| {
                    dispatch!(level, _simd => collided.iter_mut().zip(values).for_each(|(own, &h)| *own = h - *own));
                };
                subtract_from(solved, collided);
                let tables = (own, coupling, &self.wavenumbers[..]);
                collisions::apply(level, tables, collided, values.predicted, &mut scratch.collisions);
                subtract_from(values.predicted, collided);
            }
            None => values.predicted.copy_from_slice(solved),
        }
        if measure == Measure::All && factors.collisions.is_some() {
            self.losses.collisions = -tables.product([solved, collided], |[h, change]| h * change) / time;
            self.losses.grid -= tables.product([solved, values.predicted], |[h, after]| h * (h - after)) / time;
        }
        if self.smoothed {
            factors.smoothing.apply(level, tables.layout, time, guarded, values.predicted);
        }
        if measure == Measure::All {
            self.losses.grid += tables.product([solved, values.predicted], |[h, after]| h * (h - after)) / time;
        }
        if measure != Measure::Nothing {
            self.losses.damping = DAMPING * IMPLICIT_SHARE / time * self.curvature(tables, values, fields);
        }
        dispatch!(level, _simd => values.finish());
        fields.map(|own| cast_slice_mut::<_, f64>(own)).finish();
    }

    /// The free energy of y⁺ − 2y + y⁻, when `predicted` is w.
    fn curvature(&self, tables: Tables<T>, values: &Levels<&mut [T]>, fields: &Levels<&mut [Complex]>) -> f64 {
        let field = |at: usize| fields.predicted[at] - 2.0 * fields.current[at] + fields.older[at];
        let fields: Vec<Complex> = (0..fields.current.len()).map(field).collect();
        let particles = tables.product([values.predicted, values.current, values.older], |[solved, now, before]| {
            let bend = (solved - now) + (before - now);
            bend * bend
        });
        NEXT[0].powi(2) * 0.5 * (particles - self.vacuum.product(&tables.model.grid.average, &fields))
    }
}
