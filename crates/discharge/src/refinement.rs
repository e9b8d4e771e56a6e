//! The choice of the number of particles.
//!
//! Their noise heats the trapped electrons, which lowers the density. So each time that the discharge is steady, every
//! particle is split in four where it stands, until that no longer changes the density. The error falls as 1/N at last,
//! and about as 1/√N on the way there. At that slower rate what is left equals the last change, so that change is
//! added to every error bar.

use crate::diagnostics::census::Conditions;
use crate::diagnostics::history::{Series, Totals, mean, plentiful};
use crate::diagnostics::ratio;
use crate::engine::Engine;
use crate::model::Model;
use gas::ELECTRON;
use run::records::Records;
use run::summary::Mean;
use serde::{Deserialize, Serialize};

pub const SPLIT: f64 = 4.0;
/// With some tens of electrons in a Debye length the noise makes them Maxwellian, and the density holds still at a wrong
/// value. A comparison counts only if its finer side has this many.
const FEWEST_PER_DEBYE_LENGTH: f64 = 250.0;

/// How often the particles are split before the density holds. Noise matters most to trapped electrons that nothing else
/// heats: with no alternating field, or in a gas such as argon, with which slow electrons hardly collide.
pub fn likely_splits(model: &Model) -> usize {
    let (electron, collider) = (&model.chemistry.species[ELECTRON], &model.chemistry.colliders[ELECTRON]);
    let [slow, fast] = [0.5, 10.0].map(|energy| collider.momentum_transfer(electron.square_speed(energy)));
    let cold = model.electrodes.period().is_none() || slow < 0.03 * fast;
    model.numerics.density_tolerance.map_or(0, |_| if cold { 4 } else { 2 })
}

/// A steady state with one number of particles.
#[derive(Clone, Deserialize, Serialize)]
struct Stage {
    end: f64,
    electrons: f64,
    /// Over its last fifth.
    totals: Totals,
    densities: Vec<[Mean; 2]>,
}

