//! A DESC equilibrium in HDF5. Of a family of them, the last is the solution.

use crate::hdf::Hdf;
use crate::{FormatError, Result, excerpt};

/// The largest l, m or n, and the most terms in a series or a profile. DESC's examples have up to 50, and 2000.
pub const MAX_ORDER: f64 = 100.0;
pub const MAX_TERMS: usize = 100_000;

/// One term, value × Zₗ^|m|(ρ) Fₘ(θ) Fₙ(Nφ), where Fₘ is cos mθ or, for m < 0, sin |m|θ.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub orders: [i32; 3],
    pub value: f64,
}

/// A function of ρ.
#[derive(Clone, Debug)]
pub enum Profile {
    /// Each power with its coefficient.
    Powers(Vec<(i32, f64)>),
    /// The knots and the values of a spline.
    Knots([Vec<f64>; 2]),
}

/// What fixes the poloidal field.
#[derive(Clone, Debug)]
pub enum Twist {
    Transform(Profile),
    /// In A, within a surface.
    Current(Profile),
}

/// In SI units. ρ is the root of the normalised toroidal flux.
#[derive(Clone, Debug)]
pub struct Desc {
    pub field_periods: usize,
    pub toroidal_flux: f64,
    /// R, Z and λ.
    pub series: [Vec<Term>; 3],
    pub pressure: Profile,
    pub twist: Twist,
}

struct Reader {
    file: Hdf,
    group: String,
}

impl Reader {
    fn values(&self, name: &str) -> Result<Vec<f64>> {
        let values = self.file.array(&format!("{}{name}", self.group))?.values;
        let sound = values.len() <= 3 * MAX_TERMS && values.iter().all(|value| value.is_finite());
        let fault = || FormatError::whole(format!("`{name}` is not finite, or is past the limit of {MAX_TERMS} terms"));
        sound.then_some(values).ok_or_else(fault)
    }

    fn terms(&self, values: &str, basis: &str) -> Result<Vec<Term>> {
        let (coefficients, modes) = (self.values(values)?, self.values(&format!("{basis}/_modes"))?);
        if modes.len() != 3 * coefficients.len() || modes.iter().any(|order| order.abs() > MAX_ORDER) {
            return Err(FormatError::whole(format!(
                "`{values}` does not fit its basis, or is past the order {MAX_ORDER}"
            )));
        }
        let term = |(orders, value): (&[f64; 3], f64)| Term { orders: orders.map(|order| order as i32), value };
        Ok(modes.as_chunks().0.iter().zip(coefficients).map(term).collect())
    }

    fn profile(&self, name: &str) -> Result<Option<Profile>> {
        let Some(class) = self.file.text(&format!("{}{name}/__class__", self.group)) else { return Ok(None) };
        let values = format!("{name}/_params");
        if class.ends_with(".PowerSeriesProfile") {
            let terms = self.terms(&values, &format!("{name}/_basis"))?;
            return Ok(Some(Profile::Powers(terms.iter().map(|term| (term.orders[0], term.value)).collect())));
        }
        if !class.ends_with(".SplineProfile") {
            let class = excerpt(class.rsplit('.').next().unwrap_or_default());
            return Err(FormatError::whole(format!("its `{name}` is a {class}; make it a power series or a spline")));
        }
        let (knots, values) = (self.values(&format!("{name}/_knots"))?, self.values(&values)?);
        let sound = knots.len() == values.len() && knots.len() > 3 && knots.is_sorted_by(|a, b| a < b);
        let fault = || FormatError::whole(format!("the knots of `{name}` must rise through at least four points"));
        sound.then_some(Some(Profile::Knots([knots, values]))).ok_or_else(fault)
    }
}

pub fn parse(bytes: &[u8]) -> Result<Desc> {
    let file = Hdf::open(bytes)?;
    let last = (0..10_000).map(|index| format!("_equilibria/{index}")).take_while(|group| file.has_group(group)).last();
    let reader = Reader { file, group: last.map_or(String::new(), |group| group + "/") };
    let series = |letter: char| reader.terms(&format!("_{letter}_lmn"), &format!("_{letter}_basis"));
    let periods = reader.values("_NFP")?[0];
    if !(1.0..=1000.0).contains(&periods) {
        return Err(FormatError::whole(format!("`_NFP` is {periods}; the limit is from 1 to 1000")));
    }
    let twist = match reader.profile("_iota")? {
        Some(transform) => Twist::Transform(transform),
        None => {
            Twist::Current(reader.profile("_current")?.ok_or(FormatError::whole("it has neither ι nor a current"))?)
        }
    };
    let kinetic =
        || FormatError::whole("it has no `_pressure`; give DESC the pressure in place of densities and temperatures");
    Ok(Desc {
        field_periods: periods as usize,
        toroidal_flux: reader.values("_Psi")?[0],
        series: [series('R')?, series('Z')?, series('L')?],
        pressure: reader.profile("_pressure")?.ok_or_else(kinetic)?,
        twist,
    })
}
