//! The transport across one surface, with the grid and a stellarator's electric field found on the way.

use crate::ambipolar::{Crossing, Scan, Source};
use crate::grid::{Accuracy, FEWEST_SPEEDS, Grid, Refined};
use crate::model::Model;
use crate::sample::{CONDUCTIVITY, CURRENT, FIELD, Request, Sample, Sampler};
use indexmap::IndexMap;
use run::Failure;
use run::summary::Mean;
use serde::{Deserialize, Serialize};
use std::cell::Cell;

/// The secant steps that one root may take.
const MOST_STEPS: usize = 16;
/// The part of [`Model::resonant_field`] above which a result has a warning.
const NEAR_RESONANCE: f64 = 0.5;

/// E_r = −dΦ/dr, in T_ref/(e L_ref). A tokamak is ambipolar at any, and takes 0 unless one is given.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    Given(f64),
    /// Every root is found, and the plasma takes the most stable.
    Ambipolar,
    /// The stable root that is nearest to this field. It is quicker, and keeps to one branch as a plasma changes.
    Near(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub accuracy: Accuracy,
    pub field: Field,
    /// Whether the flows and the bootstrap current must meet the tolerance too, and the conductivity is found. Where
    /// collisions are rare they need a finer grid than the fluxes do.
    pub currents: bool,
}

/// Each `error` is an estimate of the grid's, from other grids.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct SpeciesTransport {
    /// ⟨Γ·∇r⟩ and the energy flux ⟨Q·∇r⟩, in gyro-Bohm units.
    pub particle: Mean,
    pub heat: Mean,
    /// ⟨u∥B⟩ in ρ* v_ref B_ref, positive along the plasma current.
    pub flow: Mean,
}

/// The transport at one electric field.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct State {
    pub field: Mean,
    /// Whether the radial current rises with the field, if this is a root.
    pub stable: Option<bool>,
    pub species: IndexMap<String, SpeciesTransport>,
    /// ⟨j·B⟩ in ρ* e n_ref v_ref B_ref. It and the conductivity need kinetic electrons.
    pub bootstrap_current: Option<Mean>,
    /// ⟨j·B⟩/⟨E·B⟩ in e² n_ref L_ref/(m_ref v_ref).
    pub conductivity: Option<Mean>,
    pub grid: Grid,
    /// The largest error of any result, over its size.
    pub error: f64,
    /// Why it has not converged, if it has not.
    pub unconverged: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Transport {
    pub state: State,
    /// In a stellarator, by rising field, with `state` among them. The others are refined only for their fluxes.
    pub roots: Vec<State>,
    pub warnings: Vec<String>,
    /// The samples in which the roots were sought.
    pub(crate) scan: Vec<Vec<f64>>,
}

impl Settings {
    pub fn usual(model: &Model) -> Self {
        Self { accuracy: Accuracy::usual(&model.surface), field: Field::Ambipolar, currents: false }
    }
}

pub(crate) fn singular(Request { grid: Grid([pitch, modes, speeds]), field, .. }: Request) -> Failure {
    Failure(format!(
        "the drift-kinetic equation is singular on {pitch} × {modes} × {speeds} at E_r = {field:.3e}; the collisions may be \
         too rare or too frequent for double precision"
    ))
}

/// Solves for one plasma, on the current pool of threads.
pub fn transport(model: &Model, settings: &Settings) -> Result<Transport, Failure> {
    let (mut sampler, mut known) = (Sampler::new(model.clone()), Vec::<(Request, Sample)>::new());
    Search { model, settings }.run(&mut |request| {
        if let Some((_, sample)) = known.iter().find(|own| own.0 == request) {
            return Ok(sample.clone());
        }
        known.push((request, sampler.solve(request).ok_or_else(|| singular(request))?));
        Ok(known[known.len() - 1].1.clone())
    })
}

/// Its path depends only on the samples, so a run that has kept them can take it again from the start.
pub(crate) struct Search<'a> {
    pub model: &'a Model,
    pub settings: &'a Settings,
}

struct Roots {
    crossings: Vec<Crossing>,
    states: Vec<State>,
    chosen: Option<usize>,
}

