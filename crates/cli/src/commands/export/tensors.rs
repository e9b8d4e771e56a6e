//! A tree in IMAS's netCDF convention: one variable for each path, with an axis for each array of
//! structures above it. Where lengths differ the variable is padded, and `PATH:shape` gives them.

use indexmap::IndexMap;
use netcdf_writer::{
    NC_FILL_DOUBLE, NC_FILL_INT, NcAttrValue, NcCompoundField, NcFileBuilder, NcType, NcWriteFormat, NcWriteOptions,
    Result,
};
use serde_json::Value;

/// The arrays of structures above a path, and its value at each of their indices.
#[derive(Default)]
struct Node<'a> {
    outer: Vec<String>,
    values: Vec<(Vec<usize>, &'a Value)>,
}

/// Removes what is null, which IMAS leaves unset.
pub fn prune(tree: &mut Value) {
    match tree {
        Value::Object(entries) => {
            entries.retain(|_, value| !value.is_null());
            entries.values_mut().for_each(prune);
        }
        Value::Array(items) => items.iter_mut().for_each(prune),
        _ => {}
    }
}

/// A complex number is an object of `r` and `i`.
fn is_structure(value: &Value) -> bool {
    value.as_object().is_some_and(|entries| !entries.contains_key("i"))
}

fn collect<'a>(
    nodes: &mut IndexMap<String, Node<'a>>,
    path: &str,
    outer: &[String],
    indices: &[usize],
    structure: &'a Value,
) {
    for (key, value) in structure.as_object().into_iter().flatten() {
        let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
        let node = nodes.entry(path.clone()).or_insert_with(|| Node { outer: outer.into(), values: Vec::new() });
        node.values.push((indices.into(), value));
        if is_structure(value) {
            collect(nodes, &path, outer, indices, value);
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate().filter(|(_, item)| is_structure(item)) {
            collect(nodes, &path, &[outer, &[format!("{path}:i")]].concat(), &[indices, &[index]].concat(), item);
        }
    }
}

fn shape(value: &Value) -> Vec<usize> {
    std::iter::successors(value.as_array(), |items| items.first()?.as_array()).map(Vec::len).collect()
}

/// The names of an array's own axes, which the data dictionary gives as its coordinates.
fn own_axes(path: &str, rank: usize) -> Vec<String> {
    let mode = |name: &str| format!("linear.wavevector.eigenmode.{name}:i");
    match path.rsplit('.').next().unwrap_or_default() {
        _ if rank == 0 => Vec::new(),
        _ if ["linear_weights", "fluxes_1d", "collisions."].iter().any(|part| path.contains(part)) => {
            vec!["species:i".into(); rank]
        }
        name if name.ends_with("perturbed_norm") => vec![mode("angle_pol"), mode("time_norm")],
        "dc_dr_minor_norm" => vec!["flux_surface.shape_coefficients_c".into()],
        "ds_dr_minor_norm" => vec!["flux_surface.shape_coefficients_s".into()],
        _ if path == "species" || path.starts_with("linear.") => vec![format!("{path}:i")],
        _ => vec![path.into()],
    }
}

/// Puts each number of `value` at its place in an array of these lengths.
fn place<'a>(slots: &mut [Option<&'a Value>], lengths: &[usize], value: &'a Value) {
    match (value.as_array(), lengths) {
        (Some(items), [length, inner @ ..]) => {
            let size = slots.len() / length;
            slots.chunks_mut(size).zip(items).for_each(|(slots, item)| place(slots, inner, item));
        }
        _ => slots[0] = Some(value),
    }
}

