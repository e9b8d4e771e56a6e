//! `gyrant examples` and `gyrant schema`.

use crate::invocation::Invocation;
use catalogue::examples::{EXAMPLES, Example};
use catalogue::schema;
use report::Table;
use report::tables::columns;
use run::Error;
use serde_json::json;

pub fn examples(invocation: &Invocation, name: Option<&str>) -> Result<(), Error> {
    if let Some(name) = name {
        let example =
            Example::named(name).ok_or_else(|| Error::unknown("example", name, EXAMPLES.iter().map(|e| e.name)))?;
        return if invocation.json {
            invocation.print_json(&json!({ "name": name, "case": example.text }))
        } else {
            invocation.print(example.text)
        };
    }
    if invocation.json {
        let list: Vec<_> = EXAMPLES.iter().map(|e| json!({ "name": e.name, "description": e.description() })).collect();
        return invocation.print_json(&json!({ "examples": list }));
    }
    let rows = EXAMPLES.iter().map(|example| vec![example.name.into(), example.description().into()]);
    invocation.print(&columns(&Table::new(&["example", "what it shows"], rows)))
}

pub fn schema(invocation: &Invocation, markdown: bool) -> Result<(), Error> {
    if markdown { invocation.print(&schema::reference()) } else { invocation.print_json(&schema::schema()) }
}
