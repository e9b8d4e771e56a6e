//! The choice of a tube's scheme, precision and processor.

use crate::implicit::{ImplicitTube, OffloadedTube};
use crate::keys::Scheme;
use crate::model::Model;
use crate::setup::Common;
use crate::step::{Offloaded, Stepper, Tube};
use numerics::simd::Real;
use run::Precision;
use std::io;

/// A tube with g = 0. It is nonlinear if its wavenumbers are a box.
pub fn new_tube(common: &Common, model: Model) -> io::Result<Box<dyn Tube>> {
    fn of<T: Real>(common: &Common, model: Model) -> io::Result<Box<dyn Tube>> {
        Ok(match (common.scheme(), &common.device) {
            (Scheme::Implicit, None) => Box::new(ImplicitTube::<T>::new(model, common.level)?),
            (Scheme::Implicit, Some(device)) => Box::new(OffloadedTube::<T>::new(model, common.level, device)?),
            (Scheme::Explicit, None) => Box::new(Stepper::<T>::new(model, common.level)?),
            (Scheme::Explicit, Some(device)) => Box::new(Offloaded::<T>::new(model, common.level, device)?),
        })
    }
    if common.precision == Precision::F32 { of::<f32>(common, model) } else { of::<f64>(common, model) }
}
