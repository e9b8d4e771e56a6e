//! The markers that a device holds, and the meshes that they meet there.
//!
//! Each mesh has its kernels' physics in a `markers.c`, beside the Rust that they follow. The rest is here.

pub mod checks;
mod deposit;
mod swarm;
mod transform;

pub use transform::{Spectral, Wave};

use crate::markers::{self, BLOCK, Domain, MOVING, PARTS};
use crate::maxwellian;
use crate::model::Model;
use crate::moments::Moments;
use crate::plan::Ranks;
use crate::scheme::Scheme;
use crate::sources::{self, Sources, Sums};
use crate::stage::Stage;
use deposit::{Depositor, Trial};
use device::{Array, Device, Source};
use global::Shells;
use numerics::Complex;
use numerics::simd::Real;
use std::io;
use swarm::Swarm;
use transform::Transform;

const GROUP: usize = 128;
/// The markers of one item in a pass, which spreads the cost of its group's sums.
const CHUNK: usize = 8;
/// The nodes that a work-group's tile takes or leaves together.
const LINE: usize = 8;

/// What a mesh tells a device, beside its kernels' constants.
pub struct Twin<T> {
    pub code: &'static str,
    /// Of the equilibrium.
    pub tables: Vec<[T; 4]>,
    /// Those that markers are sorted into.
    pub bins: usize,
    /// A point adds to this many rings, and to this many nodes of each, by this many fractions of its cell.
    pub footprint: [usize; 3],
    /// The points that are deposited for each of a gyro-ring's.
    pub points: f64,
    pub spectral: Spectral,
}

pub struct Accelerator<T> {
    pub device: Device,
    /// By species.
    swarms: Vec<Swarm<T>>,
    tables: Array<[T; 4]>,
    potentials: Array<T>,
    transform: Transform,
    depositors: Trial<T>,
    tally: Array<f64>,
    /// Sums in shells, or their corrections.
    shells: Array<f64>,
    /// By species.
    surfaces: Vec<Array<f64>>,
}

/// What all kernels of a species know.
fn constants<T: Real>(model: &Model, species: usize, domain: &Domain, nodes: usize) -> Source {
    let (plasma, own, [inner, outer]) =
        (&model.plasma, &model.plasma.kinetic[species], model.plasma.torus.annulus.range);
    let source = Source::new::<T>(GROUP)
        .define_all([
            ("RADIUS", markers::RADIUS),
            ("POLOIDAL", markers::POLOIDAL),
            ("TOROIDAL", markers::TOROIDAL),
            ("VELOCITY", markers::VELOCITY),
            ("WEIGHT", markers::WEIGHT),
            ("MOMENT", markers::MOMENT),
            ("VOLUME", markers::VOLUME),
        ])
        .define_all([("BLOCK", BLOCK), ("PARTS", PARTS), ("MOVING", MOVING), ("CHUNK", CHUNK), ("LINE", LINE)])
        .define_all([("ALL_SLABS", domain.slabs), ("FIRST_SLAB", domain.own.start), ("SLABS", domain.own.len())])
        .define_all([("NODES", nodes), ("MOMENTS", model.moments()), ("POTENTIALS", model.potentials())])
        .define_all([("CELLS", model.radial_cells), ("ANGLES", sources::ANGLES)])
        .define("SUMMED", model.integrator.is_summed())
        .define_all([("INNER", inner), ("OUTER", outer), ("WEDGES", model.wedges.into())]);
    maxwellian::constants(source, own, plasma.torus.annulus.radius)
}

