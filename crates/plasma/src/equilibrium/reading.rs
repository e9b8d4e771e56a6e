//! From a file to its equilibrium.

use super::nested::Nested;
use super::stellarator::Stellarator;
use super::tokamak::Tokamak;
use super::{Equilibrium, FluxSurface, zernike};
use crate::files::read;
use case::Refusal;
use formats::{FormatError, Kind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Reads any kind that has one time.
pub fn parse(bytes: &[u8]) -> Result<Box<dyn Equilibrium>, FormatError> {
    parse_at(bytes, None)
}

/// Reads any kind. Of several times, it takes the nearest to this one, in seconds.
pub fn parse_at(bytes: &[u8], time: Option<f64>) -> Result<Box<dyn Equilibrium>, FormatError> {
    Ok(match Kind::of(bytes).unwrap_or(Kind::Geqdsk) {
        kind @ Kind::Geqdsk => Box::new(Tokamak::new(formats::geqdsk::parse(&formats::text(bytes))?, kind)?),
        kind @ Kind::Imas => Box::new(Tokamak::new(formats::imas::equilibrium(bytes, time)?, kind)?),
        Kind::Gacode => Box::new(Nested::new(formats::gacode::surfaces(&formats::text(bytes))?)?),
        kind @ Kind::Vmec => Box::new(Stellarator::new(formats::vmec::parse(bytes)?, kind)?),
        kind @ Kind::Desc => Box::new(Stellarator::new(zernike::wout(&formats::desc::parse(bytes)?), kind)?),
        kind @ (Kind::Pfile | Kind::Table) => {
            return Err(FormatError::whole(format!("this {} holds profiles, not an equilibrium", kind.name())));
        }
        Kind::Lxcat => return Err(FormatError::whole("this LXCat file holds cross sections, not an equilibrium")),
    })
}

/// The equilibrium that a case names, and the reference surface in it.
#[derive(Clone)]
pub struct EquilibriumFile {
    pub equilibrium: Arc<dyn Equilibrium>,
    pub surface: Arc<dyn FluxSurface>,
    /// Of the file, to tell whether it has changed.
    pub checksum: u32,
}

impl EquilibriumFile {
    /// Reads the file that `key` names, which must be of this kind, and picks its reference surface.
    pub(crate) fn open(
        key: &str,
        path: &mut Option<PathBuf>,
        folder: &Path,
        (kind, time): (Kind, Option<f64>),
        surface: impl FnOnce(&dyn Equilibrium) -> Result<Box<dyn FluxSurface>, Refusal>,
    ) -> Result<Self, Refusal> {
        let (equilibrium, checksum) = read(key, path, folder, |bytes| match Kind::of(bytes) {
            Some(other) if other != kind => {
                Err(FormatError::whole(format!("it looks like a {} file, not a {}", other.name(), kind.name())))
            }
            None if kind == Kind::Vmec => Err(FormatError::whole("it is not netCDF, as a VMEC wout file must be")),
            None if kind != Kind::Geqdsk => Err(FormatError::whole(format!("it is not a whole {} file", kind.name()))),
            _ => parse_at(bytes, time),
        })?;
        Ok(Self { surface: surface(&*equilibrium)?.into(), equilibrium: equilibrium.into(), checksum })
    }

    /// a, in metres.
    pub fn minor_radius(&self) -> f64 {
        self.equilibrium.device().minor_radius
    }
}
