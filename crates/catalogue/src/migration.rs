//! The defaults that have changed, so that a stored run resumes with the scheme that it began with.
//!
//! A checkpoint records the edition of the defaults under which its run began. One that has none is of edition 0, the
//! first release's.

use Before::{Computed, Kept, Was};
use serde_json::Value;

/// That of this version. It rises with each release that changes a default.
pub const EDITION: u64 = 1;
/// Its name in a checkpoint's case.
pub const EDITION_KEY: &str = "edition_of_defaults";

/// A default, before it changed.
#[derive(Clone, Copy)]
pub enum Before {
    /// This TOML value. The key may be new, and then names what the solver did without it.
    Was(&'static str),
    /// It depended on the plasma, so only a run's own stored case tells it.
    Computed,
    /// As [`Was`]. It now depends on the cost too, so a run of any edition keeps the value that it began with.
    Kept(&'static str),
}

/// The edition that changed a default, its dotted key, and what it was.
pub type Change = (u64, &'static str, Before);

/// A row acts only on a case whose resolved form has its key, so it needs no word on solvers or kinds of run.
pub const CHANGES: &[Change] = &[
    // First, since other defaults follow from it.
    (1, "flux_tube.scheme", Kept("explicit")),
    // With `arrays`.
    (1, "geometry.major_radius", Computed),
    // A profile file now turns it on.
    (1, "physics.parallel_magnetic_field", Was("false")),
    // A profile file now gives these, and the sign of its shear follows the field's direction.
    (1, "physics.flow_shear", Computed),
    (1, "physics.rotation", Was("0.0")),
    (1, "physics.rotation_gradient", Was("0.0")),
    // It now gives global PIC this.
    (1, "physics.collision_frequency", Was("0.0")),
    (1, "profiles.omit", Was("[]")),
    (1, "flux_tube.parallel_boundary", Was("absorbing")),
    // A global run now follows its profile file at every radius.
    (1, "profiles.shape", Was("formula")),
    // In a nonlinear run.
    (1, "flux_tube.refine", Was("[]")),
    // In a sheared flow.
    (1, "flux_tube.initial_amplitude", Computed),
    // With `refine = []`.
    (1, "geometry.poloidal_turns", Computed),
    (1, "flux_tube.parallel_points", Computed),
    (1, "flux_tube.velocity_points", Computed),
    (1, "flux_tube.magnetic_moment_points", Computed),
    // It now starts on the axis, on a mesh that can.
    (1, "geometry.radial_range", Computed),
    // In a nonlinear torus.
    (1, "semi_lagrangian.heat_source", Was("0.0")),
    (1, "semi_lagrangian.radial_points", Computed),
    (1, "semi_lagrangian.max_velocity", Computed),
    (1, "semi_lagrangian.velocity_points", Computed),
    (1, "global_pic.buffer_rate", Was("0.0")),
    // For a zonal flow of several half waves.
    (1, "global_pic.markers", Computed),
    // With n = 0 alone.
    (1, "global_pic.max_wavenumber", Computed),
    // In turbulence that is driven harder than Cyclone's.
    (1, "global_pic.noise_control", Computed),
    (1, "global_pic.heat_source", Computed),
    (1, "global_pic.sample_interval", Computed),
    (1, "global_pic.refinements", Was("0")),
    // With noise control.
    (1, "global_pic.spare_eddies", Was("false")),
    // In a linear run.
    (1, "semi_lagrangian.refinements", Was("0")),
    (1, "semi_lagrangian.magnetic_moment_points", Computed),
    // In a nonlinear run.
    (1, "semi_lagrangian.hyperdiffusion", Was("0.0")),
    (1, "semi_lagrangian.relaxation", Was("0.0")),
    // In any run.
    (1, "semi_lagrangian.magnetic_moment_rule", Was("gauss")),
    (1, "processes.coulomb", Was("false")),
    (1, "discharge.refine_particles", Was("false")),
    (1, "discharge.neutrality_tolerance", Was("0.0")),
];

pub fn edition(stored: &Value) -> u64 {
    stored[EDITION_KEY].as_u64().unwrap_or(0)
}

pub fn lookup<'a>(case: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(case, |table, part| table.get(part))
}

fn same(a: &Value, b: &Value) -> bool {
    a == b || a.as_f64().is_some_and(|a| Some(a) == b.as_f64())
}

/// The keys whose defaults have changed since the run of `stored` began, each with the value that it took by default.
/// `resolved` is the case as it is now. What was computed for that run is given only if this is its `own` case.
pub fn earlier_defaults(changes: &[Change], stored: &Value, resolved: &Value, own: bool) -> Vec<(&'static str, Value)> {
    let earlier = |&(_, key, before): &Change| match (before, lookup(stored, key)) {
        (Kept(_), Some(had)) => Some((key, had.clone())),
        (Was(text) | Kept(text), had) => {
            let value = serde_json::json!(case::typed::value(text));
            lookup(resolved, key).and(had.is_none_or(|had| same(had, &value)).then_some((key, value)))
        }
        (Computed, had) => had.filter(|_| own).map(|had| (key, had.clone())),
    };
    changes
        .iter()
        .filter(|change| change.0 > edition(stored) || matches!(change.2, Kept(_)))
        .filter_map(earlier)
        .collect()
}
