//! The background's rotation and radial electric field, from their keys.
//!
//! The E×B flow turns each surface at the rate ω = ρ* E_r/ψ′ in the toroidal angle, or as good as that along the field.
//! It is the plasma's own Ω, plus a straight line in r that gives the reference surface its E_r and its γ_E.

use case::{Refusal, within};
use equations::flow::Flow;
use global::{Plasma, Tables};
use numerics::polynomial::interpolate;
use plasma::PhysicsTable;

/// Above this ΩR₀/v_t, the potential that the centrifugal force makes matters.
const MACH: f64 = 0.5;

/// γ_E over the −dω/dr that makes it.
fn shearing(plasma: &Plasma) -> f64 {
    plasma.background.sense() * plasma.torus.flux_gradient(plasma.torus.annulus.radius).abs()
}

/// Makes the E×B shear that of the rotation.
pub fn imply_shear(plasma: &Plasma, physics: &mut PhysicsTable) {
    physics.flow_shear = physics.rotation_gradient.map(|gradient| shearing(plasma) * gradient + 0.0);
}

pub fn resolve(plasma: &Plasma, tables: &Tables<'_>, warnings: &mut Vec<String>) -> Result<Option<Flow>, Refusal> {
    let (physics, torus, annulus) = (&*tables.physics, &plasma.torus, &plasma.torus.annulus);
    let field = physics.radial_electric_field.map(|own| within("physics.radial_electric_field", own, -1e6..=1e6));
    let field = field.transpose()?;
    let keys = [physics.rotation, physics.rotation_gradient, physics.flow_shear, field].map(Option::unwrap_or_default);
    if keys == [0.0; 4] {
        return Ok(None);
    }
    if plasma.beta > 0.0 || torus.is_pinch() {
        return tables
            .forbid_flow(if torus.is_pinch() { "a screw pinch" } else { "a global run with β" })
            .map(|()| None);
    }
    let [rotation, gradient, shear, _] = keys;
    if torus.periods().is_some() && [rotation, gradient] != [0.0; 2] {
        let key = if rotation == 0.0 { "physics.rotation_gradient" } else { "physics.rotation" };
        let remedy = "remove it, and give `physics.radial_electric_field` or `physics.flow_shear`";
        return Err(Refusal::new(key, "rotation needs an axis of symmetry", remedy));
    }
    let table = plasma.background.measured_rotation();
    let along = |radius: f64| table.map_or(rotation - gradient * (radius - annulus.radius), |own| own.at(radius)[0]);
    let per_turn = |radius: f64| torus.flux_gradient(radius).abs() / plasma.rho_star;
    let first = field.map_or(rotation, |own| own / per_turn(annulus.radius));
    let turning = |radius: f64| {
        along(radius) + first - rotation - (shear / shearing(plasma) - gradient) * (radius - annulus.radius)
    };
    let mach = plasma.largest(|r| along(r).abs() * annulus.major_radius * (plasma.ion.mass / plasma.ions(r)[1]).sqrt());
    warnings.extend((mach > MACH).then(|| {
        format!(
            "the Mach number reaches {mach:.2}, but a global run lacks the potential that the centrifugal force makes"
        )
    }));
    // The current is along the toroidal angle where ι is positive.
    let (sign, radius) =
        (torus.transform(annulus.radius).signum(), |x: f64| annulus.range[0] + 0.5 * annulus.width() * (x + 1.0));
    Ok(Some(Flow {
        range: annulus.range,
        rotation: interpolate(|x| sign * along(radius(x))),
        potential_slope: interpolate(|x| -turning(radius(x)) * per_turn(radius(x))),
        frame: if torus.periods().is_some() { 0.0 } else { sign * first },
        major_radius: annulus.major_radius,
    }))
}

/// The largest Doppler shift across the range of the toroidal mode n = 1, in the flow's frame.
pub fn doppler_shift(plasma: &Plasma, flow: &Flow) -> f64 {
    let inner = 0.1 * plasma.torus.annulus.radius;
    plasma.largest(|radius| {
        let radius = radius.max(inner);
        (flow.at(radius)[2] * plasma.rho_star / plasma.torus.flux_gradient(radius) + flow.frame).abs()
    })
}
