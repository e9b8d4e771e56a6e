//! The grid that a plasma needs.

use crate::grid::{Grid, WIDEST, velocity_scales};
use crate::keys::{KEYS, MomentRule, SemiLagrangianTable};
use crate::model::{Scheme, exchanges, parallel_wavenumber};
use case::Refusal;
use global::{Plasma, Start};
use numerics::quadrature::gauss_legendre;
use std::f64::consts::TAU;

/// What a run's grid is to resolve.
pub struct Waves {
    /// The largest m and n on the reference surface, and the largest k∥ in turns of φ.
    poloidal: f64,
    toroidal: f64,
    pub parallel: f64,
    /// ky ρ.
    pub wavenumber: f64,
    /// Points to a wavelength.
    points: f64,
}

impl Waves {
    pub fn new(plasma: &Plasma, starts: &[Start], axisymmetric: bool) -> Self {
        let (torus, most) = (&plasma.torus, |value: &dyn Fn(&Start) -> f64| {
            starts.iter().map(|start| value(start).abs()).fold(0.0, f64::max)
        });
        let (radius, gyroradius) = (torus.annulus.radius, plasma.ion.gyroradius());
        let (transform, wavenumber) = (torus.transform(radius), most(&|start| start.wavenumber(plasma)) * gyroradius);
        if torus.is_pinch() {
            let parallel = most(&|start| parallel_wavenumber(plasma, start).unwrap_or(0.0)) * torus.line_length(radius);
            let poloidal = wavenumber * radius / plasma.gyroradius();
            return Self {
                poloidal,
                toroidal: most(&|start| start.toroidal().into()),
                parallel,
                wavenumber,
                points: if plasma.nonlinear { 32.0 } else { 16.0 },
            };
        }
        // Turbulence has little energy above ky ρ = 0.7.
        let wavenumber = if plasma.nonlinear { 0.7 * f64::from(!axisymmetric) } else { wavenumber };
        let toroidal = wavenumber / (plasma.unit_wavenumber() * gyroradius);
        Self {
            poloidal: toroidal / transform + 3.0,
            toroidal,
            parallel: 3.0 * transform,
            wavenumber,
            points: if plasma.nonlinear { 5.0 } else { 9.0 },
        }
    }
}

