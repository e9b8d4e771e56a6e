//! The defaults for each mesh's cells, wedges and gyro-rings, and for the markers.

use crate::collisions::Bins;
use crate::keys::{GlobalPicTable, KEYS};
use crate::model::{Coordinates, Model, Preconditioner, SplineChoices};
use crate::size::Size;
use case::{Refusal, forbid, rounded, within};
use global::{Kinetic, Plasma, Start};
use plasma::Species;

const ADVISED_FILLING: f64 = 0.5;
const MOST_MARKERS: u64 = 1_000_000_000_000;
/// A family's factors are worth their cost up to these many entries for each marker, and these many in all.
const MOST_FACTOR_ENTRIES_PER_MARKER: f64 = 30.0;
const MOST_FACTOR_ENTRIES: f64 = 4e7;

/// The waves that a run is to resolve.
pub struct Waves {
    /// The largest n, and its m and ky ρ on the reference surface.
    pub highest: f64,
    pub poloidal: f64,
    pub shortest: f64,
    /// The radial wavenumber of a zonal flow, in 1/L_ref.
    pub zonal: f64,
}

impl Waves {
    pub fn new(plasma: &Plasma, starts: &[Start], max_wavenumber: Option<f64>, filter_width: f64) -> Self {
        let (torus, radius) = (&plasma.torus, plasma.torus.annulus.radius);
        let zonal = starts.iter().find_map(Start::radial_wavenumber).unwrap_or(0.0);
        let listed = starts.iter().map(|start| start.toroidal().unsigned_abs()).max().unwrap_or(0).into();
        if torus.is_pinch() {
            let ky = max_wavenumber.unwrap_or(starts[0].wavenumber(plasma));
            let (poloidal, outermost) = (ky * radius / plasma.rho_star, ky * torus.annulus.range[1] / plasma.rho_star);
            let highest = max_wavenumber.map_or(listed, |_| outermost * torus.transform(radius).abs() + filter_width);
            return Self { highest, poloidal, shortest: ky * plasma.ion.gyroradius(), zonal };
        }
        let highest = max_wavenumber.map_or(listed, |ky| ky / plasma.unit_wavenumber());
        let shortest = highest * (plasma.unit_wavenumber() * plasma.ion.gyroradius());
        Self { highest, poloidal: highest * torus.safety_factor(radius), shortest, zonal }
    }
}

/// The n that the linear run of this start keeps. In a stellarator they are those of its family, up to its own.
pub fn family(plasma: &Plasma, start: &Start) -> Vec<u32> {
    let own = start.toroidal().unsigned_abs();
    let Some(periods) = plasma.torus.periods() else { return vec![own] };
    let highest = if own == 0 { periods } else { own };
    (0..=highest).filter(|n| (own + n).is_multiple_of(periods) || own.abs_diff(*n).is_multiple_of(periods)).collect()
}

/// Noise scatters a species' weights like collisions, at a rate that grows with its speed and falls with its markers.
fn usual_share(plasma: &Plasma, species: &Species) -> f64 {
    (0.25 * species.thermal_speed() / plasma.ion.thermal_speed()).clamp(1.0, 10.0).round()
}

/// With N markers in a half wave, noise scatters its residual by about 0.4/√N, and lowers it as the wavelength squared, in
/// banana widths, over N. Rosenbluth and Hinton's formula gives the residual's size.
fn zonal_markers(plasma: &Plasma, wavenumber: f64) -> f64 {
    let annulus = &plasma.torus.annulus;
    let needed = |radius: f64| {
        let q = annulus.safety_factor(radius);
        let banana = q * (annulus.major_radius / radius).sqrt();
        let (shielding, width) = (1.0 + 1.6 * q * banana, wavenumber * banana * plasma.gyroradius());
        // Markers are spread evenly over the area.
        shielding * (150.0 * shielding).max(400.0 / (width * width)) * annulus.radius / radius
    };
    Start::crests(plasma, wavenumber).map(needed).fold(0.0, f64::max) * Start::crests(plasma, wavenumber).count() as f64
}

pub struct Cells {
    pub radial_cells: usize,
    pub poloidal_cells: usize,
    pub toroidal_cells: usize,
}

