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
    pub rotating: Rotating,
}

/// Where a point of a tokamak lies about the axis of symmetry.
#[derive(Clone, Copy, Debug)]
pub struct Torus {
    /// R, and its derivatives in θ and in r.
    pub major: f64,
    pub slope: f64,
    pub shift: f64,
    /// ∇R along the surface's normal, and along the surface towards rising θ.
    pub normal: f64,
    pub tangent: f64,
    /// B_φ/B.
    pub toroidal: f64,
}

/// What a toroidal rotation Ω adds at one point, with the Φ and the K of `rotation.rs`. It is all zero where there is no axis
/// of symmetry. The drifts are along ∇x and ∇y, and a velocity v is towards rising θ, in v_ref.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rotating {
    /// Φ and K, each with its derivative in θ.
    pub potential: [f64; 2],
    pub kinetic_energy: [f64; 2],
    /// b × ∇Φ/B.
    pub electric_drift: [f64; 2],
    /// −Ω²R b × ∇R/B. A species' is m/Z times it.
    pub centrifugal_drift: [f64; 2],
    /// 2 b × (Ω × b)/B. A particle's is mv/Z times it.
    pub coriolis_drift: [f64; 2],
    /// −(dΩ/dr) R B_φ/B. It adds mv/T times this to −∂ ln F/∂r.
    pub parallel_drive: f64,
    /// −∂K/∂r at a fixed R. It adds m/T times this.
    pub centrifugal_drive: f64,
    /// The angular momentum along the current is m times: v times the first, the second, and the velocity along y times the
    /// third, whose size is dψ/dr.
    pub levers: [f64; 3],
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
            rotating: Rotating::default(),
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

    /// b × ∇f/B along ∇x and ∇y, from ∇f along the surface's normal and along the binormal.
    pub fn across(&self, [normal, binormal]: [f64; 2]) -> [f64; 2] {
        let [xx, xy, yy] = self.perpendicular;
        let field = (xx * yy - xy * xy).sqrt();
        [xx * binormal, xy * binormal - field * normal].map(|part| part / (field * xx.sqrt()))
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
