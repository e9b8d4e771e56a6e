//! Each ring's books: what it has been given, has lost and has passed on, and what it is owed.

use super::gifts::Shapes;
use super::stencils::{crossings, smooth};
use super::{Amounts, ENERGY, IONS, MOMENTUM, Measured, add};
use crate::equilibrium::Equilibrium;
use crate::field::Solver;
use crate::model::Model;
use crate::sources;
use crate::tables::drag;
use serde::{Deserialize, Serialize};

/// One ring's sums since the start, for a unit of the whole plasma's volume.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Account {
    /// The change of its content, and the part of that which the fields made.
    pub changed: Amounts,
    pub exchanged: Amounts,
    /// By the sources, and by the buffers.
    pub given: Amounts,
    pub taken: Amounts,
    /// To the next ring.
    pub crossed: Amounts,
    /// The step's errors, which were made good.
    pub corrected: Amounts,
}

impl Account {
    /// That of these rings and the next one outward together.
    pub fn and_next(mut self, next: &Self) -> Self {
        add(&mut self.changed, 1.0, next.changed);
        add(&mut self.exchanged, 1.0, next.exchanged);
        add(&mut self.given, 1.0, next.given);
        add(&mut self.taken, 1.0, next.taken);
        add(&mut self.corrected, 1.0, next.corrected);
        Self { crossed: next.crossed, ..self }
    }
}

/// What a checkpoint keeps, by ring.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Books {
    pub accounts: Vec<Account>,
    /// For a unit of the ring's volume. The energy includes that in the potential.
    pub owed: Vec<Amounts>,
}

pub struct Balance {
    pub books: Books,
    shapes: Vec<Shapes>,
    /// When the step began: each ring's content and mean potential, and the potential and charge on this rank's rings.
    contents: Vec<Amounts>,
    levels: Vec<f64>,
    fields: [Vec<f64>; 2],
}

impl Balance {
    pub fn new(model: &Model) -> Self {
        let (rings, equilibrium) = (model.grid.rings, Equilibrium::new(model, model.maxwellian));
        let none = vec![Amounts::default(); rings];
        Self {
            books: Books { accounts: vec![Account::default(); rings], owed: none.clone() },
            shapes: parallel::map(0..rings, |ring| Shapes::new(model, &equilibrium, ring)),
            contents: none,
            levels: vec![0.0; rings],
            fields: Default::default(),
        }
    }

    /// Notes the state from which the next step starts.
    pub fn open(&mut self, measured: &[Measured], solver: &Solver, charge: &[f64]) {
        self.contents.iter_mut().zip(measured).for_each(|(content, own)| *content = own.content);
        self.levels.copy_from_slice(&solver.levels);
        self.fields[0].clone_from(&solver.potential);
        charge.clone_into(&mut self.fields[1]);
    }

    /// A content's kinetic energy, beyond that which its ions would have in f_eq.
    fn heat(&self, ring: usize, content: Amounts) -> f64 {
        content[ENERGY] - self.shapes[ring].mean_energy() * content[IONS]
    }

    /// The heat that holds a ring's temperature, in a step.
    fn thermostat(&self, model: &Model, ring: usize, step: f64) -> f64 {
        (-model.heat_source * step).exp_m1() * self.heat(ring, self.contents[ring])
    }

    /// The factors of a [kick's](crate::advection::Kick) three shapes. A buffer has `lost` a part of its content, and is
    /// given back its ions so that it makes no charge. The first kick of a `step` brings what is owed.
    pub fn gift(&self, model: &Model, ring: usize, lost: f64, step: Option<f64>) -> [f64; 3] {
        let (content, mut gift) = (self.contents[ring], Amounts::default());
        let cooled = if is_insulated(model, ring) { 0.0 } else { self.heat(ring, content) };
        add(&mut gift, lost, [content[IONS], 0.0, content[ENERGY] - cooled]);
        if let Some(step) = step {
            let owed = self.books.owed[ring];
            add(&mut gift, 1.0, owed);
            gift[ENERGY] +=
                self.thermostat(model, ring, step) - model.plasma.ion.charge * self.levels[ring] * owed[IONS];
        }
        self.shapes[ring].factors(gift)
    }