impl GlobalPicTable {
    pub(super) fn resolve_cells(
        &mut self,
        plasma: &Plasma,
        waves: &Waves,
        filter_width: f64,
    ) -> Result<Cells, Refusal> {
        let (torus, annulus, nonlinear) = (&plasma.torus, &plasma.torus.annulus, plasma.nonlinear);
        let (outward, gyroradius) = (annulus.range[1] / annulus.radius, plasma.gyroradius());
        let radial = |per_wave: f64, fewest: f64| {
            let per_gyroradius = if nonlinear {
                waves.shortest
            } else {
                (per_wave * waves.shortest).max(2.0 * per_wave * waves.zonal * gyroradius)
            };
            let measured = if plasma.is_tabulated() { annulus.width() * plasma.profile_resolution() } else { 0.0 };
            (annulus.width() / gyroradius * per_gyroradius).max(fewest).max(measured)
        };
        let (radial, poloidal, toroidal, most) = if self.has_splines() {
            let spread = if torus.is_pinch() { 0.0 } else { filter_width };
            let poloidal = if nonlinear { 3.5 * waves.poloidal * outward } else { 7.0 * (waves.poloidal + spread) };
            let toroidal = match torus.periods() {
                _ if nonlinear => [4.0 * waves.highest, 4.0],
                Some(periods) => [4.0 * waves.highest.max(periods.into()), periods.into()],
                None => [1.0; 2],
            };
            (radial(2.0, if plasma.adiabatic { 32.0 } else { 64.0 }), poloidal, toroidal, 8192)
        } else {
            let points = if nonlinear { 4.0 * waves.poloidal } else { 10.0 * (waves.poloidal + filter_width) };
            let planes = (8.0 * filter_width / annulus.safety_factor(annulus.radius)).max(16.0);
            (radial(3.0, 32.0), points * annulus.range[1] / annulus.radius, [planes, 8.0], 1000)
        };
        Ok(Cells {
            radial_cells: KEYS.count("radial_cells", &mut self.radial_cells, [radial, 4.0], 4..=8192)?,
            poloidal_cells: KEYS.count("poloidal_cells", &mut self.poloidal_cells, [poloidal, 16.0], 8..=65536)?,
            toroidal_cells: KEYS.count("toroidal_cells", &mut self.toroidal_cells, toroidal, 1..=most)?,
        })
    }

    /// The wedges of each run, if the case gives neither them nor anything that spans the whole torus.
    pub(super) fn usual_wedges(&self, plasma: &Plasma, starts: &[Start]) -> Vec<f64> {
        let periods = plasma.torus.periods();
        if plasma.nonlinear {
            // Turbulence needs its ky ρ no more than 0.1 apart.
            let most = (0.1 / (plasma.unit_wavenumber() * plasma.ion.gyroradius())).floor().max(1.0);
            return vec![match periods {
                _ if plasma.torus.is_pinch() => 1.0,
                Some(periods) => (1..=periods)
                    .rev()
                    .find(|&n| periods.is_multiple_of(n) && f64::from(n) <= most)
                    .map_or(1.0, f64::from),
                None => most,
            }];
        }
        let of_start = |start: &Start| match (start.toroidal().unsigned_abs(), periods) {
            (n, Some(periods)) => {
                (1..=periods).rev().find(|&w| periods.is_multiple_of(w) && n.is_multiple_of(w)).map_or(1.0, f64::from)
            }
            (0, None) => self.toroidal_cells.unwrap_or(1) as f64,
            (n, None) => n.into(),
        };
        starts.iter().map(of_start).collect()
    }

    /// The points of every gyro-ring, or on the splines the fewest, if they follow the gyroradius.
    pub(super) fn resolve_ring_points(&mut self, plasma: &Plasma, waves: &Waves) -> Result<usize, Refusal> {
        if self.has_splines() && self.ring_points.is_none() {
            return Ok(4);
        }
        let usual = if plasma.nonlinear {
            4.0 * waves.shortest.max(1.0) - 0.1
        } else {
            (10.0 * waves.shortest + 2.0).clamp(4.0, 32.0)
        };
        match KEYS.count("ring_points", &mut self.ring_points, [usual, 2.0], 4..=32)? {
            points if points % 2 == 1 => {
                Err(Refusal::new("global_pic.ring_points", "`global_pic.ring_points` is odd", "give an even number"))
            }
            points => Ok(points),
        }
    }

