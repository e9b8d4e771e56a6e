//! The choice of a tube's precision and processor.

use super::offload::Offloaded;
use super::stepper::Stepper;
use super::tube::Tube;
use crate::model::Model;
use crate::setup::Common;
use run::Precision;

/// A tube with g = 0. It is nonlinear if its wavenumbers are a box.
pub fn new_tube(common: &Common, model: Model) -> std::io::Result<Box<dyn Tube>> {
    Ok(match (common.precision, &common.device) {
        (Precision::F32, None) => Box::new(Stepper::<f32>::new(model, common.level)?),
        (Precision::F64, None) => Box::new(Stepper::<f64>::new(model, common.level)?),
        (Precision::F32, Some(device)) => Box::new(Offloaded::<f32>::new(model, common.level, device)?),
        (Precision::F64, Some(device)) => Box::new(Offloaded::<f64>::new(model, common.level, device)?),
    })
}
