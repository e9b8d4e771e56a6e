//! The surfaces of a VMEC equilibrium. Each harmonic is a spline in ρ = √s, in which it is smooth at the axis.

use super::harmonics::{Harmonics, Shape};
use super::stellarator_line::Line;
use super::{Check, Device, Equilibrium, Facts, FluxSurface, LineChoice, Place};
use crate::FieldLine;
use formats::vmec::Wout;
use formats::{FormatError, Kind};
use numerics::splines::{Spline, peak};
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

pub struct Stellarator {
    device: Device,
    file: Wout,
    /// ρ on the full mesh and on the half mesh.
    meshes: [Vec<f64>; 2],
    /// Against s.
    transform: Spline,
}

impl Stellarator {
    /// `kind` is that of the file that held it.
    pub fn new(file: Wout, kind: Kind) -> Result<Self, FormatError> {
        if !(file.minor_radius > 1e-6 && file.major_radius > file.minor_radius && file.toroidal_flux != 0.0) {
            return Err(FormatError::whole("its radii or its toroidal flux are zero; VMEC may not have converged"));
        }
        let last = (file.surfaces - 1) as f64;
        let [full, half] = [(0, 0.0), (1, 0.5)]
            .map(|(first, back)| (first..file.surfaces).map(|n| (n as f64 - back) / last).collect::<Vec<_>>());
        let properties = [
            ("surfaces", file.surfaces as f64),
            ("field_periods", file.field_periods as f64),
            ("asymmetric", f64::from(file.asymmetric)),
            ("toroidal_flux", file.toroidal_flux),
            ("aspect_ratio", file.major_radius / file.minor_radius),
        ];
        let word = |value: f64| if value > 0.0 { "positive" } else { "negative" };
        let convention = format!(
            "it has {} field period(s) and is{} stellarator-symmetric; the toroidal flux is {} and ι {}",
            file.field_periods,
            if file.asymmetric { " not" } else { "" },
            word(file.toroidal_flux),
            word(file.transform[file.surfaces / 2])
        );
        let device = Device {
            kind,
            minor_radius: file.minor_radius,
            field_periods: file.field_periods,
            axisymmetric: file.major.harmonics.iter().all(|[_, n]| *n == 0.0),
            current_and_field: None,
            properties: properties.into_iter().chain(file.beta.map(|beta| ("beta", beta))).collect(),
            convention,
        };
        let transform = Spline::new(&half, &file.transform);
        Ok(Self { device, transform, meshes: [full, half].map(|mesh| mesh.into_iter().map(f64::sqrt).collect()), file })
    }
}

impl Equilibrium for Stellarator {
    fn device(&self) -> &Device {
        &self.device
    }

    fn rho_toroidal(&self, flux: f64) -> f64 {
        flux.sqrt()
    }

    fn checks(&self, facts: &Facts) -> Result<Vec<Check>, String> {
        Ok(super::stellarator_checks::checks(&self.file, facts.flux))
    }

    fn surface(&self, flux: f64) -> Result<Box<dyn FluxSurface>, String> {
        let (file, [full, half], rho) = (&self.file, &self.meshes, flux.sqrt());
        let (flux_slope, [transform, transform_slope]) = (2.0 * rho / file.minor_radius, self.transform.at(flux));
        let fluxes: Vec<f64> = half.iter().map(|rho| rho * rho).collect();
        let [pressure, volume] =
            [&file.pressure, &file.volume_slope].map(|values| Spline::new(&fluxes, values).at(flux));
        let poloidal = self.transform.integral();
        let [start, here, end] = [0.0, flux, 1.0].map(|flux| poloidal.at(flux)[0]);
        let facts = Facts {
            flux,
            poloidal_flux: [(here - start) / (end - start), transform * flux_slope / (end - start)],
            rho_toroidal: [rho, 1.0 / file.minor_radius],
            pressure: [pressure[0], pressure[1] * flux_slope],
            radius: rho * file.minor_radius,
            major_radius: file.major_radius,
            reference_field: file.toroidal_flux.abs() / (PI * file.minor_radius.powi(2)),
            safety_factor: [1.0 / transform.abs(), -2.0 * flux * transform_slope / transform],
            tabulated: None,
            rotational_transform: transform,
            volume_slope: TAU * TAU * volume[0].abs() * flux_slope,
        };
        let mut shape = Shape {
            facts,
            minor_radius: file.minor_radius,
            field_periods: file.field_periods,
            axisymmetric: self.device.axisymmetric,
            direction: file.currents.as_ref().map_or(file.toroidal_flux, |[_, toroidal]| toroidal[0]).signum(),
            major: Harmonics::new(&file.major, full, rho),
            height: Harmonics::new(&file.height, full, rho),
            lambda: Harmonics::new(&file.lambda, half, rho),
            field: Harmonics::new(&file.field, half, rho),
        };
        if shape.axisymmetric {
            let position = |theta: f64| [&shape.major, &shape.height].map(|series| series.at(theta, 0.0)[0]);
            shape.facts.major_radius = super::Outline::of(position).centre[0];
        }
        Ok(Box::new(Arc::new(shape)))
    }
}

impl FluxSurface for Arc<Shape> {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn place(&self, theta: f64, phi: f64) -> Place {
        let own = self.own_angle(theta, phi);
        let [major, height, field] = [&self.major, &self.height, &self.field].map(|series| series.at(own, phi)[0]);
        Place { major, height, field }
    }

    fn places(&self, thetas: &[f64], phi: f64) -> Vec<Place> {
        let [major, height, lambda, field] =
            [&self.major, &self.height, &self.lambda, &self.field].map(|series| series.on_plane(phi));
        let plane = Arc::new(Shape { major, height, lambda, field, ..**self });
        thetas.iter().map(|&theta| plane.place(theta, 0.0)).collect()
    }

    fn field_line(&self, choice: LineChoice) -> Result<Arc<dyn FieldLine>, String> {
        Ok(Arc::new(Line::new(self.clone(), choice)?))
    }

    fn field_range(&self) -> [f64; 2] {
        let period = TAU / self.field_periods as f64;
        [-1.0, 1.0].map(|sign| {
            let field = |theta: f64, phi: f64| sign * self.field.at(theta, phi)[0];
            let section = |phi: f64| field(peak(|theta| field(theta, phi), [0.0, TAU], 32), phi);
            sign * section(if self.axisymmetric { 0.0 } else { peak(section, [0.0, period], 24) })
        })
    }
}
