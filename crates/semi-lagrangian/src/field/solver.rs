//! Quasineutrality, and the gyro-average of a field. A rank keeps each field on its own rings.

use super::elliptic::{Elliptic, Room};
use super::filter;
use super::gyration::Average;
use super::spectral::Spectral;
use crate::advection::{Kernels, Plane, Scratch};
use crate::grid::{Grid, Measure, radial_measure};
use crate::layout::{Layout, by_column};
use crate::model::{Interpolation, Model};
use global::{Field, Ring, Section};
use numerics::{Complex, dispatch};
use parallel::{Communicator, PerThread};
use std::io;

/// Sets φ̄ by Gauss's law, from each ring's mean charge density. It is zero on the outer wall.
fn zonal_potential(grid: &Grid, rings: &[Ring], means: &[f64], zonal: &mut [f64]) {
    let (mut enclosed, mut level) = (0.0, 0.0);
    for (index, ((ring, mean), zonal)) in rings.iter().zip(means).zip(&mut *zonal).enumerate() {
        *zonal = level + mean * ring.pade;
        enclosed += mean * ring.volume_slope * grid.ring_weight(index) * grid.radial_spacing;
        level -= enclosed * ring.elastance;
    }
    let edge = zonal[grid.rings - 1];
    zonal.iter_mut().for_each(|value| *value -= edge);
}

/// Values on evenly spaced rings that span the radial range, as outputs have them. With the axis, every second of those
/// is the grid's, and the rest are cubics between them. A value changes by the factor `parity` through the axis.
fn spanning<V>(grid: &Grid, parity: f64, value: impl Fn(usize) -> V) -> Vec<V>
where
    V: std::ops::Mul<f64, Output = V> + std::iter::Sum,
{
    let last = grid.rings - 1;
    let at = |place: isize| match usize::try_from(place) {
        Ok(ring) => value(ring.min(2 * last - ring)),
        Err(_) => value(place.unsigned_abs() - 1) * parity,
    };
    let within = |ring: usize| {
        (ring as isize - 2..).zip([-1.0, 9.0, 9.0, -1.0]).map(|(place, weight)| at(place) * (weight / 16.0)).sum()
    };
    (0..grid.rings).flat_map(|ring| grid.axis.then(|| within(ring)).into_iter().chain([value(ring)])).collect()
}

/// Each thread's arrays of `[r][m]`.
struct Work(PerThread<([Vec<Complex>; 2], Room)>);

impl Work {
    /// Calls `work` for each k, with its row among the modes, its values, a spare array, and the solver's memory. The ranks
    /// that split the rings split the k. The `sharers` have the same modes, and each takes some of those k.
    fn each_row(
        &self,
        modes: &mut [Complex],
        (grid, layout, sharers): (&Grid, &Layout, &Communicator),
        work: impl Fn(usize, &mut [Complex], &mut [Complex], &mut Room) + Sync,
    ) {
        let (rank, ranks) = (sharers.rank(), sharers.ranks());
        layout.across_rings(modes, |modes, rows| {
            let columns = by_column(modes, rows.len() * grid.angles, grid.angles);
            parallel::for_each(columns.into_iter().zip(rows), |(mut rings, row)| {
                if row % ranks != rank {
                    return rings.iter_mut().for_each(|ring| ring.fill(Complex::ZERO));
                }
                let ([values, spare], memory) = &mut *self.0.mine();
                values.chunks_mut(grid.angles).zip(&rings).for_each(|(values, ring)| values.copy_from_slice(ring));
                work(row, values, spare, memory);
                values.chunks(grid.angles).zip(&mut rings).for_each(|(values, ring)| ring.copy_from_slice(values));
            });
            sharers.sum(bytemuck::cast_slice_mut(modes));
        });
    }
}