impl SemiLagrangianTable {
    /// Fills in the sizes, and returns the grid of each start.
    pub(super) fn grids(
        &mut self,
        plasma: &Plasma,
        starts: &[Start],
        waves: &Waves,
        end: f64,
    ) -> Result<Vec<Grid>, Refusal> {
        let (annulus, pinch, speed) = (&plasma.torus.annulus, plasma.torus.is_pinch(), plasma.ion.thermal_speed());
        let radial_wavenumber = starts.iter().find_map(Start::radial_wavenumber);
        // A case that counts its own points means those of a whole turn.
        let repeats = |given: bool, number: f64| {
            if given { 1.0 } else { number.abs().round().max(1.0) }
        };
        let usual = if pinch { repeats(self.poloidal_points.is_some(), waves.poloidal) } else { 1.0 };
        let poloidal_wedges = KEYS.count("poloidal_wedges", &mut self.poloidal_wedges, [usual, 1.0], 1..=100_000)?;
        let number = |start: &Start| {
            if plasma.nonlinear && !pinch { (waves.toroidal / 7.0).floor() } else { start.toroidal().into() }
        };
        let usual = starts.iter().map(|start| repeats(self.toroidal_points.is_some(), number(start))).collect();
        let wedges = KEYS.wedges(&mut self.wedges, usual, starts.len())?;

        let tilted =
            plasma.torus.transform(annulus.radius) != 0.0 && waves.toroidal > 0.0 && self.toroidal_points != Some(1);
        let aligned = *self.field_aligned.get_or_insert(tilted && self.scheme == Some(Scheme::Split));
        let of_mode = |(start, &wedges): (&Start, &u32)| {
            let toroidal = if plasma.nonlinear { waves.toroidal } else { f64::from(start.toroidal().abs()) };
            let turn = if aligned { waves.points.max(10.0) * waves.parallel } else { waves.points * toroidal };
            (turn / f64::from(wedges)).max(1.0 + 2.0 * f64::from(aligned))
        };
        let planes = starts.iter().zip(&wedges).map(of_mode).fold(1.0, f64::max);
        let planes = KEYS.count("toroidal_points", &mut self.toroidal_points, [planes - 1e-6, 1.0], 1..=4096)?;
        let angles = [(waves.points * waves.poloidal / poloidal_wedges as f64 - 1e-6).max(1.0), WIDEST as f64];
        let angles = KEYS.count("poloidal_points", &mut self.poloidal_points, angles, WIDEST..=32768)?;
        // Across the axis, each point has an opposite one.
        let axis = annulus.has_axis();
        let angles = *self.poloidal_points.insert(angles + usize::from(axis) * (angles % 2));

        let per_length = (waves.wavenumber * if plasma.nonlinear || pinch { 1.4 } else { 3.0 }) / plasma.gyroradius();
        let per_length = per_length.max(plasma.profile_resolution()).max(6.0 * radial_wavenumber.unwrap_or(0.0));
        let rings = KEYS.count(
            "radial_points",
            &mut self.radial_points,
            // A torus's buffers need six cells each.
            [(annulus.width() * per_length).max(if pinch || plasma.nonlinear { 64.0 } else { 32.0 }), 4.0],
            8..=8192,
        )?;

        let injected = self.sources.and_then(|own| own.fast_particles).map(|own| [own.velocity, own.temperature]);
        let fast = || self.fast_particles.map(|own| [own.velocity, own.temperature]).into_iter().chain(injected);
        let beams = fast().map(|[velocity, temperature]| velocity + 4.0 * temperature.sqrt()).fold(0.0, f64::max)
            * plasma.torus.field_range(annulus.radius)[1];
        // Every species has these points, on its own scale.
        let [parallel_scale, perpendicular_scale] = velocity_scales(plasma);
        let slowest = (0..plasma.kinetic.len())
            .map(|species| plasma.alone(species))
            .map(|own| own.slowest_thermal_speed() * (parallel_scale / velocity_scales(&own)[0]))
            .fold(f64::MAX, f64::min);
        let tail = if pinch { 5.0 } else { 4.3 };
        // The mirror force carries the tail off the grid, and with it a nonlinear run's energy. That matters most beside
        // the small flux of an axisymmetric one.
        let wanted: f64 = match planes {
            1 if plasma.nonlinear && !pinch => 6.0,
            _ if plasma.nonlinear => 5.0,
            _ => tail,
        };
        // Points that the case gives are not spread more thinly for that.
        let usual_spacing = (speed * if pinch { 0.2 } else { 0.32 }).min(0.6 * slowest);
        let reach = |points: usize| 0.5 * points as f64 * usual_spacing / parallel_scale;
        let along = self.velocity_points.map_or(wanted, reach).clamp(tail, wanted);
        let largest = speed
            * KEYS.number(
                "max_velocity",
                &mut self.max_velocity,
                (along * parallel_scale / speed).max(beams),
                1.0..=100.0,
            )?;
        // A flow's residual, and a nonlinear run's end, must come before the first echo.
        let echoing = starts.iter().filter(|start| start.radial_wavenumber().is_some() || plasma.nonlinear);
        let finest = echoing
            .filter_map(|start| parallel_wavenumber(plasma, start))
            .map(|wavenumber| TAU / (1.05 * wavenumber * end));
        let spacing = finest.fold(usual_spacing, f64::min);
        let velocities = KEYS.count(
            "velocity_points",
            &mut self.velocity_points,
            [(2.0 * largest / spacing).min(512.0), 4.0],
            8..=4096,
        )?;

        let widest =
            fast().map(|[_, temperature]| tail * speed * temperature.sqrt()).fold(tail * perpendicular_scale, f64::max);
        let usual = if pinch {
            let needed = plasma.gyration.is_some()
                || exchanges(plasma)
                || self.sources.is_some_and(|sources| sources.vorticity.is_some());
            if needed { 9.0 + 3.0 * waves.wavenumber } else { 1.0 }
        } else if radial_wavenumber.is_some() {
            16.0
        } else {
            // A mode resonates with the ∇B drift over a narrow range of μ, which turbulence broadens.
            let resonant =
                widest / speed * if plasma.nonlinear { 2.0 } else { 3.4 } * (waves.wavenumber / 0.7).max(1.0);
            resonant.max(1.5 * widest / slowest)
        };
        let count =
            KEYS.count("magnetic_moment_points", &mut self.magnetic_moment_points, [usual.min(64.0), 1.0], 1..=256)?;
        let spans =
            1 + usize::from(*self.magnetic_moment_rule.get_or_insert(MomentRule::HalfGauss) == MomentRule::HalfGauss);
        let nodes = gauss_legendre(spans * count, 0.0, spans as f64 * widest)
            .into_iter()
            .filter(|node| node.0 < widest)
            .map(|(root, weight)| (0.5 * root * root, TAU * root * weight));
        let moments = if count == 1 { vec![(0.0, 1.0)] } else { nodes.collect() };
        let (offset, velocity_spacing) = (0.5 * f64::from(axis), 2.0 * largest / velocities as f64);
        let radial_spacing = annulus.width() / ((rings - 1) as f64 + offset);
        let grid = |&wedges: &u32| Grid {
            rings,
            axis,
            inner: annulus.range[0] + offset * radial_spacing,
            radial_spacing,
            angles,
            planes,
            wedges: [poloidal_wedges as u32, wedges],
            velocities,
            velocity_spacing,
            moments: moments.clone(),
        };
        Ok(wedges.iter().map(grid).collect())
    }
}
