//! The case's rotation.

use super::Draft;

impl Draft {
    /// Ω along the current, and −dΩ/dr.
    pub fn rotation(&mut self, [frequency, gradient]: [f64; 2], centrifugal: bool) {
        self.set_nonzero("physics.rotation", frequency);
        self.set_nonzero("physics.rotation_gradient", gradient);
        if frequency != 0.0 {
            self.put("physics.centrifugal", centrifugal);
        }
    }

    pub fn rotates(&self) -> bool {
        self.get("physics.rotation").or(self.get("physics.rotation_gradient")).is_some()
    }

    /// That of the toroidal field. It is written only where it changes more than the sign of a flux of momentum.
    pub fn field_direction(&mut self, clockwise: bool) {
        if !clockwise && self.rotates() {
            self.put("geometry.field_direction", "anticlockwise");
        }
    }

    /// Other codes give the E×B shear a key of its own, so their rotation implies none.
    pub fn settle_flow_shear(&mut self) {
        if self.is_nonlinear() && self.rotates() && self.get("physics.flow_shear").is_none() {
            self.set("physics.flow_shear", 0.0);
        }
    }
}
