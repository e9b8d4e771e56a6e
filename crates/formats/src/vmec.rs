//! VMEC's wout file, in any kind of netCDF.

use crate::FormatError;
use netcdf_reader::NcFile;

pub const MAX_SURFACES: usize = 10_000;
/// Of one array.
pub const MAX_VALUES: u64 = 20_000_000;

/// Σ cosine × cos(mθ − nφ) + sine × sin(mθ − nφ), with the coefficients as `[surface][harmonic]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// m and n, which includes the number of field periods.
    pub harmonics: Vec<[f64; 2]>,
    /// Either is empty if symmetry makes it zero.
    pub cosine: Vec<f64>,
    pub sine: Vec<f64>,
}

/// In SI units. The full mesh has `surfaces` even steps of toroidal flux from the axis to the boundary;
/// the half mesh lies between them, and its row of padding is removed.
#[derive(Clone, Debug, PartialEq)]
pub struct Wout {
    pub surfaces: usize,
    pub field_periods: usize,
    pub asymmetric: bool,
    pub minor_radius: f64,
    pub major_radius: f64,
    pub beta: Option<f64>,
    /// At the boundary.
    pub toroidal_flux: f64,
    /// On the full mesh.
    pub major: Series,
    pub height: Series,
    /// On the half mesh, as are the rest.
    pub lambda: Series,
    pub field: Series,
    pub transform: Vec<f64>,
    pub pressure: Vec<f64>,
    /// dV/ds over 4π².
    pub volume_slope: Vec<f64>,
    /// The covariant B_θ and B_φ, averaged over each surface, if the file has them.
    pub currents: Option<[Vec<f64>; 2]>,
    pub convergence: Convergence,
}

/// How VMEC's iteration ended. Old files, and those of other codes, do not say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Convergence {
    /// The largest of the squared force residuals `fsqr`, `fsqz` and `fsql`, and its name. It may be infinite.
    pub residual: Option<(f64, &'static str)>,
    /// `ftolv`, which they were to reach.
    pub tolerance: Option<f64>,
    /// `ier_flag`.
    pub error_flag: Option<i32>,
}

struct Reader(NcFile);

impl Reader {
    fn has(&self, name: &str) -> bool {
        self.0.variable(name).is_ok()
    }

    /// `expected` is its number of values, if that is known.
    fn array(&self, name: &str, expected: Option<usize>) -> Result<Vec<f64>, FormatError> {
        let fault = |cause: String| FormatError::whole(format!("`{name}` {cause}"));
        let variable =
            self.0.variable(name).map_err(|_| fault("is missing: this is not a whole VMEC wout file".into()))?;
        let size = variable.dimensions().iter().fold(1, |size: u64, axis| size.saturating_mul(axis.size));
        if size > MAX_VALUES || size == 0 {
            return Err(fault(format!("has {size} values; the limit is from 1 to {MAX_VALUES}")));
        }
        if let Some(expected) = expected.filter(|&expected| expected as u64 != size) {
            return Err(fault(format!("has {size} values, where the file's other sizes call for {expected}")));
        }
        let unreadable = |error| fault(format!("cannot be read, and the file may have been cut short: {error}"));
        let values: Vec<f64> = self.0.read_variable_as_f64(name).map_err(unreadable)?.into_iter().collect();
        // netCDF fills what was never written with about 1e37.
        if values.len() as u64 != size || !values.iter().all(|value| value.abs() < 1e30) {
            return Err(fault("has values that are missing or not finite; VMEC may not have converged".into()));
        }
        Ok(values)
    }

    fn scalar(&self, name: &str) -> Result<f64, FormatError> {
        Ok(self.array(name, Some(1))?[0])
    }

    fn flag(&self, name: &str) -> Result<bool, FormatError> {
        let name = format!("{name}__logical__");
        Ok(self.has(&name) && self.scalar(&name)? != 0.0)
    }

    fn convergence(&self) -> Convergence {
        let residual = |name: &'static str| {
            let value = *self
                .0
                .variable(name)
                .ok()
                .filter(|own| own.dimensions().is_empty())
                .and_then(|_| self.0.read_variable_as_f64(name).ok())?
                .first()?;
            // netCDF's fill value says that it was never written; NaN, that the iteration blew up.
            (!(9.9e36..1e37).contains(&value)).then_some((if value.is_nan() { f64::INFINITY } else { value }, name))
        };
        Convergence {
            residual: ["fsqr", "fsqz", "fsql"].into_iter().filter_map(residual).max_by(|a, b| a.0.total_cmp(&b.0)),
            tolerance: self.scalar("ftolv").ok().filter(|&tolerance| tolerance > 0.0),
            // The fill value of an integer is negative.
            error_flag: self.scalar("ier_flag").ok().filter(|&flag| flag > -1e9).map(|flag| flag as i32),
        }
    }

    fn count(&self, name: &str, least: usize, most: usize) -> Result<usize, FormatError> {
        let value = self.scalar(name)?;
        if !(least as f64..=most as f64).contains(&value) {
            return Err(FormatError::whole(format!("`{name}` is {value}; the limit is from {least} to {most}")));
        }
        Ok(value as usize)
    }
}

pub fn parse(bytes: &[u8]) -> Result<Wout, FormatError> {
    let file = Reader(NcFile::from_bytes(bytes).map_err(|error| {
        FormatError::whole(format!("it is not netCDF, as a VMEC wout file must be, or has been cut short: {error}"))
    })?);
    if file.flag("lrfp")? {
        return Err(FormatError::whole("its surfaces are spaced in poloidal flux (lrfp), which is not supported"));
    }
    let (surfaces, asymmetric) = (file.count("ns", 5, MAX_SURFACES)?, file.flag("lasym")?);
    let series = |letter: char, odd: bool, half: bool, suffix: &str| {
        let poloidal = file.array(&format!("xm{suffix}"), None)?;
        let toroidal = file.array(&format!("xn{suffix}"), Some(poloidal.len()))?;
        let part = |kind: char, needed: bool| {
            if !needed && !asymmetric {
                return Ok(Vec::new());
            }
            let mut values = file.array(&format!("{letter}mn{kind}"), Some(surfaces * poloidal.len()))?;
            Ok::<_, FormatError>(values.split_off(usize::from(half) * poloidal.len()))
        };
        let (cosine, sine) = (part('c', !odd)?, part('s', odd)?);
        Ok::<_, FormatError>(Series {
            harmonics: poloidal.iter().zip(toroidal).map(|(&m, n)| [m, n]).collect(),
            cosine,
            sine,
        })
    };
    let profile = |name: &str| file.array(name, Some(surfaces)).map(|mut values| values.split_off(1));
    Ok(Wout {
        surfaces,
        asymmetric,
        field_periods: file.count("nfp", 1, 1000)?,
        minor_radius: file.scalar("Aminor_p")?,
        major_radius: file.scalar("Rmajor_p")?,
        beta: file.scalar("betatotal").ok(),
        toroidal_flux: profile("phi")?[surfaces - 2],
        major: series('r', false, false, "")?,
        height: series('z', true, false, "")?,
        lambda: series('l', true, true, "")?,
        field: series('b', false, true, if file.has("xm_nyq") { "_nyq" } else { "" })?,
        transform: profile("iotas")?,
        pressure: profile("pres")?,
        volume_slope: profile("vp")?,
        currents: profile("buco").ok().zip(profile("bvco").ok()).map(Into::into),
        convergence: file.convergence(),
    })
}
