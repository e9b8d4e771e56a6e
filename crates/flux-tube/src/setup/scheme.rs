//! The choice between the implicit and the explicit scheme.

use super::length::{TIGHT, mirror_ratio};
use super::nonlinear::likely_chain;
use super::sizes::field_count;
use crate::keys::{Method, Scheme, Tables};
use case::Refusal;
use plasma::{Composition, FieldLine, GeometryKind, Physics};

/// The most field unknowns in a chain for which the implicit scheme is the default, if the explicit step is very
/// short and if it is not. Its response takes their square in memory and their cube in time.
const LONGEST_CHAINS: [f64; 2] = [8000.0, 2500.0];

/// A key that asks for something that only the explicit scheme has, and what that is.
fn obstacle(tables: &Tables<'_>, physics: &Physics, line: &dyn FieldLine) -> Option<(&'static str, &'static str)> {
    let table = &*tables.flux_tube;
    let split = table.decomposition.as_ref().filter(|_| physics.nonlinear).is_some_and(|own| {
        [own.parallel, own.velocity, own.magnetic_moment, own.species].iter().flatten().any(|&ranks| ranks > 1)
    });
    let plane_waves = !physics.nonlinear && tables.geometry.kind == Some(GeometryKind::Slab) && line.twist() == 0.0;
    let obstacles = [
        (physics.flow_shear != 0.0 && !physics.nonlinear, "physics.flow_shear", "sheared flow in a linear run"),
        (plane_waves, "flux_tube.scheme", "plane waves"),
        (table.method == Some(Method::Eigenvalue), "flux_tube.method", "eigenvalue method"),
        (table.eigenmodes.is_some_and(|count| count > 1), "flux_tube.eigenmodes", "eigenvalue method"),
        (table.magnetic_moment_rule.is_some(), "flux_tube.magnetic_moment_rule", "grid in μ"),
        (table.velocity_packing.is_some(), "flux_tube.velocity_packing", "grid in v∥"),
        (table.parallel_boundary.is_some(), "flux_tube.parallel_boundary", "choice of ends"),
        (split, "flux_tube.decomposition", "decomposition but along ky"),
    ];
    obstacles.into_iter().find_map(|(applies, key, what)| applies.then_some((key, what)))
}

/// Whether the implicit scheme is likely to be the faster.
fn pays(tables: &Tables<'_>, physics: &Physics, plasma: &Composition, line: &dyn FieldLine) -> bool {
    let stiff = plasma.adiabatic.is_none() || mirror_ratio(line) > TIGHT;
    if physics.nonlinear {
        // Its step costs more, and is of no use if it is no longer.
        let unknowns = likely_chain(tables, plasma, line) * field_count(physics) as f64;
        return (stiff || tables.time.step.is_none()) && unknowns <= LONGEST_CHAINS[usize::from(!stiff)];
    }
    // A geodesic acoustic mode is too fast for a step that is made for drift waves.
    let listed = tables.modes.iter().flat_map(|modes| [&modes.ky, &modes.toroidal]).flatten();
    let zonal = listed.flat_map(|list| &list.0).any(|&wavenumber| wavenumber == 0.0);
    stiff && !zonal
}

/// Fills in the key's default.
pub fn choose(
    tables: &mut Tables<'_>,
    physics: &Physics,
    plasma: &Composition,
    line: &dyn FieldLine,
) -> Result<Scheme, Refusal> {
    let obstacle = obstacle(tables, physics, line);
    let trapped = plasma.has_trapped_electrons();
    let explicit =
        (tables.flux_tube.scheme == Some(Scheme::Explicit)).then_some(("flux_tube.scheme", "explicit steps"));
    if let Some((key, what)) = obstacle.or(explicit).filter(|_| trapped) {
        let cause = format!("`trapped` electrons need the implicit scheme, which has no {what}");
        return Err(Refusal::new(key, cause, format!("remove `{key}`, or make the electrons kinetic")));
    }
    let implicit = trapped || obstacle.is_none() && pays(tables, physics, plasma, line);
    let usual = if implicit { Scheme::Implicit } else { Scheme::Explicit };
    match (*tables.flux_tube.scheme.get_or_insert(usual), obstacle) {
        (Scheme::Implicit, Some((key, what))) => Err(Refusal::new(
            key,
            format!("the implicit scheme has no {what}"),
            "set `flux_tube.scheme` to \"explicit\", or remove it",
        )),
        (scheme, _) => Ok(scheme),
    }
}
