//! The order of the parts of a step on a device.

use super::bracket::Bracket;
use super::collisions::Collider;
use super::fields::Fields;
use super::rows::{ROW_ITEMS, Rows};
use crate::grid::Point;
use crate::model::Model;
use crate::operator::{
    Budget, FieldEquations, OPEN_END, Operator, RowSums, fastest_frequencies, measure_budget, stable_step,
};
use crate::setup::Wavenumbers;
use crate::step::phases::Phases;
use crate::step::shear::Shear;
use crate::step::stencil::Pass;
use crate::step::storage;
use crate::step::tube::Tube;
use device::{Device, Source};
use fearless_simd::Level;
use num_complex::Complex;
use numerics::simd::Real;
use run::checkpoint::Array;
use std::io;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

const GROUP: usize = 128;

pub struct Offloaded<T> {
    model: Model,
    operator: Operator<T>,
    rows: Rows<T>,
    fields: Fields<T>,
    /// The current fields, once they have been asked for.
    shown: OnceLock<FieldEquations>,
    bracket: Option<Bracket<T>>,
    collider: Option<Collider<T>>,
    shear: Option<Shear>,
    /// Each plane's largest linear frequency.
    fastest: Vec<f64>,
    /// g as a checkpoint has it, while one is written or read.
    stored: Vec<T>,
    waited: Duration,
    phases: Phases,
}

/// What every kernel knows of the grid.
fn constants<T: Real>(model: &Model) -> Source {
    let domain = &model.domain;
    Source::new::<T>(GROUP)
        .define_all([("SLABS", domain.slabs()), ("POINTS", domain.z.len()), ("GHOSTS", domain.ghosts())])
        .define_all([("PLANES", domain.planes()), ("MODES", domain.modes.len()), ("SPEEDS", domain.velocity.len())])
        .define_all([
            ("FIELDS", model.fields()),
            ("SHEETS", 1 + usize::from(model.magnetic())),
            ("ROW_ITEMS", ROW_ITEMS),
            ("BUDGET_SUMS", RowSums::PAIRS),
        ])
        .define("NONLINEAR", matches!(model.grid.wavenumbers, Wavenumbers::Box { .. }))
        .define("OPEN_END", OPEN_END)
        .code("#define PADDED_ROWS ((size)SLABS * (POINTS + 2 * GHOSTS) * MODES)\n")
        .code("#define FIRST_ROW(plane) (((size)((plane) / POINTS) * (2 * GHOSTS) + GHOSTS + (plane)) * MODES)\n")
}

fn wide<T: Real>(values: &[[T; 2]]) -> impl Iterator<Item = Complex<f64>> {
    values.iter().map(|[re, im]| Complex::new(re.to_f64(), im.to_f64()))
}

impl<T: Real> Offloaded<T> {
    pub fn new(model: Model, level: Level, device: &Device) -> io::Result<Self> {
        let (operator, source) = (Operator::new(&model, model.domain.velocity.len()), constants::<T>(&model));
        let allocate = || {
            let rows = source.clone().code(include_str!("rows.c"));
            io::Result::Ok((
                Rows::new(device, &model, &operator, rows.clone())?,
                Fields::new(device, &model, source.clone())?,
                Bracket::new(device, &model, source.clone())?,
                model.physics.collisions.map(|kind| Collider::new(device, &model, (kind, level), rows)).transpose()?,
            ))
        };
        let (rows, fields, bracket, collider) = model.domain.all.agree(allocate(), io::Error::other)?;
        let mut tube = Self {
            shear: Shear::new(&model),
            fastest: fastest_frequencies(&model),
            stored: Vec::new(),
            shown: OnceLock::new(),
            waited: Duration::ZERO,
            phases: Phases::default(),
            model,
            operator,
            rows,
            fields,
            bracket,
            collider,
        };
        tube.tune();
        Ok(tube)
    }

    /// Works out all that depends on kx, which a sheared flow moves.
    fn tune(&mut self) {
        self.shear.iter().for_each(|shear| shear.move_wavenumbers(&mut self.model.grid));
        let (model, strain) = (&self.model, self.strain());
        self.rows.tune(model, &self.operator);
        self.fields.tune(model);
        self.shown.take();
        self.bracket.iter().for_each(|bracket| bracket.tune(model.kx_offsets(strain)));
        self.collider.iter_mut().for_each(|collider| collider.tune(model));
    }

