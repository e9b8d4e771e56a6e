//! Noise control and the heat source (McMillan et al., Phys. Plasmas 15, 052308 (2008)).
//!
//! Every weight decays, and in each shell p Σ gᵢMᵢ is added so that the sums of wMᵢ come out as wanted:
//!
//! ```text
//! M = 1,   v∥/B,   the mean of v∥/B along the orbit,   E/T
//! ```
//!
//! The first three are kept, and with them the flow and the residual of a zonal flow. The last changes only by the
//! heat source, which relaxes the shell's temperature to the background's.
//!
//! A zonal field changes a shell's Σ w at the rate −φ̄′ Σ p (Z/T) ṙ, which would be zero with infinitely many markers.
//! A flow much wider than the gyroradius holds so little charge that this noise can drive it, so a run of such a flow
//! gives that charge back.
//!
//! In a buffer beside each wall the weights decay faster, and nothing is given back. That ends the turbulence smoothly, and
//! takes the zonal charge that would gather where it ends.
//!
//! Noise, the buffers, and the drive of a flat background also make a net charge. Its field would reach the outer boundary, so it is
//! taken away where the weights are large, and booked.

use crate::model::Model;
use crate::moments::Observed;
use global::Shells;
use global::torus::Torus;
use numerics::elimination;
use numerics::simd::Real;
use plasma::shape::{FIELD, jacobian};
use std::f64::consts::PI;

pub const MOMENTS: usize = 4;
/// Points on half of an orbit.
pub const ANGLES: usize = 8;
/// The fewest markers in a shell, on average.
const FEWEST_MARKERS: u64 = 500;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Sums {
    /// Σ p MᵢMⱼ, and then Σ wMᵢ, for each i.
    moments: [[f64; MOMENTS + 1]; MOMENTS],
    /// Σ p ṙ/T.
    current: f64,
    /// Σ |w|.
    size: f64,
}

/// What becomes of the weights in one shell.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Correction {
    /// The g.
    pub factors: [f64; MOMENTS],
    /// The part of each weight that is left.
    pub kept: f64,
}

/// What the sources do in one application, which covers the time since the last.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SourceStep {
    /// The fraction of each weight that the noise control removes.
    pub weight_decay: f64,
    /// The fraction of a shell's change of temperature that the heat source removes.
    pub temperature_decay: f64,
    /// The e-foldings by which a buffer damps the weights at its wall.
    pub buffering: f64,
    /// The time for which a zonal field's noise charge is given back, or zero.
    pub zonal_time: f64,
    /// Whether the net charge is taken away.
    pub neutralise: bool,
}

struct Shell<T> {
    field: [T; ANGLES],
    /// The Jacobian times B, over the Jacobian's sum.
    length: [T; ANGLES],
    strongest: f64,
    inverse_temperature: f64,
    /// The buffer's rate, over that at the wall.
    buffer: f64,
}

pub struct Sources<T> {
    pub shells: Shells,
    surfaces: Vec<Shell<T>>,
    pub inverse_thermal_speed: f64,
}

/// B in the middles of parts of a surface with equal ∫B² dV, from the weakest, and its greatest value.
fn fields(torus: &Torus, radius: f64) -> ([f64; ANGLES], f64) {
    let middles: [f64; ANGLES] = std::array::from_fn(|n| (n as f64 + 0.5) / ANGLES as f64);
    let Some(shape) = &torus.annulus.shape else {
        return (middles.map(|part| torus.field_strength(radius, PI * part)), torus.field_strength(radius, PI));
    };
    let mut points: Vec<_> =
        shape.surface(radius).map(|at| [at[FIELD], jacobian(1.0, &at) * at[FIELD].powi(2)]).collect();
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    (1..points.len()).for_each(|n| points[n][1] += points[n - 1][1]);
    let [strongest, total] = points[points.len() - 1];
    (middles.map(|part| points[points.partition_point(|point| point[1] < part * total)][0]), strongest)
}

impl<T: Real> Sources<T> {
    pub fn new(model: &Model, species: usize) -> Self {
        let (plasma, shells) = (
            &model.plasma,
            Shells::new(
                &model.plasma,
                model.radial_cells.min((model.markers_of(species) / FEWEST_MARKERS).max(1) as usize),
            ),
        );
        let own = &plasma.kinetic[species];
        let shell = |radius: f64| {
            let (field, strongest) = fields(&plasma.torus, radius);
            let volume: f64 = field.iter().map(|field| field.powi(-2)).sum();
            Shell {
                field: field.map(T::from_f64),
                length: field.map(|field| T::from_f64((field * volume).recip())),
                strongest,
                inverse_temperature: own.profiles.temperature.value(radius).recip(),
                buffer: plasma.buffer(model.buffer_width, radius),
            }
        };
        Self {
            shells,
            surfaces: shells.radii().map(shell).collect(),
            inverse_thermal_speed: own.species.thermal_speed().recip(),
        }
    }