/// The secant method for one root.
struct Root<'a> {
    model: &'a Model,
    scan: &'a Scan<'a>,
    conductivity: bool,
    field: f64,
    slopes: Vec<f64>,
    steps: usize,
    solved: bool,
}

impl Root<'_> {
    /// The values on a grid, carried along the slopes to where their current vanishes. The field moves first if that is
    /// further than `reach` steps of the scan. Also says whether it came so near.
    fn values<E>(&mut self, grid: Grid, reach: f64, source: Source<E>) -> Result<(Vec<f64>, bool), E> {
        let mut last = None::<(f64, Vec<f64>)>;
        loop {
            let Sample { values, solved, .. } =
                source(Request { grid, field: self.field, conductivity: self.conductivity })?;
            if let Some((field, before)) = last {
                self.slopes =
                    values.iter().zip(before).map(|(now, before)| (now - before) / (self.field - field)).collect();
            }
            let current = self.model.radial_current(&values)[0];
            let shift = if current == 0.0 { 0.0 } else { -current / self.model.radial_current(&self.slopes)[0] };
            let spacing = self.scan.spacing(self.field);
            let (is_near, step) = (shift.abs() <= reach * spacing, shift.clamp(-spacing, spacing));
            self.solved &= solved;
            if is_near || self.steps == MOST_STEPS || !shift.is_finite() {
                let step = if shift.is_finite() { step } else { 0.0 };
                return Ok((values.iter().zip(&self.slopes).map(|(own, slope)| own + step * slope).collect(), is_near));
            }
            last = Some((self.field, values));
            (self.field, self.steps) = (self.field + step, self.steps + 1);
        }
    }
}