    pub(super) fn resolve_splines(&mut self, plasma: &Plasma, waves: &Waves) -> Result<Option<SplineChoices>, Refusal> {
        if !self.has_splines() {
            const REASON: &str = "on the field-aligned mesh";
            forbid("global_pic.spline_degree", &self.spline_degree, REASON)?;
            forbid("global_pic.orbit_coordinates", &self.orbit_coordinates, REASON)?;
            forbid("global_pic.preconditioner", &self.preconditioner, REASON)?;
            forbid("global_pic.ring_wavenumber", &self.ring_wavenumber, REASON)?;
            return forbid("global_pic.marker_shares", &self.marker_shares, REASON).map(|()| None);
        }
        let mut ring_wavenumber = None;
        if self.ring_points.is_some() {
            forbid(
                "global_pic.ring_wavenumber",
                &self.ring_wavenumber,
                "when `ring_points` gives the points of every ring",
            )?;
        } else {
            // A linear mode's k⊥ goes well past its ky, along the field.
            let usual = (waves.shortest / plasma.ion.gyroradius()).max(waves.zonal * plasma.rho_star)
                * if plasma.nonlinear { 1.0 } else { 2.0 };
            ring_wavenumber = Some(KEYS.number("ring_wavenumber", &mut self.ring_wavenumber, usual, 0.0..=1e7)?);
        }
        let (given, names) =
            (self.marker_shares.get_or_insert_default(), || plasma.kinetic.iter().map(|own| &own.species.name));
        if let Some(name) = given.keys().find(|name| !names().any(|own| own == *name)) {
            let remedy =
                format!("use the names {}", names().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", "));
            return Err(Refusal::new(
                format!("global_pic.marker_shares.{name}"),
                format!("there is no kinetic species `{name}`"),
                remedy,
            ));
        }
        let share = |Kinetic { species, .. }: &Kinetic| {
            let share = *given.entry(species.name.clone()).or_insert(usual_share(plasma, species));
            within(&format!("global_pic.marker_shares.{}", species.name), share, 1e-3..=1e3)
        };
        let shares: Vec<f64> = plasma.kinetic.iter().map(share).collect::<Result<_, _>>()?;
        Ok(Some(SplineChoices {
            degree: KEYS.count("spline_degree", &mut self.spline_degree, [3.0, 1.0], 2..=3)?,
            preconditioner: self.preconditioner.unwrap_or(if plasma.torus.periods().is_some() {
                Preconditioner::Family
            } else {
                Preconditioner::Toroidal
            }),
            coordinates: *self.orbit_coordinates.get_or_insert(Coordinates::Flux),
            ring_wavenumber,
            shares: shares.iter().map(|share| share / shares.iter().sum::<f64>()).collect(),
        }))
    }

    /// After the markers, whose cost the factors' is weighed against.
    pub(super) fn resolve_preconditioner(&mut self, models: &mut [Model]) {
        let Some(mut chosen) = models[0].splines.as_ref().map(|splines| splines.preconditioner) else { return };
        let most = |model: &Model| MOST_FACTOR_ENTRIES.min(MOST_FACTOR_ENTRIES_PER_MARKER * model.markers as f64);
        if models.iter().any(|model| Size::of(model).factor_entries > most(model)) {
            chosen = Preconditioner::Toroidal;
        }
        let chosen = *self.preconditioner.get_or_insert(chosen);
        models.iter_mut().flat_map(|model| &mut model.splines).for_each(|splines| splines.preconditioner = chosen);
    }

    /// Noise goes as the modes kept over the markers, whatever the mesh.
    pub(super) fn resolve_markers(&mut self, models: &mut [Model]) -> Result<(), Refusal> {
        if let Some(per_cell) = self.markers_per_cell {
            forbid("global_pic.markers", &self.markers, "when `markers_per_cell` gives their number")?;
            within("global_pic.markers_per_cell", per_cell, 1e-3..=1e6)?;
            for model in models {
                model.markers = ((per_cell * Size::of(model).cells) as u64).clamp(1, MOST_MARKERS);
            }
            return Ok(());
        }
        let wanted = |model: &Model| {
            let modes = Size::of(model).modes;
            let shares: f64 = model.plasma.kinetic.iter().map(|own| usual_share(&model.plasma, &own.species)).sum();
            match model.start {
                _ if model.plasma.nonlinear => 500.0 * modes * shares,
                Start::Modes(_) | Start::Helix { .. } => (200.0 * modes * shares).max(2e5),
                Start::Zonal(wavenumber) => zonal_markers(&model.plasma, wavenumber).clamp(2e5, 4e6) * shares,
            }
        };
        // Collisions get by with cells that are a little coarser than their finest.
        let colliding = |model: &Model| {
            let markers = MOST_MARKERS as f64;
            let filled = Bins::new(&Model { markers: MOST_MARKERS, ..model.clone() }).filled;
            if model.collides() { ADVISED_FILLING * markers / filled } else { 0.0 }
        };
        let usual = rounded(models.iter().map(|model| wanted(model).max(colliding(model))).fold(1e4, f64::max)) as u64;
        let markers = within("global_pic.markers", *self.markers.get_or_insert(usual), 1..=MOST_MARKERS)?;
        models.iter_mut().for_each(|model| model.markers = markers);
        Ok(())
    }
}