    /// The values of each shell in a row, for a device.
    pub fn surfaces(&self) -> Vec<f64> {
        let row = |shell: &Shell<T>| {
            shell
                .field
                .into_iter()
                .chain(shell.length)
                .map(T::to_f64)
                .chain([shell.strongest, shell.inverse_temperature])
        };
        self.surfaces.iter().flat_map(row).collect()
    }

    /// Adds a marker to its shell's sums, and returns its M.
    #[inline(always)]
    pub fn add(&self, marker: Observed, sums: &mut [Sums]) -> [f64; MOMENTS] {
        let index = self.shells.of(marker.radius);
        let (shell, speed, moment) = (
            &self.surfaces[index],
            marker.speed * self.inverse_thermal_speed,
            2.0 * marker.moment * self.inverse_thermal_speed.powi(2),
        );
        let square = speed * speed + moment * marker.field;
        // It is 1/⟨B/v∥⟩ for a passing particle, and zero for a trapped one.
        let times: [T; ANGLES] = std::array::from_fn(|n| {
            let left = T::from_f64(square) - T::from_f64(moment) * shell.field[n];
            shell.length[n] / T::from_f64(left.to_f64().max(1e-20_f32.into()).sqrt())
        });
        let passing = f64::from(square > moment * shell.strongest);
        let orbit = passing.copysign(speed) / times.into_iter().fold(T::default(), |sum, time| sum + time).to_f64();
        let moments = [1.0, speed / marker.field, orbit, marker.energy * shell.inverse_temperature];
        for (row, own) in sums[index].moments.iter_mut().zip(moments) {
            row.iter_mut().zip(moments).for_each(|(sum, other)| *sum += marker.background * own * other);
            row[MOMENTS] += marker.weight * own;
        }
        sums[index].size += marker.weight.abs();
        sums[index].current += marker.background * marker.drift * shell.inverse_temperature;
        moments
    }

    /// Each shell's correction, given its φ̄′, the species' `charge` and the Σ w that is `neutral`; and the Σ w that is taken away in all.
    pub fn corrections(
        &self,
        mut sums: Vec<Sums>,
        step: SourceStep,
        [charge, neutral]: [f64; 2],
        flows: impl Iterator<Item = f64>,
    ) -> (Vec<Correction>, f64) {
        let (left, mut buffered) = (|shell: &Shell<T>| (-step.buffering * shell.buffer).exp(), 0.0);
        for (sums, left) in sums.iter_mut().zip(self.surfaces.iter().map(left)) {
            buffered += (1.0 - left) * sums.moments[0][MOMENTS];
            sums.moments.iter_mut().for_each(|row| row[MOMENTS] *= left);
            sums.size *= left;
        }
        let refunds: Vec<f64> =
            sums.iter().zip(flows).map(|(sums, flow)| step.zonal_time * charge * flow * sums.current).collect();
        let held = sums.iter().zip(&refunds).map(|(sums, refund)| sums.moments[0][MOMENTS] + refund).sum::<f64>();
        let net = (held - neutral) * f64::from(step.neutralise);
        let size = sums.iter().map(|sums| sums.size).sum::<f64>().max(f64::MIN_POSITIVE);
        let each = sums.iter().zip(refunds).zip(&self.surfaces).map(|((sums, refund), shell)| Correction {
            factors: correction(sums.moments, step, refund - net * sums.size / size),
            kept: (1.0 - step.weight_decay) * left(shell),
        });
        (each.collect(), net + buffered)
    }
}

/// The g of a shell whose Σ w is to rise by `added`.
fn correction(mut sums: [[f64; MOMENTS + 1]; MOMENTS], step: SourceStep, added: f64) -> [f64; MOMENTS] {
    let heat = sums[3][MOMENTS] - sums[0][MOMENTS] * sums[0][3] / sums[0][0].max(f64::MIN_POSITIVE);
    sums.iter_mut().for_each(|row| row[MOMENTS] *= step.weight_decay);
    sums[0][MOMENTS] += added;
    sums[3][MOMENTS] += added * sums[0][3] / sums[0][0].max(f64::MIN_POSITIVE);
    sums[3][MOMENTS] -= step.temperature_decay * heat;
    elimination::solve(sums.map(|row| std::array::from_fn(|n| row[n])), sums.map(|row| row[MOMENTS]))
}
