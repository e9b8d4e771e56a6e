//! The perturbation from which a run starts, which in a linear run names its mode.

use crate::{LARGEST_MODE, Plasma, Tables, whole_numbers};
use case::{OneOrMany, Refusal, forbid, require, rounded, within};
use numerics::random::uniform;
use numerics::splines::root;
use std::f64::consts::{PI, TAU};

#[derive(Clone, Debug)]
pub enum Start {
    /// Ballooning modes with these n.
    Modes(Vec<u32>),
    /// A zonal flow with this radial wavenumber, in 1/L_ref.
    Zonal(f64),
    /// exp i(mθ + nφ) in a screw pinch.
    Helix { poloidal: u32, toroidal: i32 },
}

impl Start {
    /// A few of the n that are `kept`, or else of the multiples of `wedges` at which ITG modes grow.
    pub fn turbulence(plasma: &Plasma, wedges: u32, kept: Option<&[u32]>) -> Self {
        let per_mode = plasma.unit_wavenumber() * plasma.ion.gyroradius();
        let [first, last] = [0.1, 0.5].map(|ky| (ky / per_mode / f64::from(wedges)).clamp(1.0, LARGEST_MODE) as u32);
        let all: Vec<u32> = kept.map_or_else(|| (first..=last).map(|n| n.saturating_mul(wedges)).collect(), Vec::from);
        Self::Modes(all.iter().copied().filter(|&n| n > 0).step_by(all.len().div_ceil(8).max(1)).collect())
    }

    /// Its first n.
    pub fn toroidal(&self) -> i32 {
        match self {
            Self::Modes(modes) => modes.first().map_or(0, |&n| n as i32),
            Self::Zonal(_) => 0,
            Self::Helix { toroidal, .. } => *toroidal,
        }
    }

    pub fn radial_wavenumber(&self) -> Option<f64> {
        if let Self::Zonal(wavenumber) = self { Some(*wavenumber) } else { None }
    }

    /// The ky of its first mode on the reference surface.
    pub fn wavenumber(&self, plasma: &Plasma) -> f64 {
        match self {
            Self::Helix { poloidal, .. } => f64::from(*poloidal) * plasma.rho_star / plasma.torus.annulus.radius,
            _ => f64::from(self.toroidal()) * plasma.unit_wavenumber(),
        }
    }

    /// k∥v_A of a helix, or else the frequency in the continuum's toroidal gap.
    pub fn alfven_frequency(&self, plasma: &Plasma) -> f64 {
        let (annulus, transform) = (&plasma.torus.annulus, plasma.torus.transform(plasma.torus.annulus.radius));
        let order = match *self {
            Self::Helix { poloidal, toroidal } => {
                (f64::from(toroidal) + transform * f64::from(poloidal)).abs().max(0.01)
            }
            _ => 0.5 * transform,
        };
        order * plasma.alfven_speed(annulus.radius) / annulus.major_radius
    }

    /// The half waves of a zonal flow that fit on each side of the one about the reference surface.
    fn half_waves_beside(plasma: &Plasma, wavenumber: f64) -> i32 {
        let annulus = &plasma.torus.annulus;
        let reach = (annulus.radius - annulus.range[0]).min(annulus.range[1] - annulus.radius);
        (wavenumber * reach / PI - 0.499).floor() as i32
    }

    /// The radii at which a zonal flow is strongest. The reference surface is the first.
    pub fn crests(plasma: &Plasma, wavenumber: f64) -> impl Iterator<Item = f64> {
        let beside = (1..=Self::half_waves_beside(plasma, wavenumber)).flat_map(|count| [-count, count]);
        [0].into_iter().chain(beside).map(move |count| plasma.torus.annulus.radius + f64::from(count) * PI / wavenumber)
    }

