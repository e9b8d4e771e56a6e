//! From a file to its equilibrium.

use super::{Equilibrium, FluxSurface, stellarator, tokamak};
use crate::files::read;
use case::Refusal;
use formats::{FormatError, Kind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Reads either kind.
pub fn parse(bytes: &[u8]) -> Result<Box<dyn Equilibrium>, FormatError> {
    match Kind::of(bytes) {
        Some(Kind::Vmec) => Ok(Box::new(stellarator::Stellarator::new(formats::vmec::parse(bytes)?)?)),
        Some(kind @ (Kind::Pfile | Kind::Gacode)) => {
            Err(FormatError::whole(format!("this {} holds profiles, not an equilibrium", kind.name())))
        }
        Some(Kind::Lxcat) => Err(FormatError::whole("this LXCat file holds cross sections, not an equilibrium")),
        _ => Ok(Box::new(tokamak::Tokamak::new(formats::geqdsk::parse(&formats::text(bytes))?)?)),
    }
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
        kind: Kind,
        surface: impl FnOnce(&dyn Equilibrium) -> Result<Box<dyn FluxSurface>, Refusal>,
    ) -> Result<Self, Refusal> {
        let (equilibrium, checksum) = read(key, path, folder, |bytes| match Kind::of(bytes) {
            Some(other) if other != kind => {
                Err(FormatError::whole(format!("it looks like a {} file, not a {}", other.name(), kind.name())))
            }
            None if kind == Kind::Vmec => Err(FormatError::whole("it is not netCDF, as a VMEC wout file must be")),
            _ => parse(bytes),
        })?;
        Ok(Self { surface: surface(&*equilibrium)?.into(), equilibrium: equilibrium.into(), checksum })
    }

    /// a, in metres.
    pub fn minor_radius(&self) -> f64 {
        self.equilibrium.device().minor_radius
    }
}
