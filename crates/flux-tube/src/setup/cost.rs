//! A model of the memory, messages and time of one tube, worked out without allocating it. Sizes are
//! floating-point numbers because a mistyped grid overflows any integer.

use super::common::Common;
use super::sizes::{
    ARNOLDI_STEPS, BATCHES, Decomposition, GMRES_STEPS, KY, MOMENT, PANEL, REACH, Resolution, SPECIES,
    STABILITY_RADIUS, VELOCITY, Wavenumbers, Z, field_count, gyroaverage_shapes,
};
use super::target::{Target, max_drift_frequency, wave_frequency};
use crate::estimates::DriftBound;
use crate::keys::{Method, Scheme};
use crate::terms::{self, Particle};
use numerics::fft;
use numerics::simd::lanes;
use parallel::placement::{Pattern, Traffic};
use plasma::Metric;
use run::plan::{BANDWIDTH, LATENCY};
use run::{Load, Precision, Resources};
use std::f64::consts::{PI, TAU};

// docs/performance.md gives the source of these. Times are for one core.
/// Seconds for a step of one vector of v∥: the linear terms, and the bracket per doubling of its area.
const STENCIL: f64 = 200e-9;
const BRACKET: f64 = 30e-9;
/// The same for the copies of a transpose, and for one stage of collisions.
const TRANSPOSE: f64 = 220e-9;
const COLLISIONS: f64 = 220e-9;
/// The same in the implicit scheme, for its explicit linear terms, for streaming with the fields, and for collisions.
const RATES: f64 = 90e-9;
const STREAMING: f64 = 190e-9;
const SCATTERING: f64 = 170e-9;
/// The bytes that an implicit run is measured to hold beyond its arrays, whatever its grid.
const IMPLICIT_OVERHEAD: f64 = 10e6;
/// The part of its bands that reach a typical point, and the steps for which turbulence keeps one length of step.
const REACHED: f64 = 0.875;
const STEPS_PER_LENGTH: f64 = 60.0;
/// The part of a pipeline's messages that overlap hides, if there is the work to hide it behind.
const HIDDEN: f64 = 0.8;
/// Operations a second in dense products.
const DENSE_RATE: f64 = 2e10;

/// The memory for the results of one linear mode with so many points along its tube and samples in time. Most of it is
/// their tree of JSON values, while a checkpoint is written or read.
pub fn result_bytes(common: &Common, points: f64, samples: f64) -> f64 {
    const VALUE: f64 = 240.0;
    let (fields, species) = (field_count(&common.physics) as f64, common.plasma.kinetic.len() as f64);
    VALUE * (150.0 + 10.0 * fields * species + points * (1.0 + 3.0 * fields) + 2.0 * samples)
}

/// The lengths of one tube's axes.
pub struct Size<'a> {
    common: &'a Common,
    wavenumbers: Wavenumbers,
    resolution: Resolution,
    /// In the order of [`crate::AXES`].
    axes: [f64; 5],
    kx_modes: f64,
    /// The bracket's points in x and y; none in a linear run.
    points: [f64; 2],
    lanes: f64,
    /// The geometry at θ = 0. A plane wave's b·∇θ is its k∥.
    midplane: Metric,
}

impl<'a> Size<'a> {
    pub fn new(common: &'a Common, wavenumbers: Wavenumbers, resolution: Resolution) -> Self {
        let turns = resolution.poloidal_turns;
        let (kx_modes, ky_modes, stored_turns, points) = match wavenumbers {
            Wavenumbers::Ballooning { .. } if common.line.field_periods().is_some() => (1, 1, turns, [0; 2]),
            Wavenumbers::Ballooning { .. } => (turns, 1, 1, [0; 2]),
            Wavenumbers::Box { x_harmonics: x, y_harmonics: y, .. } => {
                (2 * x + 1, y + 1, turns, [x, y].map(fft::points))
            }
        };
        let moments = common.velocity_space.moment_rule.nodes(resolution.magnetic_moment_points);
        let axes = [
            ky_modes,
            stored_turns * resolution.parallel_points,
            resolution.velocity_points,
            moments,
            common.plasma.kinetic.len(),
        ];
        let lanes =
            if common.precision == Precision::F32 { lanes::<f32>(common.level) } else { lanes::<f64>(common.level) };
        let (axes, points) = (axes.map(|len| len as f64), points.map(|len| len as f64));
        let (kx_modes, midplane) = (kx_modes as f64, common.line.metric(0.0));
        Self { common, wavenumbers, resolution, axes, kx_modes, points, lanes: lanes as f64, midplane }
    }

