//! Noise control and the heat source (McMillan et al., Phys. Plasmas 15, 052308 (2008)).
//!
//! Every weight decays, and p Σ gᵢMᵢ is added so that the sums of wMᵢ come out as wanted:
//!
//! ```text
//! M = 1,   v∥/B,   the mean of v∥/B along the orbit,   E/T
//! ```
//!
//! The decay keeps all four in each [patch](Patches) of each shell, as collisions would. So it spares the flow and the residual
//! of a zonal flow, and the density and temperature of the eddies. If it kept only a whole shell's, it would take its own
//! rate from every wave's growth rate. The heat source relaxes a whole shell's temperature to the background's.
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
use crate::patches::{Patches, afforded};
use global::Shells;
use global::torus::Torus;
use numerics::elimination;
use numerics::simd::Real;
use plasma::shape::{FIELD, jacobian};
use std::f64::consts::PI;

pub const MOMENTS: usize = 4;
/// Points on half of an orbit.
pub const ANGLES: usize = 8;
/// The fewest markers in a shell and in one of its patches, on average. A patch's noise is spared by MOMENTS parts in that many.
const FEWEST_MARKERS: u64 = 500;
const FEWEST_IN_PATCH: f64 = 50.0;
/// The patches along the field in a poloidal turn.
const SECTORS: f64 = 8.0;
/// Every rank keeps the sums of all patches, and single precision must hold their numbers.
const MOST_PATCHES: f64 = 4e6;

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

impl Sums {
    pub fn add(&mut self, other: &Self) {
        let parts = bytemuck::cast_slice::<_, f64>(std::slice::from_ref(other));
        bytemuck::cast_slice_mut::<_, f64>(std::slice::from_mut(self))
            .iter_mut()
            .zip(parts)
            .for_each(|(sum, part)| *sum += part);
    }

    /// The g that add this much to each Σ wM.
    fn factors(&self, added: [f64; MOMENTS]) -> [f64; MOMENTS] {
        elimination::solve(self.moments.map(|row| std::array::from_fn(|n| row[n])), added)
    }
}

/// What becomes of the weights in one patch.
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
    pitch: f64,
}

pub struct Sources<T> {
    pub shells: Shells,
    pub patches: Patches,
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

/// The shells of a species, and the patches of each.
pub fn cells(model: &Model, species: usize) -> (Shells, Patches) {
    let markers = model.markers_of(species);
    let shells = model.radial_cells.min((markers / FEWEST_MARKERS).max(1) as usize);
    let most = (markers as f64 / FEWEST_IN_PATCH).min(MOST_PATCHES) / shells as f64;
    let [sectors, stripes] = if model.spare_eddies { afforded(Patches::wanted(model, SECTORS), most) } else { [1; 2] };
    (Shells::new(&model.plasma, shells), Patches { sectors, stripes })
}

impl<T: Real> Sources<T> {
    pub fn new(model: &Model, species: usize) -> Self {
        let (plasma, (shells, patches)) = (&model.plasma, cells(model, species));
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
                pitch: Patches::pitch(model, radius),
            }
        };
        Self {
            shells,
            patches,
            surfaces: shells.radii().map(shell).collect(),
            inverse_thermal_speed: own.species.thermal_speed().recip(),
        }
    }

    /// The values of each shell in a row, for a device.
    pub fn surfaces(&self) -> Vec<f64> {
        let row = |shell: &Shell<T>| {
            shell.field.into_iter().chain(shell.length).map(T::to_f64).chain([
                shell.strongest,
                shell.inverse_temperature,
                shell.pitch,
            ])
        };
        self.surfaces.iter().flat_map(row).collect()
    }

    /// The patches of all shells.
    pub fn count(&self) -> usize {
        self.shells.count * self.patches.count()
    }

    /// Adds a marker to the sums of its patch, which it makes if its shell has none. It returns that patch's number, and its M.
    #[inline(always)]
    pub fn add(&self, marker: Observed, shells: &mut [Vec<Sums>]) -> (usize, [f64; MOMENTS]) {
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
        if shells[index].is_empty() {
            shells[index].resize(self.patches.count(), Sums::default());
        }
        let patch = self.patches.of(shell.pitch, marker.angles);
        let sums = &mut shells[index][patch];
        for (row, own) in sums.moments.iter_mut().zip(moments) {
            row.iter_mut().zip(moments).for_each(|(sum, other)| *sum += marker.background * own * other);
            row[MOMENTS] += marker.weight * own;
        }
        sums.size += marker.weight.abs();
        sums.current += marker.background * marker.drift * shell.inverse_temperature;
        (index * self.patches.count() + patch, moments)
    }

    /// Each patch's correction, given each shell's φ̄′, the species' `charge` and the Σ w that is `neutral`; and the Σ w that is taken away in all.
    pub fn corrections(
        &self,
        patches: &[Sums],
        step: SourceStep,
        [charge, neutral]: [f64; 2],
        flows: impl Iterator<Item = f64>,
    ) -> (Vec<Correction>, f64) {
        let mut sums = parallel::map(patches.chunks(self.patches.count()), |patches| {
            let mut sum = Sums::default();
            patches.iter().for_each(|patch| sum.add(patch));
            sum
        });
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
        let shells = sums.iter().zip(refunds).zip(&self.surfaces).zip(patches.chunks(self.patches.count()));
        let each = parallel::map(shells, |(((sums, refund), shell), patches)| {
            let (whole, left) = (heating(sums, step, refund - net * sums.size / size), left(shell));
            let of_patch = |sums: &Sums| {
                let own = sums.factors(sums.moments.map(|row| step.weight_decay * left * row[MOMENTS]));
                Correction {
                    factors: std::array::from_fn(|n| whole[n] + own[n]),
                    kept: (1.0 - step.weight_decay) * left,
                }
            };
            Vec::from_iter(patches.iter().map(of_patch))
        });
        (each.concat(), net + buffered)
    }
}

/// The g of a shell whose temperature relaxes, and whose Σ w is to rise by `added`.
fn heating(sums: &Sums, step: SourceStep, added: f64) -> [f64; MOMENTS] {
    let [density, .., energy] = sums.moments;
    let mean = density[3] / density[0].max(f64::MIN_POSITIVE);
    sums.factors([added, 0.0, 0.0, added * mean - step.temperature_decay * (energy[MOMENTS] - mean * density[MOMENTS])])
}