pub struct Solver {
    pub(super) model: Model,
    pub measure: Measure,
    rings: Vec<Ring>,
    pub(super) spectral: Spectral,
    elliptic: Elliptic,
    /// By species, and then by this rank's μ.
    averages: Vec<Vec<Average>>,
    pub layout: Layout,
    kernels: Kernels<f64>,
    scratch: PerThread<Scratch<f64>>,
    work: Work,
    /// What is being gyro-averaged, and the modes of whatever is being solved for or differentiated.
    pub values: Vec<f64>,
    pub(super) modes: Vec<Complex>,
    pub potential: Vec<f64>,
    /// φ̄ on every ring.
    pub levels: Vec<f64>,
    pub field: Field,
    /// `[r][m]` on every ring: the potential's harmonics in χ on the first plane.
    harmonics: Vec<Complex>,
}

impl Solver {
    pub fn new(model: &Model, layout: &Layout) -> io::Result<Self> {
        let (grid, plasma, spectral) = (&model.grid, &model.plasma, Spectral::new(model));
        let ring = |ring: usize| {
            Ring::new(plasma, grid.radius(ring), grid.radial_spacing, &|radius| radial_measure(plasma, radius))
        };
        let rings: Vec<Ring> = (0..grid.rings).map(ring).collect();
        let kernels = Kernels::new(&Model { interpolation: Interpolation::Spline, ..model.clone() }).with_open_walls();
        let mass =
            |ring: usize, field: f64| rings[ring].radius * rings[ring].electrons * rings[ring].dilution * field * field;
        let elliptic = Elliptic::new(model, &spectral.poloidal, &|radius| plasma.inertia(radius), &mass);
        let averages = |own: &Model| {
            own.grid.moments[layout.moments.clone()]
                .iter()
                .map(|node| Average::new(own, &spectral.poloidal, node.0))
                .collect()
        };
        let plane = || vec![Complex::ZERO; grid.rings * grid.angles];
        Ok(Self {
            model: model.clone(),
            measure: Measure::new(plasma, grid),
            averages: model.species().iter().map(averages).collect(),
            layout: layout.clone(),
            scratch: PerThread::new(|| kernels.scratch())?,
            work: Work(PerThread::new(|| io::Result::Ok(([plane(), plane()], elliptic.room())))?),
            elliptic,
            values: vec![0.0; layout.rings.len() * grid.sheet()],
            modes: vec![Complex::ZERO; layout.rings.len() * spectral.ring_len()],
            potential: vec![0.0; layout.rings.len() * grid.sheet()],
            field: Field::default(),
            levels: vec![0.0; grid.rings],
            harmonics: Vec::new(),
            rings,
            spectral,
            kernels,
        })
    }

    /// The potential on the first plane, without its zonal part.
    pub fn section(&self) -> Section {
        let grid = &self.model.grid;
        let (count, wedges) = (self.harmonics.len() / grid.rings, grid.wedges[0] as usize);
        let of_order = |m: usize| {
            let harmonic =
                |ring: usize| self.harmonics[ring * count + m / wedges] * f64::from(m.is_multiple_of(wedges));
            spanning(grid, 1.0 - 2.0 * (m % 2) as f64, harmonic)
        };
        let orders: Vec<_> = (0..count * wedges).map(of_order).collect();
        let rings = 0..orders.first().map_or(0, Vec::len);
        Section(rings.map(|ring| (0, orders.iter().map(|order| order[ring]).collect())).collect())
    }

