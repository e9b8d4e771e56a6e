//! A profile from its logarithmic gradient z = −d ln P/dr at a few radii (Candy et al., Phys. Plasmas 16, 060704 (2009)).
//!
//! z is linear between those radii, falls to zero on the axis, and keeps its last value as far as the boundary.

/// Rising radii, and the boundary at which the profile is held.
#[derive(Clone, Debug)]
pub struct Nodes {
    pub radii: Vec<f64>,
    pub boundary: f64,
}

impl Nodes {
    /// z at a radius within the boundary, and ln P there over its value on the boundary.
    pub fn at(&self, gradients: &[f64], radius: f64) -> [f64; 2] {
        let (mut outer, mut rise) = ((self.boundary, gradients[gradients.len() - 1]), 0.0);
        for inner in self.radii.iter().copied().zip(gradients.iter().copied()).rev().chain([(0.0, 0.0)]) {
            if radius >= inner.0 && outer.0 > inner.0 {
                let own = inner.1 + (outer.1 - inner.1) * (radius - inner.0) / (outer.0 - inner.0);
                return [own, rise + 0.5 * (own + outer.1) * (outer.0 - radius)];
            }
            (rise, outer) = (rise + 0.5 * (inner.1 + outer.1) * (outer.0 - inner.0), inner);
        }
        [0.0, rise]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gaussian_is_exact() {
        let nodes = Nodes { radii: vec![0.2, 0.45, 0.8], boundary: 0.8 };
        for radius in [0.0, 0.1, 0.2, 0.6, 0.8] {
            let [gradient, rise] = nodes.at(&[1.2, 2.7, 4.8], radius);
            assert!((gradient - 6.0 * radius).abs() < 1e-14 && (rise - 3.0 * (0.64 - radius * radius)).abs() < 1e-14);
        }
    }
}