    /// What a ring's sources give in a step, and what its buffer takes. `ends` are the step's.
    fn supplies(
        &self,
        model: &Model,
        solver: &Solver,
        (ring, step): (usize, f64),
        ends: [&Measured; 2],
    ) -> [Amounts; 2] {
        let ([momentum, heat, _], measure) = (sources::rates(model, ring), &solver.measure);
        let inverse_field = measure.field[ring].iter().zip(&measure.surface[ring]).map(|(field, area)| area / field);
        let momentum = momentum * inverse_field.sum::<f64>() * model.grid.planes as f64;
        // With this factor the trapezoidal rule is exact for a decay, however fast.
        let (part, mut taken) = ((0.5 * step * drag(model, ring)).tanh(), Amounts::default());
        let level = 0.5 * model.plasma.ion.charge * (self.levels[ring] + solver.levels[ring]);
        for Measured { content, bound, .. } in ends {
            let energy = self.heat(ring, *content) + bound - level * content[IONS];
            add(&mut taken, part, [0.0, content[MOMENTUM], if is_insulated(model, ring) { 0.0 } else { energy }]);
        }
        [[0.0, step * momentum, step * heat + self.thermostat(model, ring, step)], taken]
    }

    /// Books a step from what was measured at its ends, and finds what is now owed. Returns the energy that the sources
    /// gave and that the buffers took.
    pub fn settle(
        &mut self,
        model: &Model,
        solver: &Solver,
        charge: &[f64],
        ends: [&[Measured]; 2],
        step: f64,
    ) -> [f64; 2] {
        let (grid, measure, [before, after]) = (&model.grid, &solver.measure, ends);
        let flux = |(before, after): (&Measured, &Measured)| {
            std::array::from_fn(|which| 0.5 * step * (before.flux[which] + after.flux[which]))
        };
        let crossed = crossings(grid, measure, &before.iter().zip(after).map(flux).collect::<Vec<_>>());
        let works = parallel::map(solver.layout.rings.clone().enumerate(), |(index, ring)| {
            let work =
                |at: usize| 0.5 * (self.fields[0][at] + solver.potential[at]) * (charge[at] - self.fields[1][at]);
            let sheet: Vec<f64> = (index * grid.sheet()..(index + 1) * grid.sheet()).map(work).collect();
            measure.mean(ring, &sheet, grid.pitch())
        });
        let works = solver.layout.of_all_rings(&works);
        let (mut energies, mut lacking) = ([0.0; 2], self.books.owed.clone());
        for (ring, lacking) in lacking.iter_mut().enumerate() {
            let [given, taken] = self.supplies(model, solver, (ring, step), [&before[ring], &after[ring]]);
            let changed = std::array::from_fn(|which| after[ring].content[which] - before[ring].content[which]);
            let exchanged = [0.0, 0.5 * step * (before[ring].force + after[ring].force), -works[ring]];
            let (account, volume) = (&mut self.books.accounts[ring], measure.volume[ring]);
            for (sum, sign, amounts) in [
                (&mut account.given, 1.0, given),
                (&mut account.taken, -1.0, taken),
                (&mut account.exchanged, 1.0, exchanged),
                (&mut account.changed, -1.0, changed),
            ] {
                add(sum, volume, amounts);
                add(lacking, sign, amounts);
            }
            add(&mut account.corrected, volume, self.books.owed[ring]);
            add(&mut account.crossed, 1.0, crossed[ring]);
            add(lacking, -volume.recip(), crossed[ring]);
            add(lacking, volume.recip(), ring.checked_sub(1).map_or([0.0; 3], |below| crossed[below]));
            energies = [energies[0] + volume * given[ENERGY], energies[1] + volume * taken[ENERGY]];
        }
        if model.conservative {
            // Central differences would undo the interpolant's damping of the shortest waves.
            smooth(grid, measure, &mut lacking);
            self.books.owed = lacking;
        }
        energies
    }
}

/// An inner buffer takes no heat from a source, all of which must flow outward.
fn is_insulated(model: &Model, ring: usize) -> bool {
    model.flux_driven && 2 * ring < model.grid.rings
}
