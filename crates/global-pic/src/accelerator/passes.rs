//! A device's passes over its markers: the push, the deposit, and the sums in shells.

use super::deposit::{Autotuner, Depositor};
use super::source::{CHUNK, GROUP, LINE, constants};
use super::species::DeviceMarkers;
use super::transform::Transform;
use crate::markers::{MOVING, PARTS};
use crate::model::Model;
use crate::moments::Moments;
use crate::ranks::Ranks;
use crate::scheme::{Footprint, Scheme};
use crate::sources::{self, Sources, Sums};
use crate::stage::{Stage, Tally};
use device::{Array, Device, Source};
use global::Shells;
use numerics::Complex;
use numerics::simd::Real;
use std::io;

pub struct Accelerator<T> {
    pub device: Device,
    species: Vec<DeviceMarkers<T>>,
    tables: Array<[T; 4]>,
    potentials: Array<T>,
    transform: Transform,
    depositors: Autotuner<T>,
    tally: Array<f64>,
    /// Sums in shells or in their patches, or their corrections.
    shells: Array<f64>,
    /// By species.
    surfaces: Vec<Array<f64>>,
}

impl<T: Real> Accelerator<T> {
    /// Compiles every kernel and allocates every array, so that a device that cannot run the model says so now.
    pub fn new(
        device: &Device,
        model: &Model,
        ranks: &Ranks,
        scheme: &dyn Scheme<T>,
        sources: &[Sources<T>],
    ) -> io::Result<Self> {
        let (mesh, layout, domain) = (scheme.for_device(), scheme.layout(), &ranks.domain(model));
        let nodes = layout.nodes().next_multiple_of(LINE);
        let program = |species: usize| {
            let Footprint { rings: rows, nodes: patch, coordinates: places } = mesh.footprint;
            let source = constants(Source::new::<T>(GROUP), model, species, domain, nodes)
                .define_all([("PITCH", layout.pitch), ("RING_PITCH", layout.ring_pitch()), ("WIDTH", layout.width)])
                .define_all([("ROWS", rows), ("PATCH", patch), ("PLACES", places), ("BINS", mesh.bins)]);
            scheme.constants(species, source).code(include_str!("marker.c")).code(mesh.code)
        };
        let programs: Vec<Source> = model.species().map(program).collect();
        let counts: Vec<usize> = model.species().map(|species| ranks.numbers(model, species).count()).collect();
        let markers = |(program, &count): (&Source, &usize)| {
            DeviceMarkers::new(device, program, (model, domain), count, mesh.bins)
        };
        let points = model.species().map(|own| counts[own] as f64 * model.ring_points_of(own) * mesh.points).sum();
        let shells = sources.iter().map(|own| own.count()).fold(Shells::MOST, usize::max);
        Ok(Self {
            species: programs.iter().zip(&counts).map(markers).collect::<io::Result<_>>()?,
            tables: device.upload(&mesh.tables)?,
            potentials: device.array(model.potentials() * nodes * layout.width)?,
            transform: Transform::new(device, Source::new::<T>(GROUP), model, (layout, nodes), &mesh.spectral)?,
            tally: device.array(3)?,
            shells: device.array(shells * size_of::<Sums>() / 8)?,
            surfaces: sources.iter().map(|own| device.upload(&own.surfaces())).collect::<io::Result<_>>()?,
            depositors: Autotuner::new(device, model, (layout, nodes), &programs, (mesh.footprint, points))?,
            device: device.clone(),
        })
    }

    pub fn markers(&mut self, species: usize) -> &mut DeviceMarkers<T> {
        &mut self.species[species]
    }

    pub fn count(&self, species: usize) -> usize {
        self.species[species].count
    }

    pub fn autotuner(&mut self) -> &mut Autotuner<T> {
        &mut self.depositors
    }

    pub fn depositor(&self) -> &Depositor<T> {
        self.depositors.present()
    }

