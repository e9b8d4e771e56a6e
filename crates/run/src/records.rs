//! Labelled arrays, and their netCDF-4 file.

use indexmap::IndexMap;
use netcdf_reader::{NcFile, NcType};
use netcdf_writer::{NcAttrValue, NcFileBuilder, NcWriteFormat, NcWriteOptions};
use std::io;
use std::path::Path;

/// The format of `results.nc` that this version writes.
pub const FORMAT: i32 = 1;

#[derive(Clone, Debug)]
pub struct Variable {
    /// Names and lengths, slowest first.
    pub axes: Vec<(String, usize)>,
    pub units: String,
    pub long_name: String,
    /// Row-major. NaN marks a missing value.
    pub values: Vec<f64>,
}

impl Variable {
    /// The runs along the last axis.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.axes.last().map_or(1, |(_, len)| (*len).max(1)))
    }
}

/// Text along some axes.
#[derive(Clone, Debug)]
pub struct Labels {
    pub axes: Vec<(String, usize)>,
    pub long_name: String,
    /// Row-major.
    pub values: Vec<String>,
}

/// What a run has to show. A variable named after its only axis is that axis's coordinate.
#[derive(Clone, Debug, Default)]
pub struct Records {
    pub attributes: IndexMap<String, String>,
    pub variables: IndexMap<String, Variable>,
    pub labels: IndexMap<String, Labels>,
}

impl Records {
    /// Adds a variable, unless it is empty: netCDF reads a length of zero as an unlimited axis.
    pub fn add(
        &mut self,
        name: &str,
        axes: &[(&str, usize)],
        units: &str,
        long_name: &str,
        values: impl IntoIterator<Item = f64>,
    ) {
        let values: Vec<f64> = values.into_iter().collect();
        assert_eq!(values.len(), axes.iter().map(|(_, len)| len).product::<usize>(), "the shape of {name}");
        if !values.is_empty() {
            let axes = axes.iter().map(|&(name, len)| (name.into(), len)).collect();
            self.variables
                .insert(name.into(), Variable { axes, units: units.into(), long_name: long_name.into(), values });
        }
    }

    /// Adds a coordinate and returns its axis.
    pub fn coordinate<'a>(
        &mut self,
        name: &'a str,
        units: &str,
        long_name: &str,
        values: Vec<f64>,
    ) -> (&'a str, usize) {
        let axis = (name, values.len());
        self.add(name, &[axis], units, long_name, values);
        axis
    }

    pub fn add_labels(&mut self, name: &str, axis: &str, long_name: &str, values: impl IntoIterator<Item = String>) {
        let values: Vec<String> = values.into_iter().collect();
        self.add_text(name, &[(axis, values.len())], long_name, values);
    }

    pub fn add_text(&mut self, name: &str, axes: &[(&str, usize)], long_name: &str, values: Vec<String>) {
        assert_eq!(values.len(), axes.iter().map(|(_, len)| len).product::<usize>(), "the shape of {name}");
        let axes = axes.iter().map(|&(name, len)| (name.into(), len)).collect();
        // netCDF's strings end at a NUL.
        let values = values.iter().map(|text| text.replace('\0', " ")).collect();
        self.labels.insert(name.into(), Labels { axes, long_name: long_name.into(), values });
    }

    pub fn write(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let options = NcWriteOptions { format: NcWriteFormat::Nc4 };
        out.write_all(&self.builder().and_then(|file| file.to_vec(options)).map_err(io::Error::other)?.1)
    }

    fn builder(&self) -> netcdf_writer::Result<NcFileBuilder> {
        let text = |text: &str| NcAttrValue::Chars(text.into());
        let mut file = NcFileBuilder::new();
        file.add_attribute("format", NcAttrValue::Ints(vec![FORMAT]))?;
        for (name, value) in self.attributes.iter().filter(|(_, value)| !value.is_empty()) {
            file.add_attribute(name, text(value))?;
        }
        let mut axes = IndexMap::new();
        for (name, len) in
            self.variables.values().flat_map(|v| &v.axes).chain(self.labels.values().flat_map(|v| &v.axes))
        {
            if !axes.contains_key(name) {
                axes.insert(name, file.add_dimension(name, *len as u64)?);
            }
        }
        for (name, variable) in &self.variables {
            let id =
                file.add_variable::<f64>(name, &variable.axes.iter().map(|(axis, _)| axes[axis]).collect::<Vec<_>>())?;
            file.add_variable_attribute(id, "units", text(&variable.units))?;
            file.add_variable_attribute(id, "long_name", text(&variable.long_name))?;
            file.write_variable(id, &variable.values)?;
        }
        for (name, Labels { axes: own, long_name, values }) in &self.labels {
            let id = file.add_string_variable(name, &own.iter().map(|(axis, _)| axes[axis]).collect::<Vec<_>>())?;
            file.add_variable_attribute(id, "units", text("1"))?;
            file.add_variable_attribute(id, "long_name", text(long_name))?;
            file.write_string_variable(id, values)?;
        }
        Ok(file)
    }

    /// Reads a `results.nc`.
    pub fn read(path: &Path) -> io::Result<Self> {
        let file = NcFile::from_bytes(&std::fs::read(path)?).map_err(io::Error::other)?;
        let format = file.global_attribute("format").ok().and_then(|attribute| attribute.value.as_f64());
        if format != Some(FORMAT.into()) {
            return Err(io::Error::other("it is not a Gyrant result of a format that this version knows"));
        }
        let mut records = Self::default();
        let attributes = file.global_attributes().map_err(io::Error::other)?.iter();
        let attributes = attributes.filter(|own| !own.name.starts_with('_'));
        records.attributes.extend(attributes.filter_map(|own| Some((own.name.clone(), own.value.as_string()?))));
        for variable in file.variables().map_err(io::Error::other)? {
            let text = |name: &str| variable.attribute(name).and_then(|a| a.value.as_string()).unwrap_or_default();
            if *variable.dtype() == NcType::String {
                let values = file.read_variable_as_strings(variable.name()).map_err(io::Error::other)?;
                let axes = variable.dimensions().iter().map(|axis| (axis.name.clone(), axis.size as usize)).collect();
                records.labels.insert(variable.name().into(), Labels { axes, long_name: text("long_name"), values });
            }
            if *variable.dtype() != NcType::Double {
                continue;
            }
            let values = file.read_variable::<f64>(variable.name()).map_err(io::Error::other)?;
            let axes =
                variable.dimensions().iter().zip(values.shape()).map(|(axis, &len)| (axis.name.clone(), len)).collect();
            let values = values.into_iter().collect();
            records.variables.insert(
                variable.name().into(),
                Variable { axes, units: text("units"), long_name: text("long_name"), values },
            );
        }
        Ok(records)
    }
}
