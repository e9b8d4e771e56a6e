//! The modes of the charge and of the potential on a device, and the field equation between them.
//!
//! Each n has a small system, so `poisson.c` runs its conjugate gradients inside one work-group. Driving them from the host
//! would take several launches and two sums for each iteration.

use super::Modes;
use super::poisson::Poisson;
use device::{Array, Device, Kernel, Source};
use global::Field;
use numerics::Complex;
use std::io;

const GROUP: usize = 256;
/// The work-groups that sum the energy.
const PARTS: usize = 64;

pub struct Resident {
    pub density: Array<Complex>,
    pub potential: Array<Complex>,
    links: Array<u32>,
    multiplicities: Array<f64>,
    /// The place of m = n = 0 on each ring, if it is kept.
    zonal: Array<u32>,
    zonal_factors: Array<[f64; 2]>,
    zonal_flows: u32,
    firsts: Array<u32>,
    places: Array<u32>,
    factors: Array<f64>,
    starts: Array<u32>,
    columns: Array<u32>,
    entries: Array<f64>,
    tolerance: f64,
    work: Array<Complex>,
    report: Array<f64>,
    kernels: [Kernel; 4],
}

impl Resident {
    pub fn new(device: &Device, modes: &Modes, poisson: &Poisson) -> io::Result<Self> {
        let (equations, count, rings) = (poisson.equations(), modes.count(), modes.bands.len());
        let multiplicities = modes.bands.iter().flatten().flat_map(|band| band.modes().map(|_| band.multiplicity()));
        let zonal: Vec<u32> = (0..rings).filter_map(|ring| Some(modes.place(ring, 0, 0)? as u32)).collect();
        let source = Source::new::<f64>(GROUP).define("RINGS", rings).define("NOT_A_NUMBER", f64::NAN);
        let program = device.compile(source.code(include_str!("poisson.c")))?;
        Ok(Self {
            density: device.array(count)?,
            potential: device.array(count)?,
            links: device.upload(modes.neighbours().as_flattened())?,
            multiplicities: device.upload(&multiplicities.collect::<Vec<_>>())?,
            zonal: device.upload(&zonal)?,
            zonal_factors: device.upload(&equations.zonal_factors)?,
            zonal_flows: equations.zonal_flows.into(),
            firsts: device.upload(&equations.firsts)?,
            places: device.upload(&equations.places)?,
            factors: device.upload(&equations.factors)?,
            starts: device.upload(&equations.starts)?,
            columns: device.upload(&equations.columns)?,
            entries: device.upload(&equations.entries)?,
            tolerance: equations.tolerance,
            work: device.array(5 * count)?,
            report: device.array(rings + 1 + PARTS)?,
            kernels: program.kernels(["difference", "solve", "add_zonal", "sum_energy"])?,
        })
    }

    /// As [`Modes::smooth`].
    pub fn smooth(&self, from: &Array<Complex>, to: &Array<Complex>) {
        let (count, bytes) = (self.density.len(), 3 * self.density.bytes());
        self.kernels[0].items(count, bytes, &[from, from, &self.links, &1.0_f64, &self.work, &(count as u32)]);
        self.kernels[0].items(count, bytes, &[from, &self.work, &self.links, &(-1.0_f64 / 12.0), to, &(count as u32)]);
    }

    /// Finds the potential of the density. An energy is `scale` times its Σ σφ.
    pub fn solve(&self, scale: f64) -> Field {
        let Self { density, potential, firsts, places, factors, starts, columns, entries, work, report, .. } = self;
        let [_, solve, add_zonal, sum_energy] = &self.kernels;
        let [unknowns, rings, count] = [places.len(), self.zonal.len(), density.len()].map(|len| len as u32);
        potential.clear();
        solve.groups(
            firsts.len() - 1,
            entries.bytes() + columns.bytes() + 2 * density.bytes(),
            &[density, potential, firsts, places, factors, starts, columns, entries, work, &unknowns, &self.tolerance],
        );
        add_zonal.groups(
            1,
            0,
            &[density, potential, &self.zonal, &self.zonal_factors, &rings, &self.zonal_flows, report],
        );
        sum_energy.groups(PARTS, 2 * density.bytes(), &[density, potential, &self.multiplicities, &count, report]);
        let mut zonal = report.to_vec();
        let sums = zonal.split_off(report.len() - 1 - PARTS);
        Field { energy: scale * sums[1..].iter().sum::<f64>(), zonal_energy: scale * sums[0], zonal }
    }
}