    /// The first plane and the planes of each batch.
    fn batches(&self) -> impl Iterator<Item = [usize; 2]> + use<T> {
        let planes = self.model.domain.planes();
        let most = self.bracket.as_ref().map_or(planes, |bracket| bracket.planes);
        (0..planes).step_by(most).map(move |first| [first, most.min(planes - first)])
    }

    fn sweep(&mut self, pass: Pass) {
        self.waited += self.rows.exchange_halos(&self.model);
        let (rows, bracket) = (&self.rows, self.bracket.as_ref().filter(|_| pass != Pass::Dissipation));
        for batch in self.batches() {
            bracket.inspect(|bracket| bracket.apply(&rows.current, batch, &rows.waves, &rows.profiles));
            rows.advance(pass, batch, &self.fields.chi, bracket.map(|bracket| &bracket.transfer));
        }
    }

    /// Makes `next` the state, and solves for its fields.
    fn accept(&mut self) {
        std::mem::swap(&mut self.rows.current, &mut self.rows.next);
        self.shown.take();
        self.waited += self.fields.solve(&self.model, &self.rows.moments);
    }

    fn update_flow(&self) {
        self.bracket.iter().for_each(|bracket| bracket.update(&self.fields.chi, &self.rows.waves));
    }

    /// Takes g from `next`, and brings all else up to date.
    fn settle(&mut self) {
        self.accept();
        self.update_flow();
    }

    fn shown(&self) -> &FieldEquations {
        self.shown.get_or_init(|| self.fields.copy())
    }

    /// Sets kx for the middle of the coming step.
    fn follow_flow(&mut self, step: f64) {
        let Some(shear) = &mut self.shear else { return };
        let (interval, sources) = shear.advance(&self.model, step);
        let before = self.shown().energies(&self.model).interaction;
        self.rows.remap(sources.into_iter());
        self.tune();
        self.settle();
        let power = (self.shown().energies(&self.model).interaction - before) / interval;
        self.shear.iter_mut().for_each(|shear| shear.state.power = power);
    }

    /// Where the own planes of each slab start, and their values.
    fn slabs(&self) -> (impl Iterator<Item = usize>, usize) {
        let (domain, speeds) = (&self.model.domain, self.model.domain.velocity.len());
        let starts = (0..domain.planes()).step_by(domain.z.len()).map(move |plane| domain.first_row(plane) * speeds);
        (starts, domain.z.len() * domain.modes.len() * speeds)
    }

    fn read_slab(&self, start: usize, len: usize) -> Vec<[T; 2]> {
        let mut values = vec![[T::default(); 2]; len];
        self.rows.current.read(start, &mut values);
        values
    }

    /// Sets each value of g from its row among the own planes' and its v∥.
    fn write(&self, value: impl Fn(usize, usize) -> [T; 2] + Sync) {
        let ((starts, len), speeds) = (self.slabs(), self.model.domain.velocity.len());
        for (slab, start) in starts.enumerate() {
            let mut values = vec![[T::default(); 2]; len];
            parallel::for_chunks(&mut values, speeds, self.model.modes().len(), &|row, values| {
                values.iter_mut().enumerate().for_each(|(v, own)| *own = value(slab * len / speeds + row, v));
            });
            self.rows.current.write(start, &values);
        }
    }

    fn measure(&self) -> Budget {
        let (sums, modes) = (self.rows.sum_budget(&self.fields.chi), self.model.modes().len());
        measure_budget(&self.model, &self.operator, &self.fields.host, &|plane, mode| {
            RowSums::new(sums.as_chunks().0[plane * modes + mode])
        })
    }
}

impl<T: Real> Tube for Offloaded<T> {
    fn model(&self) -> &Model {
        &self.model
    }

