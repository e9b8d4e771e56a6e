//! The geometry at one point of a field line.

/// The geometry at one point of a field line, in Clebsch coordinates with B = B_ref ∇y × ∇x.
/// x is the surface's radius r, and +y is the ion diamagnetic direction.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    /// |B|/B_ref.
    pub field_strength: f64,
    /// b·∇θ, in 1/L_ref.
    pub parallel_gradient: f64,
    /// |∇x|², ∇x·∇y and |∇y|².
    pub perpendicular: [f64; 3],
    /// (b × ∇B)/B² dotted with ∇x and ∇y. The ∇B drift frequency is (T/Z) μB times this, dotted with k.
    pub gradient_drift: [f64; 2],
    /// (b × κ)/B dotted with ∇x and ∇y. The curvature drift frequency is (T/Z) v∥² times this, dotted with k.
    pub curvature_drift: [f64; 2],
}

impl Metric {
    /// Of its values, as cases and results name them.
    pub const NAMES: [&str; 9] = [
        "field_strength",
        "parallel_gradient",
        "metric_xx",
        "metric_xy",
        "metric_yy",
        "gradient_drift_x",
        "gradient_drift_y",
        "curvature_drift_x",
        "curvature_drift_y",
    ];

    pub fn of([field_strength, parallel_gradient, xx, xy, yy, a, b, c, d]: [f64; 9]) -> Self {
        Self {
            field_strength,
            parallel_gradient,
            perpendicular: [xx, xy, yy],
            gradient_drift: [a, b],
            curvature_drift: [c, d],
        }
    }

    pub fn values(&self) -> [f64; 9] {
        let ([xx, xy, yy], [a, b], [c, d]) = (self.perpendicular, self.gradient_drift, self.curvature_drift);
        [self.field_strength, self.parallel_gradient, xx, xy, yy, a, b, c, d]
    }

    /// k⊥², in 1/ρ_ref².
    pub fn wavenumber_squared(&self, kx: f64, ky: f64) -> f64 {
        let [xx, xy, yy] = self.perpendicular;
        (kx * kx * xx + 2.0 * kx * ky * xy + ky * ky * yy).max(0.0)
    }

    /// Volume per unit θ, up to a constant.
    pub fn jacobian(&self) -> f64 {
        1.0 / (self.field_strength * self.parallel_gradient)
    }
}

/// A point of a field line in Cartesian coordinates, with two unit vectors across the field.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub position: [f64; 3],
    /// Along ∇x.
    pub normal: [f64; 3],
    /// Within the surface, towards +y.
    pub binormal: [f64; 3],
}

impl Frame {
    /// From R, φ and Z, and vectors along those.
    pub(crate) fn cylindrical([major, phi, height]: [f64; 3], normal: [f64; 3], binormal: [f64; 3]) -> Self {
        let (sin, cos) = phi.sin_cos();
        let turn = |[out, around, up]: [f64; 3]| [out * cos - around * sin, out * sin + around * cos, up];
        Self { position: turn([major, 0.0, height]), normal: turn(normal), binormal: turn(binormal) }
    }

    /// On an axisymmetric surface that runs along the unit vector `tangent` in R and Z, where the field
    /// has these poloidal and toroidal parts.
    pub(crate) fn toroidal(position: [f64; 3], tangent: [f64; 2], field: [f64; 2]) -> Self {
        let [poloidal, toroidal] = field.map(|part| part / field[0].hypot(field[1]));
        Self::cylindrical(
            position,
            [tangent[1], 0.0, -tangent[0]],
            [toroidal * tangent[0], -poloidal, toroidal * tangent[1]],
        )
    }

    /// The point at small x and y from the line, where `metric` holds.
    pub fn displaced(&self, metric: &Metric, [x, y]: [f64; 2]) -> [f64; 3] {
        let [xx, xy, yy] = metric.perpendicular;
        let (out, across) = (x / xx.sqrt(), (y - x * xy / xx) / (yy - xy * xy / xx).sqrt());
        [0, 1, 2].map(|n| self.position[n] + out * self.normal[n] + across * self.binormal[n])
    }
}