    /// The first species starts the deposit afresh. Its markers' power is tallied times `share`.
    pub fn push(&self, species: usize, stage: Stage, share: f64) {
        let (markers, Depositor { passes, mesh, filled, bins, .. }) = (&self.species[species], self.depositor());
        if species == 0 {
            self.depositor().clear();
        }
        let ([first, last], [to_next, to_end]) =
            ([stage.first, stage.last].map(u32::from), stage.times.map(T::from_f64));
        let (later, kept) = (usize::from(!stage.first), usize::from(!stage.last));
        let values = PARTS + MOVING * (1 + later + usize::from(stage.summed) * (later + kept));
        passes[species].push.groups(
            markers.groups(),
            markers.count * values * size_of::<T>(),
            &[
                &markers.state,
                &markers.stage,
                &markers.total,
                &(markers.count as u32),
                &first,
                &last,
                &to_next,
                &to_end,
                &self.tables,
                &self.potentials,
                mesh,
                filled,
                bins,
                &markers.leaving,
                &self.tally,
                &share,
            ],
        );
    }

    /// The sums of its pushes since the last call.
    pub fn take_tally(&self) -> Tally {
        let mut sums = [0.0; 3];
        self.tally.read(0, &mut sums);
        self.tally.clear();
        let [streaming, drifts, crossings] = sums;
        Tally { power: [streaming, drifts], crossings: crossings as u64 }
    }

    /// With `listed`, only that many of the markers whose places were last written to the device.
    fn deposit_some(&self, species: usize, listed: Option<usize>, staged: bool, scrambled: bool) {
        let (markers, Depositor { passes, mesh, filled, bins, .. }) = (&self.species[species], self.depositor());
        let (count, moving) = (listed.unwrap_or(markers.count), if staged { &markers.stage } else { &markers.state });
        let [listed, scrambled] = [listed.is_some(), scrambled].map(u32::from);
        passes[species].deposit.groups(
            count.div_ceil(GROUP * CHUNK),
            count * (MOVING + 1) * size_of::<T>(),
            &[
                &markers.state,
                moving,
                &markers.places,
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
        (0..self.species.len()).for_each(|species| self.deposit_some(species, None, false, scrambled));
    }

    /// Puts markers that have just arrived, with `width` values each, in the places of some that have left, and
    /// deposits them.
    pub fn admit(&mut self, species: usize, left: &[u32], arrivals: &[T], width: usize) -> io::Result<()> {
        let places = self.species[species].replace(left, arrivals, width)?;
        for places in places.chunks(self.species[species].places.len()) {
            self.species[species].places.write(0, places);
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

    fn take_shells<V: bytemuck::Pod>(&self, count: usize) -> Vec<V> {
        let mut sums = vec![V::zeroed(); count];
        self.shells.read(0, bytemuck::cast_slice_mut(&mut sums));
        sums
    }

    pub fn moments(&self, species: usize, shells: Shells) -> Vec<Moments> {
        let (markers, [inner, per_radius]) = (&self.species[species], shells.scale());
        let (count, shell_count) = (markers.count as u32, shells.count as i32);
        self.shells.clear();
        markers.sum_moments.groups(
            markers.groups(),
            markers.bytes(),
            &[&markers.state, &count, &self.tables, &self.potentials, &inner, &per_radius, &shell_count, &self.shells],
        );
        self.take_shells(shells.count)
    }

    /// It leaves in each marker's stage what [`Self::correct`] needs.
    pub fn sum_sources(&self, species: usize, sources: &Sources<T>) -> Vec<Sums> {
        let (markers, [inner, per_radius]) = (&self.species[species], sources.shells.scale());
        self.shells.clear();
        markers.sum_sources.groups(
            markers.groups(),
            markers.count * (PARTS + sources::MOMENTS + 1) * size_of::<T>(),
            &[
                &markers.state,
                &(markers.count as u32),
                &self.tables,
                &self.potentials,
                &inner,
                &per_radius,
                &(sources.shells.count as i32),
                &(sources.patches.sectors as i32),
                &(sources.patches.stripes as i32),
                &self.shells,
                &self.surfaces[species],
                &sources.inverse_thermal_speed,
                &markers.stage,
            ],
        );
        self.take_shells(sources.count())
    }

    /// Multiplies each weight by `factor`, and applies its patch's correction if there are any.
    pub fn correct(&self, species: usize, factor: f64, corrections: &[sources::Correction]) {
        let markers = &self.species[species];
        let (count, corrected) = (markers.count as u32, u32::from(!corrections.is_empty()));
        self.shells.write(0, bytemuck::cast_slice(corrections));
        markers.reweigh.items(
            markers.count,
            markers.bytes(),
            &[&markers.state, &count, &factor, &corrected, &self.shells, &markers.stage],
        );
    }
}
