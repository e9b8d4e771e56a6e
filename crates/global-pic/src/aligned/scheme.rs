//! The field-aligned mesh as the engine sees it.

use super::orbit::Orbits;
use super::poisson::Poisson;
use super::push::Kernels;
use super::resident::Resident;
use super::transform::Transform;
use super::{Mesh, Modes, Node, Stencil};
use crate::charge::{Charge, Layout, Sink};
use crate::markers::{Block, Domain, Draw, Placed, Tile};
use crate::model::Model;
use crate::moments::Observed;
use crate::ranks::Ranks;
use crate::scheme::{DeviceScheme, Footprint, Harmonics, Scheme, Solution};
use crate::stage::{Stage, Tally};
use device::{Array, Source};
use global::trapped::Wave;
use global::{Field, Section, Spectrum};
use numerics::Complex;
use numerics::buffer::Buffer;
use numerics::dispatch;
use numerics::simd::Real;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::time::Instant;

pub struct FieldAligned<T> {
    model: Model,
    layout: Layout,
    kernels: Kernels<T>,
    nodes: Buffer<Node<T>>,
    modes: Modes,
    transform: Transform,
    poisson: Poisson,
    /// The modes of the smoothed charge times the Jacobian, from which the field follows.
    density: Vec<Complex>,
    potential: Vec<Complex>,
    /// The potential that the markers feel, which is smoothed as their charge is.
    smoothed: Vec<Complex>,
    smoothing: Vec<Complex>,
    /// The annulus's volume, over 4π².
    volume: f64,
    /// A device finds the potential, and keeps it.
    resident: Option<Resident>,
    /// Whether `density` is up to date, and not only the device's.
    fetched: bool,
    alone: bool,
}

impl<T: Real> FieldAligned<T> {
    pub fn new(model: &Model, domain: Domain, Ranks { all, device, .. }: &Ranks) -> io::Result<Self> {
        let mesh = Mesh::new(model, domain);
        let modes = Modes::new(model, &mesh);
        let (zeros, range) = (vec![Complex::ZERO; modes.count()], model.plasma.torus.annulus.range);
        // A device solves for all n at once, so it gains nothing by sharing them out.
        let poisson = Poisson::new(model, &mesh, &modes, &if device.is_some() { all.alone() } else { all.clone() });
        Ok(Self {
            resident: device.as_ref().map(|device| Resident::new(device, &modes, &poisson)).transpose()?,
            fetched: true,
            alone: all.ranks() == 1,
            layout: mesh.layout(),
            nodes: Buffer::zeroed(mesh.nodes())?,
            transform: Transform::new(model, mesh.clone(), &modes),
            poisson,
            kernels: Kernels { orbits: Orbits::new(model), stencil: Stencil::new(model, mesh), range },
            volume: model.plasma.torus.volume(),
            model: model.clone(),
            density: zeros.clone(),
            potential: zeros.clone(),
            smoothed: zeros.clone(),
            smoothing: zeros,
            modes,
        })
    }

    /// Turns Σ w into the density.
    fn scale(&self) -> f64 {
        self.model.plasma.ion.charge * self.volume / (self.model.markers as f64 * self.layout.spacing)
    }
}