pub fn netcdf(name: &str, version: &str, tree: &Value) -> Result<Vec<u8>> {
    let (mut nodes, mut lengths, mut file) = (IndexMap::new(), IndexMap::<String, usize>::new(), NcFileBuilder::new());
    collect(&mut nodes, "", &[], &[], tree);
    let branch = |value: &Value| is_structure(value) || is_structure(&value[0]);
    let axes_of = |path: &str, node: &Node| own_axes(path, shape(node.values[0].1).len());
    for (path, node) in &nodes {
        for (axis, length) in
            node.values.iter().flat_map(|(_, value)| axes_of(path, node).into_iter().zip(shape(value)))
        {
            lengths.entry(axis).and_modify(|longest| *longest = length.max(*longest)).or_insert(length);
        }
    }
    lengths.extend([("1D".into(), 1), ("2D".into(), 2)]);
    let (inside, text) = (|path: &str| format!("{name}/0/{path}"), |text: &str| NcAttrValue::Chars(text.into()));
    file.add_attribute("Conventions", text("IMAS"))?;
    file.add_attribute("data_dictionary_version", text(version))?;
    let ids = lengths.iter().map(|(axis, &length)| Ok((axis, file.add_dimension_path(inside(axis), length as u64)?)));
    let ids = ids.collect::<Result<IndexMap<_, _>>>()?;
    for (path, node) in &nodes {
        if branch(node.values[0].1) {
            let id = file.add_char_variable_path(inside(path), &[])?;
            file.write_char_variable(id, &[0])?;
            continue;
        }
        let own = axes_of(path, node);
        let sizes = |axes: &[String]| axes.iter().map(|axis| lengths[axis]).collect::<Vec<_>>();
        let (outer, inner) = (sizes(&node.outer), sizes(&own));
        let (count, size) = (outer.iter().product::<usize>(), inner.iter().product::<usize>());
        let (mut slots, mut shapes) = (vec![None; count * size], vec![0; count * own.len()]);
        for (indices, value) in &node.values {
            let at = indices.iter().zip(&outer).fold(0, |at, (index, length)| at * length + index);
            place(&mut slots[at * size..][..size], &inner, value);
            shapes[at * own.len()..].iter_mut().zip(shape(value)).for_each(|(slot, length)| *slot = length as i32);
        }
        let dimensions = |last: &[String]| node.outer.iter().chain(last).map(|axis| ids[axis]).collect::<Vec<_>>();
        let real = |value: Option<&Value>| value.and_then(Value::as_f64).unwrap_or(NC_FILL_DOUBLE);
        let id = match slots.iter().flatten().next().copied().unwrap_or(&Value::Null) {
            Value::String(own) => {
                let id = file.add_string_variable_path(inside(path), &[])?;
                file.write_string_variable(id, &[own.replace('\0', " ")]).map(|()| id)?
            }
            Value::Object(_) => {
                let fields = [("r", 0), ("i", 8)].map(|(name, offset)| NcCompoundField {
                    name: name.into(),
                    offset,
                    dtype: NcType::Double,
                });
                let id = file.add_user_defined_variable_path(
                    inside(path),
                    &dimensions(&own),
                    NcType::Compound { size: 16, fields: fields.into() },
                )?;
                let parts = slots.iter().flat_map(|slot| ["r", "i"].map(|part| real(slot.map(|value| &value[part]))));
                file.write_user_defined_variable_bytes(id, &parts.flat_map(f64::to_le_bytes).collect::<Vec<_>>())
                    .map(|()| id)?
            }
            first if first.is_i64() => {
                let id = file.add_variable_path::<i32>(inside(path), &dimensions(&own))?;
                let values =
                    slots.iter().map(|slot| slot.and_then(Value::as_i64).map_or(NC_FILL_INT, |value| value as i32));
                file.set_variable_fill_value(id, NC_FILL_INT)?;
                file.write_variable(id, &values.collect::<Vec<_>>()).map(|()| id)?
            }
            _ => {
                let id = file.add_variable_path::<f64>(inside(path), &dimensions(&own))?;
                file.set_variable_fill_value(id, NC_FILL_DOUBLE)?;
                file.write_variable(id, &slots.iter().copied().map(real).collect::<Vec<_>>()).map(|()| id)?
            }
        };
        let units = match path.strip_prefix("normalizing_quantities.") {
            Some("t_e") => "eV",
            Some("n_e") => "m^-3",
            Some("r") => "m",
            Some("b_field_phi") => "T",
            _ => "1",
        };
        file.add_variable_attribute(id, "units", text(units))?;
        if slots.contains(&None) {
            let how = if own.is_empty() {
                "missing data is filled with _FillValue".into()
            } else {
                format!("data shapes are stored in {path}:shape")
            };
            file.add_variable_attribute(id, "sparse", text(&format!("Sparse data, {how}")))?;
        }
        if slots.contains(&None) && !own.is_empty() {
            let id = file.add_variable_path::<i32>(
                inside(&format!("{path}:shape")),
                &dimensions(&[format!("{}D", own.len())]),
            )?;
            file.write_variable(id, &shapes)?;
        }
    }
    Ok(file.to_vec(NcWriteOptions { format: NcWriteFormat::Nc4 })?.1)
}