impl Search<'_> {
    pub fn first_grid(&self) -> Grid {
        let (accuracy, mut grid) = (
            &self.settings.accuracy,
            Grid::first(&self.model.surface, self.model.collisionality(), &self.settings.accuracy),
        );
        while !self.fits(grid) && accuracy.sizes[1].is_none() && grid.0[1] > 8 {
            grid = grid.coarser(1);
        }
        grid
    }

    /// That on which roots are first sought.
    pub fn scan_grid(&self) -> Grid {
        let Grid([pitch, modes, speeds]) = self.first_grid();
        Grid([pitch, (modes / 2).max(modes.min(40)), speeds.min(FEWEST_SPEEDS)])
    }

    fn fits(&self, grid: Grid) -> bool {
        self.model.size(grid)[1] <= self.settings.accuracy.memory
    }

    fn conducts(&self) -> bool {
        self.settings.currents && self.model.has_electrons
    }

    /// The size against which each value's error counts. Any of them can pass through zero, so each has a floor: a flux
    /// that of the species' other flux and a hundredth of the classical one, and a flow or a current a tenth of the
    /// diamagnetic one in a tokamak with the same ι. Fast ions count only through the currents: they would need a far
    /// finer grid than the rest, and a Maxwellian is a rough likeness of them.
    fn scales(&self, values: &[f64]) -> Vec<f64> {
        let (model, (moments, common)) = (self.model, values.split_at(3 * self.model.species.len()));
        let field = model.potential() * model.steepest();
        let diamagnetic = model.lever().abs() * field.max(common[FIELD].abs());
        let least_flow = if self.settings.currents { 0.1 * diamagnetic } else { f64::INFINITY };
        let each = || model.species.iter().zip(moments.chunks(3)).filter(|own| !model.is_hot(own.0));
        let flow = each().map(|(_, moments)| moments[2].abs()).fold(least_flow, f64::max);
        let of_species = model.species.iter().zip(moments.chunks(3)).flat_map(|(own, moments)| {
            let classical = own.density * own.collision_frequency * own.gyroradius().powi(2) * model.steepest();
            let [particle, heat] = [moments[0].abs().max(0.01 * classical), moments[1].abs() / own.temperature];
            let scales = [particle.max(0.1 * heat), own.temperature * heat.max(particle), flow];
            if model.is_hot(own) { [f64::INFINITY; 3] } else { scales }
        });
        let charge: f64 = model.species.iter().map(|own| own.density * own.charge.abs()).sum();
        let current = if model.has_electrons { common[CURRENT].abs().max(charge * least_flow) } else { f64::INFINITY };
        of_species.chain([current, common[CONDUCTIVITY], common[FIELD].abs().max(0.5 * field)]).collect()
    }

    /// `solve` also says whether its values are sound, and this whether all of them were. A finer grid
    /// would not mend them.
    fn refine<E>(
        &self,
        mut solve: impl FnMut(Grid, bool) -> Result<(Vec<f64>, bool), E>,
    ) -> Result<(Refined, bool), E> {
        let sound = Cell::new(true);
        let solve = |grid: Grid, is_finest: bool| {
            let (values, own) = solve(grid, is_finest)?;
            sound.set(own && sound.get());
            Ok(values)
        };
        let fits = |grid| sound.get() && self.fits(grid);
        let refined =
            self.first_grid().refine((3, &self.settings.accuracy), fits, solve, |values| self.scales(values))?;
        Ok((refined, sound.get()))
    }

    fn state(&self, Refined { grid, values, errors, error }: Refined, solved: bool) -> State {
        let (mean, common) = (|n: usize| Mean { mean: values[n], error: errors[n] }, 3 * self.model.species.len());
        let species = self.model.species.iter().zip((0..).step_by(3)).map(|(own, n)| {
            (own.name.clone(), SpeciesTransport { particle: mean(n), heat: mean(n + 1), flow: mean(n + 2) })
        });
        let (tolerance, Grid([pitch, modes, speeds])) = (self.settings.accuracy.tolerance, grid);
        let limit = if self.settings.accuracy.sizes == [None; 3] { "no finer one fits" } else { "its sizes are given" };
        let coarse = format!(
            "its error is {:.2}%, above the tolerance of {:.2}%, on the grid {pitch} × {modes} × {speeds}, and {limit}",
            100.0 * error.min(1e6),
            100.0 * tolerance
        );
        let stalled = "the iteration has stalled, or has found fluxes that destroy entropy";
        State {
            field: mean(common + FIELD),
            stable: None,
            species: species.collect(),
            bootstrap_current: self.model.has_electrons.then(|| mean(common + CURRENT)),
            conductivity: self.conducts().then(|| mean(common + CONDUCTIVITY)),
            grid,
            error,
            unconverged: (!solved).then(|| stalled.into()).or((error > tolerance).then_some(coarse)),
        }
    }

    fn at_field<E>(&self, field: f64, source: Source<E>) -> Result<State, E> {
        let (refined, solved) = self.refine(|grid, _| {
            source(Request { grid, field, conductivity: self.conducts() }).map(|own| (own.values, own.solved))
        })?;
        Ok(self.state(refined, solved))
    }

    /// Coarser grids are solved at the same field as the finest, and the slopes tell how far their roots lie from it.
    fn at_root<E>(&self, scan: &Scan, crossing: &Crossing, source: Source<E>) -> Result<State, E> {
        let (model, slopes, conductivity) = (self.model, crossing.slopes.clone(), self.conducts());
        let mut root = Root { model, scan, conductivity, field: crossing.field, slopes, steps: 0, solved: true };
        let (mut refined, _) = self.refine(|grid, is_finest| {
            Ok((root.values(grid, if is_finest { 0.5 } else { f64::INFINITY }, source)?.0, root.solved))
        })?;
        // What is left to the slopes is then well within the tolerance.
        let (values, is_near) = root.values(refined.grid, self.settings.accuracy.tolerance, source)?;
        refined.values = values;
        let stable = model.radial_current(&crossing.slopes)[0] > 0.0;
        let mut state = State { stable: Some(stable), ..self.state(refined, root.solved) };
        let has_left = (state.field.mean - crossing.field).abs() > 2.0 * scan.spacing(crossing.field);
        if !is_near || has_left || stable != (model.radial_current(&root.slopes)[0] > 0.0) {
            state.unconverged = Some("a finer grid has no such root nearby".into());
        }
        Ok(state)
    }

    /// The roots, and the place of the one that the plasma takes. With a `guess`, that is the only one.
    fn at_roots<E>(&self, scan: &Scan, guess: Option<f64>, source: Source<E>) -> Result<Roots, E> {
        let mut crossings = scan.crossings();
        let rank = |own: &Crossing| guess.map_or(own.potential, |field| (own.field - field).abs());
        let stable = crossings.iter().filter(|own| self.model.radial_current(&own.slopes)[0] > 0.0);
        let taken = stable.min_by(|a, b| rank(a).total_cmp(&rank(b))).map(|own| own.field);
        crossings.retain(|own| guess.is_none() || Some(own.field) == taken);
        let chosen = crossings.iter().position(|own| Some(own.field) == taken);
        let refine = |(place, crossing): (usize, &Crossing)| {
            let settings = &Settings { currents: self.settings.currents && Some(place) == chosen, ..*self.settings };
            Search { settings, ..*self }.at_root(scan, crossing, source)
        };
        let states = crossings.iter().enumerate().map(refine).collect::<Result<_, _>>()?;
        Ok(Roots { crossings, states, chosen })
    }

    /// The part of the charge that crosses the surface by which the scan's current may be wrong: twice what the roots'
    /// shifts imply, and a margin for other fields.
    fn doubt(&self, roots: &Roots) -> f64 {
        let miss = |(crossing, root): (&Crossing, &State)| {
            let carried = self.model.species.iter().zip(root.species.values());
            let total: f64 = carried.map(|(own, flux)| (own.charge * flux.particle.mean).abs()).sum();
            let [slope, gross] = self.model.radial_current(&crossing.slopes);
            (slope * (root.field.mean - crossing.field)).abs() / total.max(gross * crossing.field.abs())
        };
        0.05 + 2.0 * roots.crossings.iter().zip(&roots.states).map(miss).fold(0.0, f64::max)
    }

    fn warnings(&self, state: &State, roots: &[State], unsolved: &[f64]) -> Vec<String> {
        let list = |fields: &[f64]| Vec::from_iter(fields.iter().map(|own| format!("{own:.3}"))).join(", ");
        let (field, mut warnings) = (state.field.mean, Vec::new());
        let stable = Vec::from_iter(roots.iter().filter(|own| own.stable == Some(true)).map(|own| own.field.mean));
        if field.abs() > NEAR_RESONANCE * self.model.resonant_field() {
            warnings.push(format!(
                "E_r is {:.2} of the field at which the E×B motion cancels a thermal ion's poloidal streaming, and local \
                 theory is in doubt there",
                field.abs() / self.model.resonant_field()
            ));
        }
        if !unsolved.is_empty() {
            let fields = list(unsolved);
            warnings
                .push(format!("the equation has no sound solution at E_r = {fields}, so a root there would be missed"));
        }
        if stable.len() > 1 {
            warnings.push(format!(
                "there are stable ambipolar roots at E_r = {}; the results are at {field:.3}, but the plasma's history may \
                 hold it at another, which `physics.radial_electric_field` selects",
                list(&stable)
            ));
        }
        for root in roots.iter().filter(|own| own.field.mean != field) {
            let doubt = |cause| format!("the root at E_r = {:.3} has not converged: {cause}", root.field.mean);
            warnings.extend(root.unconverged.as_ref().map(doubt));
        }
        warnings
    }

    pub fn run<E>(&self, source: Source<E>) -> Result<Transport, E> {
        let alone =
            |state| Transport { warnings: self.warnings(&state, &[], &[]), state, roots: Vec::new(), scan: Vec::new() };
        let guess = match self.settings.field {
            Field::Given(field) => return self.at_field(field, source).map(alone),
            _ if !self.model.is_stellarator() || self.model.steepest() == 0.0 => {
                return self.at_field(0.0, source).map(alone);
            }
            Field::Ambipolar => None,
            Field::Near(field) => Some(field),
        };
        let mut scan = Scan::new(self.model, self.scan_grid(), guess, source)?;
        let mut roots = self.at_roots(&scan, guess, source)?;
        if guess.is_none() && scan.revisit(self.doubt(&roots), self.first_grid(), source)? {
            roots = self.at_roots(&scan, guess, source)?;
        }
        let state = match roots.chosen {
            Some(chosen) => roots.states[chosen].clone(),
            None => {
                let cause = "no stable ambipolar root was found, so it is given at E_r = 0, where it is not ambipolar";
                State { unconverged: Some(cause.into()), ..self.at_field(0.0, source)? }
            }
        };
        let warnings = self.warnings(&state, &roots.states, &scan.failed);
        Ok(Transport { state, roots: roots.states, warnings, scan: scan.samples() })
    }
}