    pub fn of_mode(common: &'a Common, target: &Target, resolution: Resolution) -> Self {
        let mut size = Self::new(common, target.wavenumbers(), resolution);
        size.midplane.parallel_gradient = target.parallel.map_or(size.midplane.parallel_gradient, f64::abs);
        size
    }

    fn implicit(&self) -> bool {
        self.common.scheme() == Scheme::Implicit
    }

    pub fn unknowns(&self) -> f64 {
        self.kx_modes * self.axes.iter().product::<f64>() * if self.implicit() { REACHED } else { 1.0 }
    }

    /// The most ranks along each axis.
    pub fn limits(&self) -> [usize; 5] {
        let [ky, z, velocity, moments, species] = self.axes.map(|len| len as usize);
        if self.implicit() {
            // Ranks beyond the number of ky have no chains, and help with the bracket.
            return [ky.max(z * species), 1, 1, 1, 1];
        }
        [ky.min(self.points[0] as usize / 2).max(1), z / REACH, velocity / REACH, moments, species]
    }

    /// The field unknowns in the chains of each ky.
    fn chain_sizes(&self) -> impl Iterator<Item = f64> {
        let each = self.axes[Z] * field_count(&self.common.physics) as f64;
        let length = self.common.turn * self.resolution.poloidal_turns as f64;
        let links = move |row: usize| match self.wavenumbers {
            Wavenumbers::Ballooning { .. } => self.kx_modes,
            Wavenumbers::Box { kx_min, ky_min, .. } => {
                let shift = (self.common.line.end_shift(length) * ky_min / kx_min).round().abs() * row as f64;
                if shift == 0.0 { 1.0 } else { (self.kx_modes / shift).max(1.0) }
            }
        };
        (0..self.axes[KY] as usize).map(move |row| each * links(row))
    }

    /// One core's time for the implicit part of a step.
    fn streaming_seconds(&self) -> f64 {
        self.unknowns() / self.lanes * (STREAMING + f64::from(self.common.physics.collisions.is_some()) * SCATTERING)
    }

    /// The same for the implicit scheme's responses. A solve gives two of their columns, and a step has eight solves.
    fn response_seconds(&self) -> f64 {
        let (rows, each) = (
            self.kx_modes * self.axes[Z] * field_count(&self.common.physics) as f64,
            self.unknowns() / self.lanes * STREAMING,
        );
        self.chain_sizes().map(|size| size / 16.0 * each / self.axes[KY] + 3.0 * rows * size * size / DENSE_RATE).sum()
    }

    /// What the busiest rank of an implicit tube needs.
    fn implicit_part(&self, ranks: f64, resources: Resources) -> Load {
        let (physics, real, threads) =
            (&self.common.physics, self.common.precision.bytes() as f64, resources.threads as f64);
        let (planes, modes, fields) =
            (self.axes[Z] * self.axes[SPECIES], self.kx_modes * self.axes[KY], field_count(physics) as f64);
        let rows = (self.axes[KY] / ranks).ceil();
        let (of_chains, of_planes) =
            (rows / self.axes[KY], ((planes / ranks).ceil() / threads).ceil() * threads / planes);
        let (copy, shapes, area) =
            (2.0 * real * self.unknowns(), 0.25 * gyroaverage_shapes(physics) as f64, self.points[0] * self.points[1]);
        // The first ky above zero has the longest chains.
        let sizes: Vec<f64> = self.chain_sizes().skip(usize::from(area > 0.0)).take(rows as usize).collect();
        let split = f64::from(ranks > 1.0);
        let bytes = [
            copy * (of_chains * (3.0 + f64::from(physics.collisions.is_some()) + shapes + split)
                + split * of_planes.min(1.0) * (1.0 + shapes)),
            real * self.kx_modes * self.axes[Z] * fields * sizes.iter().sum::<f64>(),
            self.axes[Z] * modes * (of_chains * (40.0 + 72.0 * fields) + split * 16.0 * fields),
            threads * (24.0 * sizes[0] * sizes[0] + 2.0 * copy / modes * sizes[0] / (fields * self.axes[Z])),
            threads * real * self.lanes * (12.0 * modes + 4.0 * area),
            5.0 * copy / modes * self.axes[KY].min(8.0),
            IMPLICIT_OVERHEAD,
        ];
        // ∇χ takes two transforms, which both signs of v∥ share if there is no A∥.
        let transforms = if physics.beta > 0.0 { 5.0 } else { 4.0 };
        let explicit = self.unknowns() / self.lanes * (RATES + BRACKET * area.max(1.0).log2() * transforms / 3.0);
        let refactoring = if area > 0.0 { self.response_seconds() / STEPS_PER_LENGTH } else { 0.0 };
        let messages = 8.0 * split * (copy * of_chains + 16.0 * fields * self.axes[Z] * modes);
        Load {
            bytes: bytes.iter().sum(),
            traffic: Vec::from_iter((ranks > 1.0).then_some(Traffic {
                axis: KY,
                pattern: Pattern::AllToAll,
                bytes: messages,
            })),
            seconds: (of_planes * explicit + of_chains * (self.streaming_seconds() + refactoring)) / threads
                + messages / BANDWIDTH
                + 8.0 * LATENCY * (ranks - 1.0),
        }
    }

