//! The spline mesh as the engine sees it.

use super::fields::Fields;
use super::lattice::Node;
use super::push::Kernels;
use super::transform::Transform;
use super::{Mesh, Modes};
use crate::charge::{Charge, Layout, Sink};
use crate::markers::{Block, Domain, Draw, Placed, Row, Tile};
use crate::model::Model;
use crate::moments::Observed;
use crate::ranks::Ranks;
use crate::scheme::{DeviceScheme, Footprint, Harmonics, Scheme, Solution};
use crate::stage::{Stage, Tally};
use device::{Array, Source};
use global::trapped::Wave;
use global::{Section, Spectrum};
use numerics::Complex;
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::simd::Real;
use plasma::shape::{DIRECTION, FIELD, Shape, jacobian};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

pub struct Splines<T> {
    model: Model,
    shape: Arc<Shape>,
    mesh: Mesh,
    layout: Layout,
    kernels: Kernels<T>,
    /// Each potential's.
    nodes: Vec<Buffer<Node<T>>>,
    modes: Modes,
    transform: Transform,
    fields: Fields,
    alone: bool,
}

impl<T: Real> Splines<T> {
    pub fn new(model: &Model, domain: Domain, ranks: &Ranks) -> io::Result<Self> {
        let (mesh, shape) = (Mesh::new(model), model.plasma.torus.shape());
        let (modes, layout) = (Modes::new(model, &mesh), mesh.layout(domain.own.len()));
        Ok(Self {
            nodes: (0..model.potentials()).map(|_| Buffer::zeroed(layout.nodes())).collect::<io::Result<_>>()?,
            transform: Transform::new(&mesh, &modes, &domain),
            fields: Fields::new(model, &mesh, &modes, &shape, ranks)?,
            alone: ranks.all.ranks() == 1,
            kernels: Kernels::new(model, &mesh, &shape, domain),
            model: model.clone(),
            shape,
            mesh,
            layout,
            modes,
        })
    }

    /// ⟨φ⟩ at each of these markers of the main ion.
    pub fn potential_at(&self, markers: &Block<T>) -> Row<T> {
        dispatch!(self.model.level, simd => self.kernels.potential_at(simd, markers, &self.nodes[0]))
    }

    fn potentials(&self) -> Vec<&[Node<T>]> {
        self.nodes.iter().map(|nodes| &**nodes).collect()
    }
}

