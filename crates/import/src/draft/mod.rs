//! The case that is being written, in Gyrant's units.

mod geometry;
mod rotation;
mod species;
mod wavenumbers;

pub use species::{DOUGHERTY, MAX_SPECIES, Particle, pressure_drop};
pub use wavenumbers::{Grid, MAX_MODES, dealiased, spaced};

use plasma::FieldLine;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::{Table, Value};

enum FromFile {
    /// With no line if the equilibrium cannot be read.
    Vmec(Option<Arc<dyn FieldLine>>),
    Arrays {
        unit_field: f64,
        shear: f64,
    },
}

pub struct Draft {
    pub case: Table,
    pub notes: Vec<String>,
    folder: PathBuf,
    from_file: Option<FromFile>,
}

/// Without the last digits, which conversion fills with rounding.
fn tidy(value: f64) -> Value {
    format!("{value:.11e}").parse::<f64>().map_or(value, |value| value + 0.0).into()
}

impl Draft {
    pub fn new(code: &str, folder: &Path) -> Self {
        let mut draft = Self { case: Table::new(), notes: Vec::new(), folder: folder.into(), from_file: None };
        draft.put("title", format!("Imported from {code}"));
        draft.put("solver", "flux-tube");
        draft
    }

    /// Of a file that the input names.
    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.join(file)
    }

    pub fn put(&mut self, key: &str, value: impl Into<Value>) {
        let (mut parts, mut table) = (key.split('.'), &mut self.case);
        let last = parts.next_back().unwrap_or_default();
        for part in parts {
            table = table.entry(part).or_insert(Table::new().into()).as_table_mut().expect("no key is also a table");
        }
        table.insert(last.into(), value.into());
    }

    fn get(&self, key: &str) -> Option<&Value> {
        let (table, key) = key.split_once('.')?;
        self.case.get(table)?.get(key)
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.as_float()
    }

    pub fn set(&mut self, key: &str, value: f64) {
        self.put(key, tidy(value));
    }

    pub fn set_list(&mut self, key: &str, values: impl IntoIterator<Item = f64>) {
        self.put(key, values.into_iter().map(tidy).collect::<Vec<_>>());
    }

    /// For a key whose default is zero.
    pub fn set_nonzero(&mut self, key: &str, value: f64) {
        if value != 0.0 {
            self.set(key, value);
        }
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.notes.push(text.into());
    }

    /// β, which brings A∥, and whether there is a δB∥.
    pub fn fields(&mut self, beta: f64, compression: bool) {
        if beta != 0.0 {
            self.set("physics.beta", beta);
            self.put("physics.parallel_magnetic_field", compression);
        }
    }
}
