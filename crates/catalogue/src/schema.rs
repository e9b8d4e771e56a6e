//! The case file as a JSON Schema, and the key reference that is made from it.

use crate::tables::{Discharge, Gyrokinetic};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// TOML has no null, and a key's description gives its default.
fn tidy(schema: &mut Value) {
    match schema {
        Value::Array(items) => {
            items.retain(|item| !item.is_null() && item != "null" && item.get("type").is_none_or(|own| own != "null"));
            items.iter_mut().for_each(tidy);
        }
        Value::Object(keys) => {
            // A table may have a key named `format` or `title`, whose value is a schema.
            keys.retain(|key, value| key != "default" && (value.is_object() || !["format", "title"].contains(&&**key)));
            keys.values_mut().for_each(tidy);
            if let Some(Value::String(text)) = keys.get_mut("description") {
                *text = text.replace('\n', " ");
            }
        }
        _ => {}
    }
}

fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|own| (own.inline_subschemas, own.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    tidy(&mut schema);
    schema
}

pub fn schema() -> Value {
    let mut discharge = of::<Discharge>();
    let definitions = discharge.as_object_mut().and_then(|keys| keys.shift_remove("definitions"));
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Gyrant case",
        "required": ["solver"],
        "if": { "properties": { "solver": { "const": discharge::NAME } } },
        "then": discharge,
        "else": of::<Gyrokinetic>(),
        "definitions": definitions,
    })
}

/// What a key may be, in words.
fn values(schema: &Value) -> Vec<String> {
    let list = |key: &str| schema[key].as_array().cloned().unwrap_or_default();
    let words = list("enum").into_iter().chain(schema.get("const").cloned());
    let words = words.filter_map(|word| Some(format!("`{}`", word.as_str()?)));
    let named: Vec<String> = words.chain(["oneOf", "anyOf"].map(list).iter().flatten().flat_map(values)).collect();
    let kinds = list("type").into_iter().chain([schema["type"].clone()]).filter_map(|kind| {
        Some(match kind.as_str()? {
            "array" if schema["items"]["enum"].is_array() => format!("list of {}", values(&schema["items"]).join(", ")),
            "array" => "list".into(),
            "boolean" => "switch".into(),
            "integer" => "whole number".into(),
            "object" => "table".into(),
            "string" => "text".into(),
            other => other.into(),
        })
    });
    if named.is_empty() { kinds.collect() } else { named }
}

/// A table's section, and then its own tables'. Those that `known` has already given are left out.
fn sections(heading: &str, path: &str, table: &Value, known: &Value) -> String {
    let (mut rows, mut inner) = (String::new(), String::new());
    for (key, own) in table["properties"].as_object().into_iter().flatten() {
        let name = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
        let tables = [(format!("[{name}]"), own), (format!("[{name}.NAME]"), &own["additionalProperties"])];
        let mut tables = tables.into_iter().chain([(format!("[[{name}]]"), &own["items"])]);
        match tables.find(|(_, table)| table["properties"].is_object()) {
            Some(_) if known["properties"][key] == *own => {}
            Some((heading, table)) => inner += &sections(&format!("### `{heading}`"), &name, table, &Value::Null),
            None => {
                let text = own["description"].as_str().unwrap_or_default().replace('|', "\\|");
                let (meaning, default) = text.split_once(" Default: ").unwrap_or((&text, ""));
                let [meaning, default] = [meaning, default].map(|text| text.trim_end_matches('.'));
                rows += &format!("| `{key}` | {} | {default} | {meaning} |\n", values(own).join(", "));
            }
        }
    }
    let about = table["description"].as_str().unwrap_or_default();
    format!("\n{heading}\n\n{about}\n\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n{rows}{inner}")
}

/// In Markdown.
pub fn reference() -> String {
    let Value::Object(schema) = schema() else { return String::new() };
    format!(
        "# Keys\n\nThis is the output of `gyrant schema --markdown`. [The case file](case-file.md) gives the units. \
         `[time]`, `[output]` and `[parallel]`\nserve discharges too.\n{}{}",
        sections("## Gyrokinetic cases", "", &schema["else"], &Value::Null),
        sections("## Discharges", "", &schema["then"], &schema["else"])
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_holds_the_reference_and_every_key_has_a_meaning() {
        let stored = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/keys.md")).unwrap();
        assert!(stored.lines().eq(reference().lines()), "run `gyrant schema --markdown > docs/keys.md`");
        assert_eq!(stored.lines().find(|line| line.ends_with("|  |")), None);
    }
}