    /// What the largest part of the tube needs.
    pub fn part(&self, decomposition: Decomposition, resources: Resources) -> Load {
        if self.implicit() {
            return self.implicit_part(decomposition.0[KY] as f64, resources);
        }
        let (physics, real, threads) =
            (&self.common.physics, self.common.precision.bytes() as f64, resources.threads as f64);
        let ranks = decomposition.0.map(|ranks| ranks as f64);
        let [ky, z, velocity, moments, species] = [0, 1, 2, 3, 4].map(|axis| (self.axes[axis] / ranks[axis]).ceil());
        let split = ranks.map(|ranks| f64::from(ranks > 1.0));
        let (slabs, modes, stride) =
            (species * moments, ky * self.kx_modes, (velocity / self.lanes).ceil() * self.lanes);
        let (rows, fields, sheets) =
            (slabs * z * modes, field_count(physics) as f64, 1.0 + f64::from(physics.beta > 0.0));
        let (copy, ghosts) = (2.0 * real * stride * rows, 2.0 * REACH as f64 * split[Z] / z);
        let (area, group) = (self.points[0] * self.points[1], ranks[VELOCITY] * ranks[MOMENT] * ranks[SPECIES]);
        let batches = if split[KY] + split[Z] + split[VELOCITY] > 0.0 {
            (slabs / (slabs / BATCHES as f64).ceil()).ceil()
        } else {
            1.0
        };
        // The lines in x of one plane, which the transposes carry out whole and half of which come back.
        let lines = 4.0 * real * ky * self.points[0];
        let collides = f64::from(physics.collisions.is_some());

        let bytes = [
            copy * (3.0 + 2.0 * ghosts + collides * (1.0 + f64::from(group > 1.0))),
            real * rows * ((1.0 + ghosts) * (fields + sheets + 1.0) + 4.0 + 4.0 * REACH as f64 * 2.0 * split[VELOCITY]),
            slabs * z * real * (2.0 * sheets * area / ranks[KY] + 40.0 + 3.0 * stride),
            z * modes * (48.0 + 16.0 * fields) + 56.0 * self.kx_modes * self.axes[KY],
            6.0 * split[KY] * lines * stride * slabs * z / batches,
            threads * f64::from(area > 0.0) * (2.0 * real * modes * stride + lines * self.lanes),
            collides * z * real * self.axes[VELOCITY..].iter().product::<f64>() * (10.0 + 3.0 * self.axes[SPECIES]),
        ];

        let foreign = |ranks: f64| 1.0 - 1.0 / ranks;
        let mut traffic = vec![
            (KY, Pattern::AllToAll, 4.0 * slabs * z * lines * (1.5 * stride + sheets) * foreign(ranks[KY])),
            (Z, Pattern::Ring, 4.0 * copy * ghosts),
            (VELOCITY, Pattern::Line, 16.0 * REACH as f64 * real * rows * split[VELOCITY]),
        ];
        let pipelined = traffic.iter().map(|(_, _, bytes)| bytes / BANDWIDTH).sum::<f64>()
            + 8.0 * batches * LATENCY * (ranks[KY] - 1.0 + split[Z] + split[VELOCITY]);
        let sums = (4.0 + collides) * 32.0 * fields * z * modes * foreign(group);
        let columns = collides * 2.0 * copy * foreign(group);
        for axis in [VELOCITY, MOMENT, SPECIES].into_iter().filter(|&axis| ranks[axis] > 1.0) {
            let share = ranks[axis].ln() / group.ln();
            traffic.extend([(axis, Pattern::Reduction, share * sums), (axis, Pattern::AllToAll, share * columns)]);
        }
        let exposed = (sums + columns) / BANDWIDTH
            + LATENCY * (8.0 * group.log2() + 3.0 * (resources.ranks as f64).log2() + 2.0 * collides * group);

        // A batch's planes are shared among the threads, and ∇χ costs a third of a vector in each lane.
        let planes = batches * (slabs * z / batches / threads).ceil();
        let bracket = (BRACKET * area.max(1.0).log2() + TRANSPOSE * split[KY]) * (stride + 0.6 * sheets);
        let work = planes * modes / self.lanes * ((STENCIL + collides * COLLISIONS) * stride + bracket);
        let hidden = if resources.overlap { HIDDEN * (1.0 - 1.0 / batches) * pipelined.min(work) } else { 0.0 };
        let traffic = traffic.into_iter().filter(|(_, _, bytes)| *bytes > 0.0);
        Load {
            bytes: bytes.iter().sum(),
            traffic: traffic.map(|(axis, pattern, bytes)| Traffic { axis, pattern, bytes }).collect(),
            seconds: work + pipelined - hidden + exposed,
        }
    }