impl<T: Real> Scheme<T> for Splines<T> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn place(&self, species: usize, Draw { radius, angle, toroidal, speed }: Draw) -> Placed {
        let (plasma, place) = (&self.model.plasma, [radius, angle, toroidal]);
        let (own, [at, slopes @ ..]) = (&plasma.kinetic[species].species, self.shape.table.derivatives::<4>(place));
        let twist = |n: usize| {
            let (next, last) = ((n + 1) % 3, (n + 2) % 3);
            at[DIRECTION + n] * (slopes[next][DIRECTION + last] - slopes[last][DIRECTION + next])
        };
        let bending = plasma.rho_star * own.mass / own.charge * speed * (0..3).map(twist).sum::<f64>() / at[FIELD];
        let plain = jacobian(radius, &at);
        Placed { field: at[FIELD], velocity: speed, jacobian: (plain + bending).max(0.5 * plain) }
    }

    fn for_device(&self) -> DeviceScheme<T> {
        DeviceScheme {
            code: include_str!("markers.c"),
            tables: self.kernels.tables(),
            bins: self.kernels.bins().iter().product(),
            footprint: Footprint { rings: self.mesh.degree + 1, nodes: self.mesh.degree + 1, coordinates: 3 },
            points: 1.0,
            spectral: self.transform.spectral(&self.modes, self.model.charge_of_marker(0)),
        }
    }

    fn constants(&self, species: usize, source: Source) -> Source {
        self.kernels.constants(species, source)
    }

    fn push(&self, species: usize, stage: Stage, tile: &mut Tile<T>, sinks: &mut [Sink<T>]) -> Tally {
        let potentials = self.potentials();
        dispatch!(self.model.level, simd => self.kernels.push(simd, species, stage, tile, &potentials, sinks))
    }

    fn deposit(&self, species: usize, blocks: &mut dyn Iterator<Item = Block<T>>, sinks: &mut [Sink<T>]) {
        dispatch!(self.model.level, simd => self.kernels.deposit(simd, species, blocks, sinks));
    }

    fn observe(
        &self,
        species: usize,
        blocks: &[Block<T>],
        count: usize,
        with_field: bool,
        see: &mut dyn FnMut(usize, Observed),
    ) {
        let potentials = if with_field { self.potentials() } else { Vec::new() };
        dispatch!(self.model.level, simd => self.kernels.observe(simd, species, (blocks, count), &potentials, see));
    }

    fn sort(&self, species: usize, tile: &mut Tile<T>) {
        let keys = |block: &_| dispatch!(self.model.level, simd => self.kernels.keys(simd, species, block));
        tile.sort(self.kernels.bins().iter().product(), &keys);
    }

    fn advance(&mut self, stage: Stage) -> Result<(), String> {
        self.fields.advance(stage)
    }

    fn analyse(&mut self, moments: &[Charge<'_, T>], offloaded: Option<&Array<Complex>>) -> &mut [Complex] {
        self.fields.remember();
        if let Some(modes) = offloaded.filter(|_| moments.is_empty() && self.alone) {
            self.fields.receive(modes);
            return &mut [];
        }
        let sources = self.fields.sources.lend();
        sources.fill(Complex::ZERO);
        for (moment, values) in moments.iter().zip(sources.chunks_mut(self.modes.all.len())) {
            self.transform.analyse(&self.modes, moment, self.model.charge_of_marker(0), values);
        }
        let more = offloaded.map(|modes| modes.head(sources.len())).unwrap_or_default();
        sources.iter_mut().zip(more).for_each(|(sum, part)| *sum += part);
        sources
    }

    fn solve(&mut self) -> Result<Solution, String> {
        self.fields.solve(&self.modes)
    }

    fn synthesise(&mut self, needed: bool, offloaded: Option<&Array<Complex>>) {
        offloaded.inspect(|modes| self.fields.send(modes, self.modes.all.len()));
        for (potential, nodes) in self.fields.potentials().into_iter().zip(&mut self.nodes).filter(|_| needed) {
            self.transform.synthesise(&self.modes, &potential.values(), nodes);
        }
    }

    fn stored(&mut self) -> Vec<(&'static str, &mut [Complex])> {
        self.fields.stored().map(|(name, vector)| (name, vector.lend())).collect()
    }

    fn overlap(&self) -> f64 {
        self.modes.product(&self.fields.sources.values(), &self.fields.potentials()[0].values(), |_| true)
    }

    fn potential(&self) -> Cow<'_, [Complex]> {
        self.fields.potentials()[0].values()
    }

    /// The rings lie between the splines' peaks, where the shortest wave has no value. So the electrons' response is nowhere
    /// more than Galerkin's integral of it would be.
    fn harmonics(&self) -> Harmonics {
        let (Self { mesh, modes, .. }, torus, mut all) = (self, &self.model.plasma.torus, Harmonics::default());
        let first = if mesh.degree == 3 { 0.5 } else { 1.0 };
        for ring in 0..mesh.cells + mesh.degree - 3 {
            let radius = mesh.range[0] + (ring as f64 + first) * mesh.spacing();
            let ((cell, [values, _]), mut found) = (mesh.radial(radius), BTreeMap::new());
            let volume = mesh.spacing() * torus.volume_slope(radius) / torus.volume();
            all.radii.push(radius);
            for place in modes.places[cell].start..modes.places[cell + mesh.degree].end {
                let (mode, value) = (modes.all[place], values[modes.all[place].ring - cell]);
                let wave = *found.entry([mode.toroidal, mode.poloidal]).or_insert_with(|| {
                    all.waves.push(Wave { ring, toroidal: mode.toroidal as u32, poloidal: mode.poloidal });
                    all.waves.len() - 1
                });
                all.links.push(([wave, place], [value, value * volume]));
            }
        }
        all
    }

    fn section(&self) -> Section {
        self.modes.section(&self.mesh, &self.fields.potentials()[0].values())
    }

    fn spectrum(&self) -> Spectrum {
        self.modes.spectrum(&self.mesh, &self.fields.potentials()[0].values(), self.model.plasma.torus.annulus.radius)
    }
}
