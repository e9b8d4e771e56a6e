//! GX's TOML as entries, whose groups are its tables.

use formats::namelist::{Entry, MAX_VALUES};
use formats::{FormatError, Result};
use toml::de::{DeTable, DeValue};

pub fn entries(text: &str) -> Result<Vec<Entry>> {
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |offset: usize| 1 + breaks.partition_point(|&at| at < offset);
    let malformed = |error: toml::de::Error| FormatError {
        line: error.span().map(|span| line(span.start)),
        cause: error.message().into(),
    };
    let shown = |value: &DeValue| match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => number.to_string(),
        DeValue::Float(number) => number.to_string(),
        DeValue::Boolean(flag) => flag.to_string(),
        _ => "…".into(),
    };
    let (root, mut entries) = (DeTable::parse(text).map_err(malformed)?.into_inner(), Vec::new());
    let groups =
        root.iter().filter_map(|(name, value)| Some((name.get_ref().to_lowercase(), value.get_ref().as_table()?)));
    for (group, table) in groups.chain([(String::new(), &root)]) {
        for (key, value) in table.iter().filter(|(_, value)| !group.is_empty() || !value.get_ref().is_table()) {
            let values = match value.get_ref() {
                DeValue::Array(items) => items.iter().map(|item| shown(item.get_ref())).collect(),
                single => vec![shown(single)],
            };
            let (group, line) = (group.chars().take(63).collect(), line(key.span().start));
            entries.push(Entry { group, occurrence: 0, key: key.get_ref().to_lowercase(), values, line });
        }
    }
    if entries.len() > MAX_VALUES || !entries.iter().any(|entry| entry.group == "dimensions" || entry.key == "nhermite")
    {
        return Err(crate::input::unknown());
    }
    Ok(entries)
}