impl<T: Real> Accelerator<T> {
    /// Compiles every kernel and allocates every array, so that a device that cannot run the model says so now.
    pub fn new(
        device: &Device,
        (model, ranks, domain): (&Model, &Ranks, &Domain),
        scheme: &impl Scheme<T>,
        sources: &[Sources<T>],
    ) -> io::Result<Self> {
        let (twin, layout) = (scheme.twin(), scheme.layout());
        let nodes = layout.nodes().next_multiple_of(LINE);
        let program = |species: usize| {
            let [rows, patch, places] = twin.footprint;
            let source = constants::<T>(model, species, domain, nodes)
                .define_all([("PITCH", layout.pitch), ("RING_PITCH", layout.ring_pitch()), ("WIDTH", layout.width)])
                .define_all([("ROWS", rows), ("PATCH", patch), ("PLACES", places), ("BINS", twin.bins)]);
            scheme.constants(species, source).code(include_str!("marker.c")).code(twin.code)
        };
        let programs: Vec<Source> = model.species().map(program).collect();
        let counts: Vec<usize> = model.species().map(|species| ranks.numbers(model, species).count()).collect();
        let swarm =
            |(program, &count): (&Source, &usize)| Swarm::new(device, program, (model, domain), count, twin.bins);
        let points = model.species().map(|own| counts[own] as f64 * model.ring_points_of(own) * twin.points).sum();
        let shells = sources.iter().map(|own| own.shells.count).fold(Shells::MOST, usize::max);
        Ok(Self {
            swarms: programs.iter().zip(&counts).map(swarm).collect::<io::Result<_>>()?,
            tables: device.upload(&twin.tables)?,
            potentials: device.array(model.potentials() * nodes * layout.width)?,
            transform: Transform::new::<T>(device, model, (layout, nodes), &twin.spectral)?,
            tally: device.array(3)?,
            shells: device.array(shells * size_of::<Sums>() / 8)?,
            surfaces: sources.iter().map(|own| device.upload(&own.surfaces())).collect::<io::Result<_>>()?,
            depositors: Trial::new(device, model, (layout, nodes), &programs, (twin.footprint, points))?,
            device: device.clone(),
        })
    }

    pub fn swarm(&mut self, species: usize) -> &mut Swarm<T> {
        &mut self.swarms[species]
    }

    pub fn count(&self, species: usize) -> usize {
        self.swarms[species].count
    }

    pub fn trial(&mut self) -> &mut Trial<T> {
        &mut self.depositors
    }

    pub fn depositor(&self) -> &Depositor<T> {
        self.depositors.present()
    }

    /// The first species starts the deposit afresh. Its markers' power is tallied times `share`.
    pub fn push(&self, species: usize, stage: Stage, share: f64) {
        let (swarm, Depositor { passes, mesh, filled, bins, .. }) = (&self.swarms[species], self.depositor());
        if species == 0 {
            self.depositor().clear();
        }
        let ([first, last], [to_next, to_end]) =
            ([stage.first, stage.last].map(u32::from), stage.times.map(T::from_f64));
        let (later, kept) = (usize::from(!stage.first), usize::from(!stage.last));
        let values = PARTS + MOVING * (1 + later + usize::from(stage.summed) * (later + kept));
        passes[species].push.groups(
            swarm.groups(),
            swarm.count * values * size_of::<T>(),
            &[
                &swarm.state,
                &swarm.stage,
                &swarm.total,
                &(swarm.count as u32),
                &first,
                &last,
                &to_next,
                &to_end,
                &self.tables,
                &self.potentials,
                mesh,
                filled,
                bins,
                &swarm.leaving,
                &self.tally,
                &share,
            ],
        );
    }

    /// The power from streaming and from the drifts, and the crossings, since the last call.
    pub fn take_tally(&self) -> [f64; 3] {
        let mut sums = [0.0; 3];
        self.tally.read(0, &mut sums);
        self.tally.clear();
        sums
    }

