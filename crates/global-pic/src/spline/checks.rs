//! Measurements of the spline scheme, for `gyrant verify`.
pub fn manufactured_error() {}
pub fn orbit_errors() {}