/// Each species' central density, and its mean over the gap.
fn densities(rows: &[Totals], gap: f64) -> Vec<[Mean; 2]> {
    let both =
        |n: usize| [mean(rows, |row| row.species[n].central_density), mean(rows, |row| row.species[n].number / gap)];
    (0..rows.first().map_or(0, |row| row.species.len())).map(both).collect()
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Refinement {
    earlier: Vec<Stage>,
    /// The cycles since the last split.
    since: Series<1024>,
}

impl Refinement {
    /// The number in a cell that the most numerous species is kept near. The long way to the first steady state is taken
    /// with fewer than any result has. From then on only a split changes the weight, so that it changes by `SPLIT`.
    pub fn count(&self, model: &Model) -> Option<f64> {
        let share = if model.numerics.density_tolerance.is_some() { 1.0 / SPLIT } else { 1.0 };
        model.numerics.controlled_count.filter(|_| self.earlier.is_empty()).map(|count| share * count)
    }

    pub fn splits(&self) -> usize {
        self.earlier.len()
    }

    /// When the particles were last split.
    pub fn start(&self) -> f64 {
        self.earlier.last().map_or(0.0, |stage| stage.end)
    }

    pub fn push(&mut self, cycle: &Totals) {
        if !self.earlier.is_empty() {
            self.since.push(cycle);
        }
    }

    /// The part of the run's `history` that has the present number of particles.
    pub fn stage<'a>(&'a self, history: &'a Series<1024>) -> &'a Series<1024> {
        if self.earlier.is_empty() { history } else { &self.since }
    }

    /// The steady state before the last split.
    pub fn coarser(&self) -> Option<&Totals> {
        self.earlier.last().map(|stage| &stage.totals)
    }

    /// The largest relative change of a density since the last split, with its noise. The centre may lie in a sheath, so
    /// its change counts against the gap's mean if that is more.
    pub fn change(&self, gap: f64) -> Option<f64> {
        let (before, rows) = (&self.earlier.last()?.densities, self.since.last_fifth());
        let now = densities(rows, gap);
        let each = plentiful(rows).into_iter().flat_map(|species| {
            let least = now[species][1].mean;
            now[species].iter().zip(before[species]).map(move |(now, before)| {
                ratio((now.mean - before.mean).hypot(now.error).hypot(before.error), now.mean.max(least))
            })
        });
        each.reduce(f64::max)
    }

    fn holds(&self, engine: &Engine, conditions: &Conditions) -> bool {
        let (change, tolerance) = (self.change(engine.state.grid.gap), engine.model.numerics.density_tolerance);
        change.zip(tolerance).is_some_and(|(change, tolerance)| change <= tolerance)
            && conditions.electrons_per_debye_length(engine.state.weight) >= FEWEST_PER_DEBYE_LENGTH
    }

    /// After a split there must be room for twice as many, or they would soon be thinned again.
    fn has_room(engine: &Engine) -> bool {
        2.0 * SPLIT * engine.counts().iter().sum::<f64>() <= engine.model.numerics.max_particles
    }

    /// Whether a steady state calls for a split.
    pub fn unfinished(&self, engine: &Engine, conditions: &Conditions) -> bool {
        engine.model.numerics.density_tolerance.is_some() && !self.holds(engine, conditions) && Self::has_room(engine)
    }

    /// Returns what to tell the user.
    pub fn split(&mut self, engine: &mut Engine, history: &Series<1024>) -> String {
        let (rows, gap) = (self.stage(history).last_fifth(), engine.state.grid.gap);
        let mut totals = Totals::new(engine.kicks.len());
        rows.iter().for_each(|row| totals.add(row));
        let (end, electrons) = (engine.state.time, engine.counts()[ELECTRON]);
        let stage = Stage { end, electrons, totals, densities: densities(rows, gap) };
        let change = self.change(gap).map(|change| format!(", a change of {:.1}%", 100.0 * change));
        let note = format!(
            "t = {end:.3e} s: steady with {electrons} electrons, at a central density of {:.3e} /m³{}; each particle is \
             split in {SPLIT}",
            stage.densities[ELECTRON][0].mean,
            change.unwrap_or_default()
        );
        self.earlier.push(stage);
        self.since = Series::default();
        engine.resample(SPLIT);
        note
    }

    /// What the error bars lack, unless the density is known to hold.
    pub fn doubt(&self, engine: &Engine, conditions: &Conditions, steady: bool) -> Option<String> {
        const MISSING: &str = "the error bars leave out the error from the number of particles, whose noise can lower \
                               the density by a third or more";
        let model = &engine.model;
        let remedy = if Self::has_room(engine) { "let the run go on" } else { "raise `discharge.max_particles`" };
        Some(match self.change(model.electrodes.gap) {
            _ if model.numerics.periodic || steady && self.holds(engine, conditions) => return None,
            _ if model.numerics.density_tolerance.is_none() && model.has_end() => format!(
                "{MISSING}: the solver chooses them only with no `time.end` or `time.steps`, and with \
                 `discharge.refine_particles`"
            ),
            _ if model.numerics.density_tolerance.is_none() => {
                format!("{MISSING}: the case fixes that number. Set `discharge.refine_particles` to have it raised")
            }
            Some(change) if steady => format!(
                "the density has not converged: four times the particles changed it by {:.1}%, which is in the error \
                 bars, but more may be left; {remedy}",
                100.0 * change
            ),
            _ => format!("{MISSING}, since no two steady states have been compared: {remedy}"),
        })
    }

    /// Adds the earlier steady states.
    pub fn record(&self, records: &mut Records) {
        if self.earlier.is_empty() {
            return;
        }
        let each = |value: fn(&Stage) -> f64| self.earlier.iter().map(value).collect::<Vec<_>>();
        let axis = records.coordinate("split_time", "s", "time at which the particles were split", each(|own| own.end));
        records.add("electrons_before_split", &[axis], "1", "simulated electrons", each(|own| own.electrons));
        let (name, density) = ("central_density_before_split", each(|own| own.densities[ELECTRON][0].mean));
        records.add(name, &[axis], "1/m^3", "steady central electron density", density);
    }
}
