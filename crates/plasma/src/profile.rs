//! A density or a temperature against r: a formula about the reference surface, or a table.

pub use equations::profile::Envelope;
use std::sync::Arc;

#[derive(Clone, Copy, Debug)]
pub struct Formula {
    /// Of the reference surface, where P₀ is `value` and κ is `gradient`.
    pub radius: f64,
    pub value: f64,
    pub gradient: f64,
    pub envelope: Envelope,
}

/// A function of r with a continuous slope, as a cubic in each of some equal cells. Beyond them it follows its tangent.
#[derive(Clone, Debug)]
pub struct Cubics {
    /// Where the first cell begins, and the cells in a unit of r.
    pub start: f64,
    pub cells_per_length: f64,
    /// Each cell's coefficients, lowest first, for a variable that runs from 0 to 1 across it.
    pub coefficients: Arc<[[f64; 4]]>,
}

impl Cubics {
    /// They are finer than the points of a profile file, even in its pedestal.
    const CELLS: u32 = 512;

    /// The edges of the cells that fill a range.
    pub fn radii([inner, outer]: [f64; 2]) -> impl Iterator<Item = f64> {
        (0..=Self::CELLS).map(move |edge| inner + (outer - inner) * f64::from(edge) / f64::from(Self::CELLS))
    }

    /// Hermite's interpolation of the value and the slope at two or more evenly spaced radii that span `range`.
    pub fn through([inner, outer]: [f64; 2], nodes: &[[f64; 2]]) -> Self {
        let width = (outer - inner) / (nodes.len() - 1) as f64;
        let cubic = |ends: &[[f64; 2]]| {
            let (rise, first, last) = (ends[1][0] - ends[0][0], width * ends[0][1], width * ends[1][1]);
            [ends[0][0], first, 3.0 * rise - 2.0 * first - last, first + last - 2.0 * rise]
        };
        Self { start: inner, cells_per_length: width.recip(), coefficients: nodes.windows(2).map(cubic).collect() }
    }

    /// The straight line with this value and slope at `radius`.
    pub fn line(radius: f64, [value, slope]: [f64; 2]) -> Self {
        Self { start: radius, cells_per_length: 1.0, coefficients: [[value, slope, 0.0, 0.0]].into() }
    }

    /// The value and the slope.
    #[inline]
    pub fn at(&self, radius: f64) -> [f64; 2] {
        let (place, cells) = ((radius - self.start) * self.cells_per_length, self.coefficients.len() as i32);
        let inside = place.clamp(0.0, f64::from(cells));
        let cell = (inside as i32).min(cells - 1);
        let ([a, b, c, d], x) = (self.coefficients[cell as usize], inside - f64::from(cell));
        let slope = b + x * (2.0 * c + 3.0 * d * x);
        [a + x * (b + x * (c + x * d)) + slope * (place - inside), slope * self.cells_per_length]
    }
}

#[derive(Clone, Debug)]
pub enum Profile {
    Formula(Formula),
    /// Of ln P, so that P is positive everywhere.
    Table(Cubics),
}

impl Profile {
    /// The same value at every radius.
    pub fn constant(value: f64) -> Self {
        Self::Formula(Formula { radius: 0.0, value, gradient: 0.0, envelope: Envelope::Uniform })
    }

    /// The table of any positive function. `point` gives its value and its −d ln P/dr.
    pub fn tabulate(range: [f64; 2], point: &dyn Fn(f64) -> [f64; 2]) -> Self {
        let nodes: Vec<_> = Cubics::radii(range).map(point).map(|[value, gradient]| [value.ln(), -gradient]).collect();
        Self::Table(Cubics::through(range, &nodes))
    }

    pub fn value(&self, radius: f64) -> f64 {
        match self {
            Self::Table(logarithm) => logarithm.at(radius)[0].exp(),
            Self::Formula(formula) => {
                formula.value * (-formula.gradient * formula.envelope.at(radius - formula.radius)[0]).exp()
            }
        }
    }

    /// The −d ln P/dr that drives fluctuations.
    pub fn gradient(&self, radius: f64) -> f64 {
        match self {
            Self::Table(logarithm) => -logarithm.at(radius)[1],
            Self::Formula(formula) => formula.gradient * formula.envelope.at(radius - formula.radius)[1],
        }
    }

    /// Absent for a table.
    pub fn envelope(&self) -> Option<Envelope> {
        if let Self::Formula(formula) = self { Some(formula.envelope) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Profiles {
    pub density: Profile,
    pub temperature: Profile,
}

impl Profiles {
    /// Each with its name in a case's keys.
    pub fn named(&self) -> [(&'static str, &Profile); 2] {
        [("density", &self.density), ("temperature", &self.temperature)]
    }
}