    fn whole(&self) -> Load {
        self.part(Decomposition::SINGLE, Resources { ranks: 1, threads: 1, overlap: false, offloaded: false })
    }

    /// The steps in this time.
    pub fn steps(&self, duration: f64) -> f64 {
        let (common, top) = (self.common, self.common.velocity_space.max_velocity);
        let [kx, ky] = self.wavenumbers.largest();
        let end = PI * self.resolution.poloidal_turns as f64;
        let metrics: Vec<Metric> = (0..=16).map(|n| common.line.metric(end - TAU * f64::from(n) / 32.0)).collect();
        let rates = common.plasma.kinetic.iter().map(|species| {
            let drifts = metrics.iter().map(|metric| {
                let particle = Particle { physics: &common.physics, species, metric, velocity: 0.0, moment: 0.0 };
                let drift = DriftBound::new(particle, top).frequencies(0.0, kx, ky);
                // The factor allows for the ∇B drift, as the 1.5 below does for the mirror force.
                drift.at_rest + 1.6 * drift.from_velocity
            });
            let streaming =
                1.4 * top * terms::transit_rate(species, &self.midplane) * self.resolution.parallel_points as f64 / TAU;
            let drift =
                drifts.fold(0.0, f64::max).min(max_drift_frequency(common, self.wavenumbers, self.resolution, species));
            if self.implicit() {
                drift.max(wave_frequency(common, self.wavenumbers, species))
            } else {
                drift + 1.5 * streaming
            }
        });
        // Saturated E×B flows are about as fast as this, in the main species' units.
        let flow = 12.0 * f64::from(common.physics.nonlinear) * (kx + ky) * common.plasma.main_species().gyroradius()
            / common.time_unit();
        // The implicit step is stretched to about twice its bound.
        let flow = if self.implicit() { 0.5 * flow } else { flow };
        let stable = STABILITY_RADIUS / (flow + rates.fold(0.0, f64::max));
        let waves =
            common.plasma.kinetic.iter().map(|own| wave_frequency(common, self.wavenumbers, own)).fold(0.0, f64::max);
        let stable = if self.implicit() { stable.min(common.accurate_step(self.resolution, waves)) } else { stable };
        let step = common.time.step.unwrap_or(common.courant_number * stable);
        common.time.steps.map_or(duration / step, |steps| steps as f64)
    }

    /// The points along a linear mode's tube, times its fields.
    fn field_unknowns(&self) -> f64 {
        self.kx_modes * self.axes[Z] * field_count(&self.common.physics) as f64
    }

    /// The complex numbers in the resolvent's factors, for each unknown.
    fn factors(&self) -> f64 {
        REACH as f64 * self.axes[VELOCITY] * if self.common.line.twist() == 0.0 { 2.0 } else { 1.0 }
    }

    /// The memory for one linear mode.
    pub fn mode_bytes(&self, method: Method) -> f64 {
        // With collisions a species has a coarse level of about three functions, and its slabs share a panel.
        let (collides, species) = (f64::from(self.common.physics.collisions.is_some()), self.axes[SPECIES]);
        let collisional = GMRES_STEPS as f64 + self.factors() * 9.0 / self.axes[MOMENT] + 2.0 * PANEL as f64 / species;
        let each = self.factors() + (ARNOLDI_STEPS + 10) as f64 + collides * collisional;
        let search = 16.0 * (self.unknowns() * each + 3.0 * self.field_unknowns().powi(2));
        self.whole().bytes + if method == Method::Eigenvalue { search } else { 16.0 * self.unknowns() }
    }

    /// One core's time for one linear mode that takes `duration` to settle.
    pub fn mode_seconds(&self, method: Method, duration: f64) -> f64 {
        // A product with the factors runs at the speed of memory, as would ten columns at once.
        let products = if self.common.physics.collisions.is_some() { 100.0 } else { 40.0 };
        match method {
            Method::InitialValue => {
                self.whole().seconds * self.steps(duration)
                    + if self.implicit() { self.response_seconds() } else { 0.0 }
            }
            Method::Eigenvalue => {
                12.0 * self.unknowns() * self.factors() * (self.field_unknowns() + 20.0 * products) / DENSE_RATE
            }
        }
    }
}
