//! A machine's plasma from its axis to its edge, in SI units, for a balance of power.

use crate::equilibrium::FluxSurface;
use crate::machine::Machine;
use crate::profiles::{Fitted, Measured};
use crate::shape::Shape;
use formats::profiles::{Curve, Sources};
use numerics::splines::Spline;

/// What a profile file's sources put within a surface, in watts.
#[derive(Clone, Copy, Debug)]
pub struct Enclosed {
    /// From outside: to the electrons, to the ions, and then particles in a second.
    pub supplied: [f64; 3],
    pub radiated: f64,
    /// By α particles, to the electrons and to the ions.
    pub fused: [f64; 2],
}

#[derive(Clone, Debug)]
pub struct Layer {
    /// r/a, and the slope of the volume in that.
    pub radius: f64,
    pub volume_slope: f64,
    /// With slopes in r/a. An ion that is absent here has no density, and the electrons' values are NaN where the file has none.
    pub species: Vec<Measured>,
    pub sources: Option<Enclosed>,
}

/// A column of an input.gacode: its name, its unit and its values.
pub type Column = (&'static str, &'static str, Vec<f64>);

impl Machine {
    fn surfaces(&self) -> Option<Vec<Box<dyn FluxSurface>>> {
        let equilibrium = &self.geometry.as_ref()?.equilibrium;
        let all = Vec::from_iter(Shape::fluxes().filter_map(|flux| equilibrium.surface(flux).ok()));
        (all.len() >= 4 && all.is_sorted_by(|a, b| a.facts().radius < b.facts().radius)).then_some(all)
    }

    /// A function of r/a through the values on these surfaces, which is level beyond them.
    fn across<F: Fn(&dyn FluxSurface) -> f64>(
        &self,
        surfaces: &[Box<dyn FluxSurface>],
        value: F,
    ) -> impl Fn(f64) -> f64 + use<F> {
        let radii = Vec::from_iter(surfaces.iter().map(|own| own.facts().radius / self.length));
        let spline = Spline::new(&radii, &Vec::from_iter(surfaces.iter().map(|own| value(&**own))));
        move |radius| spline.at(radius.clamp(radii[0], radii[radii.len() - 1]))[0]
    }

    /// The r/a of the profile file's rows, if it is an input.gacode.
    pub fn rows(&self) -> Option<Vec<f64>> {
        let placement = &self.measurement.as_ref()?.placement;
        let radius = placement.radii();
        Some(placement.file.shot.as_ref()?.radius.flux.iter().map(|&flux| radius(flux) / self.length).collect())
    }

    /// The equilibrium and the rotation at these r/a as an input.gacode has them, and the toroidal flux at the edge in Wb/rad. A
    /// tokamak's surfaces are Miller's, and a stellarator's are circles.
    pub fn columns(&self, radii: &[f64]) -> Option<(Vec<Column>, f64)> {
        let (surfaces, file, placement) =
            (self.surfaces()?, self.geometry.as_ref()?, &self.measurement.as_ref()?.placement);
        let (facts, line) = (file.surface.facts(), file.surface.field_line(Default::default()).ok()?);
        let slope = line.flux_gradient().abs() * facts.reference_field * self.length;
        let column = |power: i32, value: &dyn Fn(&dyn FluxSurface) -> f64| {
            let own = self.across(&surfaces, |own| value(own) / (own.facts().radius / self.length).powi(power));
            Vec::from_iter(radii.iter().map(|&radius| own(radius) * radius.powi(power)))
        };
        let mut columns = vec![
            ("rho", "-", column(1, &|own| own.facts().rho_toroidal[0])),
            ("rmin", "m", column(1, &|own| own.facts().radius)),
            ("polflux", "Wb/radian", column(2, &|own| own.facts().poloidal_flux[0] * slope / facts.poloidal_flux[1])),
            ("q", "-", column(0, &|own| own.facts().safety_factor[0])),
            ("rmaj", "m", column(0, &|own| own.facts().major_radius)),
        ];
        if file.equilibrium.device().axisymmetric {
            columns.push(("zmag", "m", column(0, &|own| own.outline(0.0).centre[1])));
            columns.push(("kappa", "-", column(0, &|own| own.outline(0.0).elongation)));
            columns.push(("delta", "-", column(1, &|own| own.outline(0.0).triangularity())));
        }
        if let Some((_, Ok(curve))) = &placement.file.rotation {
            let frequency = placement.fitter(self.length)(curve);
            columns.push(("w0", "rad/s", radii.iter().map(|&own| frequency(own).map_or(0.0, |own| own[0])).collect()));
        }
        Some((columns, facts.safety_factor[0] * slope / (2.0 * facts.rho_toroidal[0] * facts.rho_toroidal[1])))
    }

    /// At these r/a. There are none without an equilibrium file and a profile file.
    pub fn layers(&self, radii: &[f64]) -> Option<Vec<Layer>> {
        let measurement = self.measurement.as_ref()?;
        // dV/dr over r is smooth through the axis.
        let girth = self.across(&self.surfaces()?, |own| own.facts().volume_slope / own.facts().radius);
        let (file, fit) = (&measurement.placement.file, measurement.placement.fitter(self.length));
        let fitted = Fitted::new(file, measurement.impurity, &fit);
        let curves = file.shot.as_ref().and_then(|shot| shot.sources.as_ref()).map(|own| {
            let Sources { supplied: [a, b], particles, radiated, fused: [c, d], .. } = own;
            [a, b, particles, radiated, c, d].map(|curve: &Curve| (fit(curve), curve.values[curve.values.len() - 1]))
        });
        let layer = |&radius: &f64| {
            let mut species = fitted.at(radius);
            for ion in species[1..].iter_mut().filter(|own| !(own.density[0] > 0.0 && own.temperature[0] > 0.0)) {
                (ion.density, ion.temperature) = Default::default();
            }
            let sources = curves.as_ref().map(|all| {
                let [a, b, particles, radiated, c, d] =
                    all.each_ref().map(|(fit, whole)| fit(radius).map_or(*whole, |own| own[0]));
                Enclosed {
                    supplied: [1e6 * a, 1e6 * b, particles],
                    radiated: 1e6 * radiated,
                    fused: [1e6 * c, 1e6 * d],
                }
            });
            Layer { radius, volume_slope: girth(radius) * radius * self.length.powi(2), species, sources }
        };
        Some(radii.iter().map(layer).collect())
    }
}