    /// With `listed`, only that many of the markers whose places the swarm has last been given.
    fn deposit_some(&self, species: usize, listed: Option<usize>, staged: bool, scrambled: bool) {
        let (swarm, Depositor { passes, mesh, filled, bins, .. }) = (&self.swarms[species], self.depositor());
        let (count, moving) = (listed.unwrap_or(swarm.count), if staged { &swarm.stage } else { &swarm.state });
        let [listed, scrambled] = [listed.is_some(), scrambled].map(u32::from);
        passes[species].deposit.groups(
            count.div_ceil(GROUP * CHUNK),
            count * (MOVING + 1) * size_of::<T>(),
            &[
                &swarm.state,
                moving,
                &swarm.places,
                &listed,
                &(count as u32),
                &scrambled,
                &self.tables,
                mesh,
                filled,
                bins,
            ],
        );
    }

    pub fn deposit(&self, scrambled: bool) {
        self.depositor().clear();
        (0..self.swarms.len()).for_each(|species| self.deposit_some(species, None, false, scrambled));
    }

    /// Puts markers that have just arrived, with `width` values each, in the places of some that have left, and
    /// deposits them.
    pub fn admit(&mut self, species: usize, left: &[u32], arrivals: &[T], width: usize) -> io::Result<()> {
        let places = self.swarms[species].replace(left, arrivals, width)?;
        for places in places.chunks(self.swarms[species].places.len()) {
            self.swarms[species].places.write(0, places);
            self.deposit_some(species, Some(places.len()), width > PARTS, false);
        }
        Ok(())
    }

    /// Turns the deposit into [`Self::modes`].
    pub fn analyse(&self) {
        self.depositor().close();
        self.transform.analyse(&self.depositor().mesh, self.depositor().copies);
    }

    /// Those of each moment after [`Self::analyse`], or of each potential before [`Self::synthesise`].
    pub fn modes(&self) -> &Array<Complex> {
        &self.transform.modes
    }

    pub fn synthesise(&self) {
        self.transform.synthesise(&self.potentials);
    }

    fn take_shells<V: bytemuck::Pod>(&self, shells: Shells) -> Vec<V> {
        let mut sums = vec![V::zeroed(); shells.count];
        self.shells.read(0, bytemuck::cast_slice_mut(&mut sums));
        sums
    }

    pub fn moments(&self, species: usize, shells: Shells) -> Vec<Moments> {
        let (swarm, [inner, per_radius]) = (&self.swarms[species], shells.scale());
        let (count, shell_count) = (swarm.count as u32, shells.count as i32);
        self.shells.clear();
        swarm.sum_moments.groups(
            swarm.groups(),
            swarm.bytes(),
            &[&swarm.state, &count, &self.tables, &self.potentials, &inner, &per_radius, &shell_count, &self.shells],
        );
        self.take_shells(shells)
    }

    /// It leaves in each marker's stage what [`Self::correct`] needs.
    pub fn sum_sources(&self, species: usize, sources: &Sources<T>) -> Vec<Sums> {
        let (swarm, [inner, per_radius]) = (&self.swarms[species], sources.shells.scale());
        self.shells.clear();
        swarm.sum_sources.groups(
            swarm.groups(),
            swarm.count * (PARTS + sources::MOMENTS) * size_of::<T>(),
            &[
                &swarm.state,
                &(swarm.count as u32),
                &self.tables,
                &self.potentials,
                &inner,
                &per_radius,
                &(sources.shells.count as i32),
                &self.shells,
                &self.surfaces[species],
                &sources.slowness,
                &swarm.stage,
            ],
        );
        self.take_shells(sources.shells)
    }

    /// Multiplies each weight by `factor`, and adds its shell's corrections if there are any.
    pub fn correct(&self, species: usize, factor: f64, shells: Shells, corrections: &[[f64; sources::MOMENTS]]) {
        let (swarm, [inner, per_radius]) = (&self.swarms[species], shells.scale());
        let (count, shell_count) = (swarm.count as u32, corrections.len() as i32);
        self.shells.write(0, corrections.as_flattened());
        swarm.reweigh.items(
            swarm.count,
            swarm.bytes(),
            &[&swarm.state, &count, &factor, &inner, &per_radius, &shell_count, &self.shells, &swarm.stage],
        );
    }
}