    /// δf/f₀ at (r, χ, φ). From white noise a mode would take long to emerge.
    pub fn perturbation<'a>(
        &self,
        plasma: &'a Plasma,
        size: f64,
        seed: u64,
    ) -> Box<dyn Fn(f64, f64, f64) -> f64 + Sync + 'a> {
        let annulus = &plasma.torus.annulus;
        let reach = (annulus.radius - annulus.range[0]).min(annulus.range[1] - annulus.radius);
        match self {
            // The charge of a flow cos kx, over as many half waves as fit.
            &Self::Zonal(wavenumber) => Box::new(move |radius, _, _| {
                let phase = wavenumber * (radius - annulus.radius);
                let end = (f64::from(Self::half_waves_beside(plasma, wavenumber)) + 0.5) * PI;
                let charge = if phase.abs() < end { phase.cos() / (wavenumber * radius) - phase.sin() } else { 0.0 };
                size * charge * plasma.ion.density / plasma.ions(radius)[0]
            }),
            &Self::Helix { poloidal, toroidal: n } => {
                // The waves of a uniform cylinder are Bessel's functions, and this is near the first one's zero.
                let (m, bessel) = (f64::from(poloidal), move |x: f64| libm::jn(poloidal as i32, x));
                let near = m + 1.856 * m.cbrt() + 1.033 / m.cbrt();
                let zero = (plasma.rings() && annulus.range[0] == 0.0).then(|| root(bessel, [near - 0.5, near + 0.5]));
                Box::new(move |radius, angle, toroidal| {
                    let envelope = match zero {
                        Some(zero) => bessel(zero * radius / annulus.range[1]),
                        None => (-((radius - annulus.radius) / (0.4 * reach)).powi(2)).exp(),
                    };
                    size * envelope * (m * angle + f64::from(n) * toroidal).cos()
                })
            }
            Self::Modes(modes) => {
                // Several modes each get a phase and a ballooning angle of their own.
                let scatter = if modes.len() > 1 { 1.0 } else { 0.0 };
                let draw = |&n: &u32| (f64::from(n), uniform(seed, [n, 1, 0, 0]).map(|value| scatter * (value - 0.5)));
                let modes: Vec<(f64, [f64; 4])> = modes.iter().map(draw).collect();
                Box::new(move |radius, angle, toroidal| {
                    let (q, offset) = (annulus.safety_factor(radius), (radius - annulus.radius) / reach);
                    let envelope = (-0.5 * angle * angle - (offset / 0.4).powi(2)).max(-20.0).exp();
                    let wave = |&(n, [phase, tilt, ..]): &(f64, [f64; 4])| {
                        (n * (q * (angle - tilt) - toroidal) + TAU * phase).cos()
                    };
                    size * envelope * modes.iter().map(wave).sum::<f64>() / (modes.len().max(1) as f64).sqrt()
                })
            }
        }
    }
}

impl Tables<'_> {
    /// The modes of a linear run.
    pub fn starts(&mut self, plasma: &Plasma) -> Result<Vec<Start>, Refusal> {
        let missing = || Refusal::new("modes", "this run needs its modes", "add [modes] with `toroidal` or `ky`");
        let (modes, annulus) = (self.modes.as_mut().ok_or_else(missing)?, &plasma.torus.annulus);
        forbid("modes.parallel", &modes.parallel, "in a global run")?;
        if plasma.torus.is_pinch() {
            forbid("modes.ky", &modes.ky, "in a screw pinch, where `poloidal` gives it")?;
            forbid("modes.kx", &modes.kx, "in a screw pinch")?;
            let poloidal =
                within("modes.poloidal", require("modes.poloidal", modes.poloidal, "m")?, 1..=LARGEST_MODE as u32)?;
            let list = whole_numbers(
                "modes.toroidal",
                require("modes.toroidal", modes.toroidal.as_ref(), "n")?,
                -LARGEST_MODE,
            )?;
            return Ok(list.into_iter().map(|toroidal| Start::Helix { poloidal, toroidal }).collect());
        }
        forbid("modes.poloidal", &modes.poloidal, "except in a screw pinch")?;
        let toroidal = match (&modes.toroidal, &modes.ky) {
            (Some(list), ky) => forbid("modes.ky", ky, "when `toroidal` gives the modes").and(whole_numbers(
                "modes.toroidal",
                list,
                0.0,
            ))?,
            (None, Some(list)) => {
                let nearest = |&ky: &f64| {
                    within("modes.ky", ky, 0.0..=1e3)
                        .map(|ky| (ky / plasma.unit_wavenumber()).round().max(f64::from(ky > 0.0)))
                };
                whole_numbers("modes.ky", &OneOrMany(list.0.iter().map(nearest).collect::<Result<_, _>>()?), 0.0)?
            }
            (None, None) => return Err(missing()),
        };
        let mut wavenumber = 0.0;
        if toroidal.contains(&0) {
            // Half a wave must fit about the reference surface, and by default three do.
            let longest =
                0.5 * PI * plasma.rho_star / (annulus.radius - annulus.range[0]).min(annulus.range[1] - annulus.radius);
            let [kx] = modes.kx.get_or_insert(OneOrMany(vec![rounded(3.02 * longest)])).0[..] else {
                return Err(Refusal::new("modes.kx", "a global run takes one `modes.kx`", "give one, or scan over it"));
            };
            wavenumber = within("modes.kx", kx, rounded(1.01 * longest)..=1e3)? / plasma.rho_star;
        } else {
            forbid("modes.kx", &modes.kx.as_ref().filter(|list| list.0 != [0.0]), "in a global run, but for n = 0")?;
        }
        Ok(toroidal
            .into_iter()
            .map(|n| if n == 0 { Start::Zonal(wavenumber) } else { Start::Modes(vec![n as u32]) })
            .collect())
    }
}
