//! A linear run's modes, and a nonlinear run's box.

use super::Draft;
use formats::Result;

pub const MAX_MODES: u32 = 10_000;
/// The parallel harmonics that stand for all those of a periodic slab.
const SLAB_HARMONICS: u32 = 8;

/// Another code's box, in Gyrant's units.
pub struct Grid {
    pub ky_min: f64,
    /// Unless it depends on an equilibrium that is missing.
    pub kx_min: Option<f64>,
    /// The kx of both signs and the ky ≥ 0, unless they are compiled in.
    pub modes: Option<[u32; 2]>,
}

/// `count` values from `first` to `last`.
pub fn spaced(first: f64, last: f64, count: u32) -> Vec<f64> {
    (0..count).map(|n| first + (last - first) * f64::from(n) / f64::from(count.max(2) - 1)).collect()
}

/// The kx and the ky that the two-thirds rule leaves of so many points in x and y.
pub fn dealiased([x, y]: [u32; 2]) -> [u32; 2] {
    [2 * ((x.max(1) - 1) / 3) + 1, (y.max(1) - 1) / 3 + 1]
}

impl Draft {
    pub fn is_nonlinear(&self) -> bool {
        self.get("physics.nonlinear").is_some()
    }

    /// Whether ky = 0 evolves, so that it matters how an adiabatic species answers it.
    pub fn has_zonal_flows(&self) -> bool {
        let ky = self.get("modes.ky").and_then(toml::Value::as_array);
        self.is_nonlinear() || ky.is_some_and(|ky| ky.iter().any(|ky| ky.as_float() == Some(0.0)))
    }

    /// A linear run solves every pair. The pair kx = ky = 0 is no mode, so its row or its column is left out.
    pub fn modes(&mut self, ky: &[f64], kx: &[f64]) {
        let (mut ky, mut kx) = (ky.to_vec(), if kx.is_empty() { vec![0.0] } else { kx.to_vec() });
        kx.iter_mut().filter(|kx| kx.abs() < 1e-14).for_each(|kx| *kx = 0.0);
        ky.dedup();
        kx.dedup();
        if ky == [0.0] {
            kx.retain(|&kx| kx != 0.0);
        } else if ky.contains(&0.0) && kx.contains(&0.0) {
            ky.retain(|&ky| ky != 0.0);
            self.note("ky = 0 is left out; its response needs a case of its own, with a `modes.kx`");
        }
        self.set_list("modes.ky", ky);
        if kx.iter().any(|&kx| kx != 0.0) {
            self.set_list("modes.kx", kx);
        }
        if self.is_slab() && self.number("geometry.magnetic_shear") == Some(0.0) {
            let [length, turns] = ["geometry.major_radius", "geometry.poloidal_turns"].map(|key| self.number(key));
            let least = 1.0 / (length.unwrap_or(1.0) * turns.unwrap_or(1.0));
            self.set_list("modes.parallel", (1..=SLAB_HARMONICS).map(|n| f64::from(n) * least));
            self.note("each k∥ of a periodic slab is a mode of its own; the input's run shows the fastest of them");
        }
    }

    /// The modes through kx = 0 of a box that is run without its nonlinear term. If its ends are `linked`, those modes
    /// are chains of several tubes.
    pub fn linear_box(&mut self, grid: &Grid, linked: bool) -> Result<()> {
        let (tube, [kx_modes, ky_modes]) = (self.tube()?, grid.modes.unwrap_or([1, 1]));
        let (reach, kx_min) = ((kx_modes.max(1) - 1) / 2, grid.kx_min.unwrap_or(grid.ky_min));
        if ky_modes < 2 {
            self.modes(&[0.0], &spaced(0.0, f64::from(reach) * kx_min, reach + 1));
            return Ok(());
        }
        if reach > 0 {
            self.note("of the linear box, the modes through kx = 0 are kept");
        }
        let links = tube.end_shift().map_or(0.0, |shift| (shift * grid.ky_min / kx_min).round());
        if linked && links > 0.0 && f64::from(reach) >= links {
            if self.is_analytic() {
                self.set("geometry.poloidal_turns", tube.turns * (2.0 * (f64::from(reach) / links).floor() + 1.0));
                self.note("every mode has the length of the box's longest chain of linked tubes");
            } else {
                self.note("each mode is one tube long, where the box links several; a longer tube stands for a chain");
            }
        }
        self.modes(&spaced(grid.ky_min, f64::from(ky_modes - 1) * grid.ky_min, ky_modes - 1), &[]);
        Ok(())
    }

    pub fn turbulence(&mut self, grid: &Grid, end: Option<f64>) {
        self.put("physics.nonlinear", true);
        self.set("flux_tube.ky_min", grid.ky_min);
        self.set("flux_tube.kx_min", grid.kx_min.unwrap_or(grid.ky_min));
        if grid.kx_min.is_none() {
            self.note("without the equilibrium the box's width is not known, so `flux_tube.kx_min` makes it square");
        }
        if let Some([kx_modes, ky_modes]) = grid.modes {
            self.put("flux_tube.kx_modes", (kx_modes.max(3) - 1) | 1);
            self.put("flux_tube.ky_modes", ky_modes);
        }
        end.filter(|&end| end > 0.0).inspect(|&end| self.set("time.end", end));
        self.note("the dissipation is Gyrant's own, and so are the grids along the field and in velocity");
    }
}