    /// Finds the potential of a charge density.
    pub fn solve(&mut self, charge: &[f64]) {
        let Self { model, measure, rings, spectral, elliptic, work, modes, potential, levels: zonal, layout, .. } =
            self;
        let (grid, count) = (&model.grid, model.grid.angles);
        let own = || layout.rings.clone();
        let means = parallel::map(charge.chunks(grid.sheet()).zip(own()), |(sheet, ring)| {
            measure.mean(ring, sheet, grid.pitch())
        });
        spectral.analyse(charge, modes);
        modes.chunks_mut(spectral.ring_len()).zip(&means).for_each(|(modes, mean)| modes[count / 2] -= mean);
        let means = layout.of_all_rings(&means);
        work.each_row(modes, (grid, layout, &layout.magnetic), |row, values, solution, memory| {
            filter::keep_waves(model, spectral, row, values);
            if values.iter().all(|&value| value == Complex::ZERO) {
                return;
            }
            for ((ring, values), solution) in rings.iter().zip(values.chunks(count)).zip(solution.chunks_mut(count)) {
                let factor = (ring.radius * ring.measure).sqrt() * ring.dilution;
                solution.iter_mut().zip(values).for_each(|(solution, value)| *solution = factor * value);
            }
            elliptic.solve(solution, memory);
            elliptic.weigh(solution, memory);
            for (index, (values, solution)) in values.chunks_mut(count).zip(solution.chunks(count)).enumerate() {
                let (ring, inside) = (&rings[index], f64::from(!grid.is_wall(index)));
                let (own, solved) = (
                    ring.pade * ring.dilution * inside,
                    ((ring.radius * ring.measure).sqrt() * ring.electrons).recip(),
                );
                values.iter_mut().zip(solution).for_each(|(value, solution)| *value = *value * own + solution * solved);
            }
            filter::keep_waves(model, spectral, row, values);
        });
        let harmonics = |modes: &[Complex]| {
            let mut sums = vec![Complex::ZERO; count - count / 2];
            for row in modes.chunks(count) {
                sums.iter_mut().zip(&row[count / 2..]).for_each(|(sum, value)| *sum += 2.0 * value);
            }
            sums[0] *= 0.5;
            sums
        };
        self.harmonics = layout.of_all_rings(&parallel::map(modes.chunks(spectral.ring_len()), harmonics).concat());

        let flows = model.zonal_flows && (model.plasma.nonlinear || model.start.radial_wavenumber().is_some());
        if flows {
            zonal_potential(grid, rings, &means, zonal);
        }
        spectral.restore(modes, potential);
        parallel::for_each(potential.chunks_mut(grid.sheet()).zip(own()), |(sheet, ring)| {
            let shift = zonal[ring] - measure.mean(ring, sheet, grid.pitch());
            sheet.chunks_mut(grid.pitch()).flat_map(|row| &mut row[..count]).for_each(|value| *value += shift);
        });
        let sheets =
            self.values.chunks_mut(grid.sheet()).zip(charge.chunks(grid.sheet()).zip(potential.chunks(grid.sheet())));
        let products = parallel::map(sheets.zip(own()), |((products, (charge, potential)), ring)| {
            products.iter_mut().zip(charge.iter().zip(potential)).for_each(|(product, (a, b))| *product = a * b);
            measure.mean(ring, products, grid.pitch())
        });
        let products = layout.of_all_rings(&products);
        let energy = |part: &dyn Fn(usize) -> f64| {
            0.5 * (0..grid.rings).map(|ring| measure.volume[ring] * part(ring)).sum::<f64>()
        };
        self.field = Field {
            energy: energy(&|ring| products[ring]),
            zonal_energy: energy(&|ring| means[ring] * zonal[ring]),
            zonal: spanning(grid, 1.0, |ring| zonal[ring]),
        };
    }

    /// Replaces `self.values` by their gyro-average for one of this rank's μ of a species.
    pub fn average(&mut self, [species, moment]: [usize; 2]) {
        let (grid, level, layout) = (&self.model.grid, self.model.level, &self.layout);
        match &self.averages[species][moment] {
            Average::None => {}
            Average::Ring(moves) => layout.across_rings(&mut self.values, |values, planes| {
                parallel::for_each(by_column(values, planes.len() * grid.pitch(), grid.pitch()), |mut rings| {
                    let (plane, scratch) = (Plane { rings: &mut rings, start: 0 }, &mut *self.scratch.mine());
                    dispatch!(level, simd => self.kernels.average_rings(simd, plane, moves, scratch));
                })
            }),
            // Solving for the change leaves the walls' values as they are.
            Average::Pade(elliptic) => {
                self.spectral.analyse(&self.values, &mut self.modes);
                self.work.each_row(
                    &mut self.modes,
                    (grid, layout, &layout.all.alone()),
                    |_, values, change, memory| {
                        elliptic.apply(values, change, memory);
                        elliptic.solve(change, memory);
                        values.iter_mut().zip(change).for_each(|(value, change)| *value -= *change);
                    },
                );
                self.spectral.restore(&self.modes, &mut self.values);
            }
        }
    }
}
