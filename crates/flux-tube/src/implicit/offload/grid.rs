//! What every kernel of the implicit scheme knows: the grid's constants, the tables over its points, and the tally.

use crate::implicit::advance::Losses;
use crate::implicit::fixed::Fixed;
use crate::implicit::multistep::{DAMPING, HISTORY, IMPLICIT_SHARE, NEXT};
use device::{Array, Device, Source};
use numerics::simd::Real;
use std::io;

/// The names by which kernels find their sums in the tally.
const SUMS: [&str; 8] = ["FLOW", "WORK", "PREDICTION", "EXPLICIT", "GRID", "SCATTERED", "BENDS", "FIELD_BENDS"];

/// `grid.c` describes its tables.
pub struct Grid<T> {
    pub particles: Array<[T; 4]>,
    /// The gyro-averages of this rank's modes, and their multiplicities.
    pub shapes: Array<T>,
    pub multiplicities: Array<T>,
    /// The weight of each of those modes and z in the free energy.
    pub weights: Array<f64>,
    pub tally: Array<f64>,
}

/// What the kernels of one step have summed on this rank.
pub struct Tally {
    /// The largest frequency of advection, and the work of the sheared flow.
    pub flow: f64,
    pub work: f64,
    pub losses: Losses,
    pub finite: bool,
}

/// With `grid.c`, for work-groups of this size. The host's vectors have `lanes` lanes, as its tables do.
pub fn source<T: Real>(fixed: &Fixed<T>, lanes: usize, group: usize) -> Source {
    let Fixed { model, layout, gyroaverages, .. } = fixed;
    let first_planes = || (0..layout.nodes()).map(|z| layout.points(z * layout.species));
    Source::new::<T>(group)
        .define_all([("NODES", layout.nodes()), ("SPECIES", layout.species), ("POINTS", layout.all_points())])
        .define_all([("MODES", model.domain.modes.len()), ("ALL_MODES", model.grid.modes.len())])
        .define_all([("KX_MODES", model.grid.kx_modes()), ("SPEEDS", model.grid.pitch().speeds.len())])
        .define_all([("FIELDS", model.fields()), ("SHAPES", gyroaverages.shapes), ("VECTOR", lanes)])
        .define_all(SUMS.into_iter().zip(0_usize..))
        .define("COLLISIONS", model.physics.collisions.is_some())
        .define("HISTORY", HISTORY[1])
        .indices("STARTS", first_planes().map(|points| points.start))
        .indices("STRIDES", first_planes().map(|points| points.len()))
        .code(include_str!("grid.c"))
}

impl<T: Real> Grid<T> {
    pub fn new(device: &Device, fixed: &Fixed<T>) -> io::Result<Self> {
        let Fixed { model, layout, particles: own, gyroaverages, .. } = fixed;
        let points = || {
            let planes = (0..layout.planes()).flat_map(|plane| layout.points(plane).map(move |at| (at, plane)));
            planes.map(|(at, plane)| (at, plane / layout.species, plane % layout.species))
        };
        let traits = points().map(|(at, _, species)| {
            [own.charge[at], own.energy[at], own.current[at], T::from_f64(own.boltzmann[species])]
        });
        let drifts = points().map(|(at, ..)| [0, 1, 2, 3].map(|n| own.drift[n / 2][n % 2][at]));
        let drives = points().map(|(at, z, species)| {
            [own.drive[0][at], own.drive[1][at], T::from_f64(z as f64), T::from_f64(species as f64)]
        });
        let multiplicities = || fixed.order().iter().map(|&mode| model.grid.modes[mode].multiplicity);
        let weights = multiplicities().flat_map(|own| model.grid.average.iter().map(move |weight| own * weight));
        Ok(Self {
            particles: device.upload(&Vec::from_iter(traits.chain(drifts).chain(drives)))?,
            shapes: device.upload(&gyroaverages.values)?,
            multiplicities: device.upload(&Vec::from_iter(multiplicities().map(T::from_f64)))?,
            weights: device.upload(&Vec::from_iter(weights))?,
            tally: device.array(SUMS.len())?,
        })
    }

    /// Waits for a step whose stages had this length.
    pub fn take_tally(&self, stage: f64) -> Tally {
        let (mut sums, time) = ([0.0; SUMS.len()], IMPLICIT_SHARE * stage);
        self.tally.read(0, &mut sums);
        self.tally.clear();
        let [flow, work, prediction, explicit, grid, scattered, bends, field_bends] = sums;
        let losses = Losses {
            grid: grid / time,
            collisions: scattered / time,
            damping: DAMPING / stage * NEXT[0].powi(2) * 0.5 * (bends - field_bends),
            prediction: prediction - explicit / time,
        };
        Tally { flow, work, losses, finite: field_bends.is_finite() }
    }
}
