//! Between a device's nodes and the modes, for either mesh. Each direction is the other's adjoint.

use crate::charge::Layout;
use crate::model::Model;
use crate::scheme::Spectral;
use device::{Array, Device, Kernel, Source};
use numerics::Complex;
use numerics::simd::Real;
use std::io;

/// `transform.c` describes its tables.
pub struct Transform {
    rings: Array<u32>,
    ends: Array<[f64; 2]>,
    columns: Array<u32>,
    order: Array<u32>,
    waves: Array<u32>,
    phases: Array<Complex>,
    rows: Array<f64>,
    spectra: Array<Complex>,
    pub modes: Array<Complex>,
    kernels: [Kernel; 6],
    scale: f64,
    nodes: usize,
    moments: u32,
    potentials: u32,
}

impl Transform {
    /// `source` is empty, and sets the precision.
    pub fn new(
        device: &Device,
        source: Source,
        model: &Model,
        (layout, nodes): (&Layout, usize),
        Spectral { planes, scale, ends, waves }: &Spectral,
    ) -> io::Result<Self> {
        let column_of = |mode: u32| [waves[mode as usize].ring as u32, waves[mode as usize].poloidal.unsigned_abs()];
        let mut order: Vec<u32> = (0..waves.len() as u32).collect();
        order.sort_by_key(|&mode| column_of(mode));
        let (mut columns, mut of_waves) = (Vec::<[u32; 4]>::new(), vec![[0; 2]; waves.len()]);
        for modes in order.chunk_by(|&a, &b| column_of(a) == column_of(b)) {
            for &mode in modes {
                of_waves[mode as usize] = [columns.len() as u32, u32::from(waves[mode as usize].poloidal < 0)];
            }
            let ([ring, m], first) = (column_of(modes[0]), columns.last().map_or(0, |before| before[3]));
            columns.push([ring, m, first, first + modes.len() as u32]);
        }
        let start = |ring: u32| columns.partition_point(|column| column[0] < ring) as u32;
        let rings =
            layout.points.iter().zip(0..).flat_map(|(&points, ring)| [points as u32, start(ring), start(ring + 1)]);
        let phases = waves.iter().flat_map(|wave| [wave.start, Complex::new(wave.turns, wave.multiplicity)]);
        let source = source
            .define_all([("RINGS", layout.points.len()), ("SLABS", layout.slabs), ("PLANES", *planes)])
            .define_all([("PITCH", layout.pitch), ("GHOSTS", layout.ghosts), ("WIDTH", layout.width)])
            .define_all([("NODES", nodes), ("MOMENTS", model.moments())])
            .define_all([("COLUMNS", columns.len().max(1)), ("MODES", waves.len())]);
        let program = device.compile(source.code(include_str!("transform.c")))?;
        Ok(Self {
            rings: device.upload(&rings.collect::<Vec<_>>())?,
            ends: device.upload(ends)?,
            columns: device.upload(columns.as_flattened())?,
            order: device.upload(&order)?,
            waves: device.upload(of_waves.as_flattened())?,
            phases: device.upload(&phases.collect::<Vec<_>>())?,
            rows: device.array(layout.points.len() * planes * layout.pitch)?,
            spectra: device.array(columns.len() * planes)?,
            modes: device.array(model.potentials() * waves.len())?,
            kernels: program.kernels(["fold", "to_columns", "to_modes", "from_modes", "from_columns", "unfold"])?,
            scale: *scale,
            nodes: layout.nodes(),
            moments: model.moments() as u32,
            potentials: model.potentials() as u32,
        })
    }

    pub fn analyse<T: Real>(&self, mesh: &Array<T>, copies: usize) {
        let Self { rings, ends, columns, waves, phases, rows, spectra, modes, .. } = self;
        let ([fold, to_columns, to_modes, ..], each) = (&self.kernels, mesh.bytes() / self.moments as usize);
        for moment in 0..self.moments {
            fold.items(rows.len(), each + rows.bytes(), &[mesh, &moment, &(copies as u32), rings, ends, rows]);
            to_columns.items(spectra.len(), rows.bytes() + spectra.bytes(), &[rows, rings, columns, spectra]);
            to_modes.items(
                self.order.len(),
                spectra.bytes() + phases.bytes(),
                &[spectra, waves, phases, modes, &moment, &self.scale],
            );
        }
    }

    pub fn synthesise<T: Real>(&self, nodes: &Array<T>) {
        let Self { rings, ends, columns, order, waves, phases, rows, spectra, modes, .. } = self;
        let ([.., from_modes, from_columns, unfold], each) = (&self.kernels, nodes.bytes() / self.potentials as usize);
        for potential in 0..self.potentials {
            let bytes = spectra.bytes() + phases.bytes();
            from_modes.items(spectra.len(), bytes, &[modes, &potential, columns, order, waves, phases, spectra]);
            from_columns.items(rows.len(), spectra.bytes() + rows.bytes(), &[spectra, rings, columns, rows]);
            unfold.items(self.nodes, rows.bytes() + each, &[rows, rings, ends, nodes, &potential]);
        }
    }
}