    fn fill(&mut self, value: &(dyn Fn(Point) -> Complex<f64> + Sync)) {
        let (domain, modes) = (&self.model.domain, self.model.modes().len());
        self.write(|row, velocity| {
            let (species, moment, z) = domain.plane(row / modes);
            let g = value(Point { species, moment, z, mode: row % modes, velocity });
            [g.re, g.im].map(T::from_f64)
        });
        self.rows.remap((0..modes).map(Some));
        self.settle();
    }

    fn values(&self) -> Vec<Complex<f64>> {
        let (starts, len) = self.slabs();
        wide(&starts.flat_map(|start| self.read_slab(start, len)).collect::<Vec<_>>()).collect()
    }

    fn field(&self, index: usize) -> &[Complex<f64>] {
        self.shown().of(index)
    }

    fn stable_step(&self) -> Option<f64> {
        let flow = self.bracket.as_ref().map(Bracket::rates).unwrap_or_default();
        // The flow is finite only if the fields are, which saves a nonlinear run from copying them.
        let finite = if flow.is_empty() { self.shown().is_finite() } else { flow.iter().all(|rate| rate.is_finite()) };
        stable_step(&self.model, &self.fastest, flow, finite)
    }

    fn step(&mut self, step: f64) {
        let started = Instant::now();
        (self.stored, self.waited) = Default::default();
        self.follow_flow(step);
        self.sweep(Pass::Stage(0, step));
        for stage in 1..4 {
            self.accept();
            self.update_flow();
            self.sweep(Pass::Stage(stage, step));
        }
        for weights in
            self.collider.as_ref().map(|collider| collider.host.stages(&self.model, step)).into_iter().flatten()
        {
            self.accept();
            self.collider.iter().for_each(|collider| collider.apply(&self.rows, &self.fields.chi, weights));
        }
        self.settle();
        self.phases.device += started.elapsed().saturating_sub(self.waited).as_secs_f64();
        self.phases.communication += self.waited.as_secs_f64();
    }

    fn budget(&mut self) -> Budget {
        self.sweep(Pass::Dissipation);
        self.fields.fetch();
        let mut budget = Budget { field_energy: self.field_energy(), ..self.measure() };
        budget.drive += self.shear.as_ref().map_or(0.0, |shear| shear.state.power);
        if let Some(collider) = &self.collider {
            collider.apply(&self.rows, &self.fields.chi, [0.0, 0.0, 1.0]);
            budget.collisions = self.measure().grid_dissipation;
        }
        budget
    }

    fn field_energy(&self) -> f64 {
        self.shown().energies(&self.model).field
    }

    fn strain(&self) -> f64 {
        self.shear.as_ref().map_or(0.0, Shear::strain)
    }

    fn bracket(&self) -> Vec<Complex<f64>> {
        let (Some(bracket), Rows { current, waves, profiles, .. }) = (&self.bracket, &self.rows) else {
            return Vec::new();
        };
        let of_batch = |batch: [usize; 2]| {
            bracket.apply(current, batch, waves, profiles);
            bracket.transfer.head(bracket.transfer.len() / bracket.planes * batch[1])
        };
        wide(&self.batches().flat_map(of_batch).collect::<Vec<_>>()).collect()
    }

    fn take_phases(&mut self) -> Phases {
        std::mem::take(&mut self.phases)
    }

    fn arrays(&mut self, prefix: &str) -> Vec<Array<'_>> {
        let ((starts, len), speeds) = (self.slabs(), self.model.domain.velocity.len());
        let mut stored = Vec::with_capacity(2 * self.rows.register.len());
        for slab in starts.map(|start| self.read_slab(start, len)) {
            stored.extend(
                slab.chunks(speeds)
                    .flat_map(|row| [0, 1].into_iter().flat_map(|part| row.iter().map(move |g| g[part]))),
            );
        }
        self.stored = stored;
        self.fields.fetch();
        storage::arrays(
            &self.model,
            prefix,
            (vec![&mut self.stored], speeds),
            &mut self.fields.host,
            self.shear.as_mut(),
        )
    }

    fn restored(&mut self) {
        let (stored, speeds) = (std::mem::take(&mut self.stored), self.model.domain.velocity.len());
        self.write(|row, v| [0, 1].map(|part| stored[(2 * row + part) * speeds + v]));
        self.tune();
        self.fields.restore(&self.model);
        self.update_flow();
    }
}