impl<T: Real> Scheme<T> for FieldAligned<T> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn place(&self, _: usize, Draw { radius, angle, speed, .. }: Draw) -> Placed {
        let (plasma, torus) = (&self.model.plasma, &self.model.plasma.torus);
        let field = torus.field_strength(radius, angle);
        let gyroradius = plasma.rho_star * plasma.ion.mass / plasma.ion.charge * speed / field;
        let flux = torus.flux_gradient(radius) - gyroradius * torus.toroidal_field(radius)[1];
        Placed { field, velocity: speed / field, jacobian: torus.connection(radius) * flux / (field * field) }
    }

    fn for_device(&self) -> DeviceScheme<T> {
        DeviceScheme {
            code: include_str!("markers.c"),
            tables: Vec::new(),
            bins: self.kernels.stencil.bins(),
            footprint: Footprint { rings: 1, nodes: 2, coordinates: 2 },
            points: if self.model.plasma.gyration.is_some() { 2.0 } else { 4.0 },
            spectral: self.transform.spectral(self.scale()),
        }
    }

    fn constants(&self, _: usize, source: Source) -> Source {
        self.kernels.constants(source)
    }

    fn push(&self, _: usize, stage: Stage, tile: &mut Tile<T>, sinks: &mut [Sink<T>]) -> Tally {
        dispatch!(self.model.level, simd => self.kernels.push(simd, stage, tile, &self.nodes, &mut sinks[0]))
    }

    fn deposit(&self, _: usize, blocks: &mut dyn Iterator<Item = Block<T>>, sinks: &mut [Sink<T>]) {
        dispatch!(self.model.level, simd => self.kernels.deposit(simd, blocks, &mut sinks[0]));
    }

    fn observe(
        &self,
        _: usize,
        blocks: &[Block<T>],
        count: usize,
        with_field: bool,
        see: &mut dyn FnMut(usize, Observed),
    ) {
        let potential = with_field.then_some(&*self.nodes);
        dispatch!(self.model.level, simd => self.kernels.observe(simd, blocks, count, potential, see));
    }

    fn sort(&self, _: usize, tile: &mut Tile<T>) {
        let keys = |block: &_| dispatch!(self.model.level, simd => self.kernels.keys(simd, block));
        tile.sort(self.kernels.stencil.bins(), &keys);
    }

    fn analyse(&mut self, moments: &[Charge<'_, T>], offloaded: Option<&Array<Complex>>) -> &mut [Complex] {
        if let Some((resident, modes)) = self.resident.as_ref().zip(offloaded) {
            resident.smooth(modes, &resident.density);
        }
        self.fetched = !(moments.is_empty() && self.alone);
        if !self.fetched {
            return &mut [];
        }
        self.density.fill(Complex::ZERO);
        if let (Some(charge), scale) = (moments.first(), self.scale()) {
            self.transform.analyse(charge, &mut self.density);
            self.density.iter_mut().for_each(|value| *value *= scale);
            self.modes.smooth(&mut self.density, &mut self.smoothing);
        }
        if let Some(resident) = &self.resident {
            resident.density.read(0, &mut self.smoothing);
            self.density.iter_mut().zip(&self.smoothing).for_each(|(sum, part)| *sum += part);
        }
        &mut self.density
    }

    fn solve(&mut self) -> Result<Solution, String> {
        let scale = 0.5 * self.layout.spacing / self.volume;
        if let Some(resident) = &self.resident {
            resident.density.write(0, if self.fetched { &self.density } else { &[] });
            return Ok(Solution { field: resident.solve(scale), ..Solution::default() });
        }
        self.poisson.solve(&self.density, &mut self.potential);
        let started = Instant::now();
        self.poisson.collect(&mut self.potential);
        let waited = started.elapsed().as_secs_f64();
        let zonal = self.poisson.add_zonal(&self.density, &mut self.potential);
        let energy = |place: usize| scale * (self.density[place].conj() * self.potential[place]).re;
        let field = Field {
            energy: 0.5 * self.overlap(),
            zonal_energy: (0..zonal.len()).filter_map(|ring| self.modes.place(ring, 0, 0)).map(energy).sum(),
            zonal,
        };
        Ok(Solution { field, waited, ..Solution::default() })
    }

    fn synthesise(&mut self, needed: bool, offloaded: Option<&Array<Complex>>) {
        if let Some((resident, modes)) = self.resident.as_ref().zip(offloaded) {
            resident.smooth(&resident.potential, modes);
            modes.read(0, if needed { &mut self.smoothed } else { &mut [] });
        } else {
            self.smoothed.copy_from_slice(&self.potential);
            self.modes.smooth(&mut self.smoothed, &mut self.smoothing);
        }
        if needed {
            self.transform.synthesise(&self.smoothed, &mut self.nodes);
        }
    }

    fn stored(&mut self) -> Vec<(&'static str, &mut [Complex])> {
        if let Some(resident) = self.resident.as_ref().filter(|_| !std::mem::replace(&mut self.fetched, true)) {
            resident.density.read(0, &mut self.density);
        }
        vec![("charge", &mut self.density)]
    }

    fn overlap(&self) -> f64 {
        let product = |(_, place): (i32, usize)| (self.density[place].conj() * self.potential[place]).re;
        let sums =
            self.modes.bands.iter().flatten().map(|band| band.multiplicity() * band.modes().map(product).sum::<f64>());
        sums.sum::<f64>() * self.layout.spacing / self.volume
    }

    fn potential(&self) -> Cow<'_, [Complex]> {
        self.resident.as_ref().map_or(Cow::from(&self.potential), |resident| resident.potential.to_vec().into())
    }

    fn harmonics(&self) -> Harmonics {
        let (mut all, inner) = (Harmonics::default(), &self.modes.bands[1..self.modes.bands.len() - 1]);
        for (ring, bands) in inner.iter().enumerate() {
            let radius = self.layout.inner + (ring + 1) as f64 * self.layout.spacing;
            let jacobian = self.model.plasma.torus.volume_slope(radius);
            all.radii.push(radius);
            for (band, (poloidal, place)) in bands.iter().flat_map(|band| band.modes().map(move |mode| (band, mode))) {
                all.links.push(([all.waves.len(), place], [1.0, jacobian]));
                all.waves.push(Wave { ring, toroidal: band.toroidal, poloidal });
            }
        }
        all
    }

    fn section(&self) -> Section {
        self.modes.section(&self.potential())
    }

    fn spectrum(&self) -> Spectrum {
        let potential = &self.potential();
        let ring = |bands: &Vec<super::modes::Band>| {
            let waves = bands.iter().flat_map(|band| {
                band.modes().map(move |(m, place)| ([m, band.toroidal as i32], band.multiplicity() * potential[place]))
            });
            waves.filter(|wave| wave.0 != [0, 0]).collect()
        };
        let rings: Vec<BTreeMap<[i32; 2], Complex>> = self.modes.bands.iter().map(ring).collect();
        let nearest = (self.model.plasma.torus.annulus.radius - self.layout.inner) / self.layout.spacing;
        Spectrum::new(&rings, rings[nearest.round() as usize].clone())
    }
}
