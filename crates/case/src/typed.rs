//! Values as people type them: `.3`, `True` or `[a, b]` after `--set`, and `1e6` for a count.

use toml::{Table, Value};

/// Lists and tables within each other.
const MAX_DEPTH: usize = 16;

/// A finite number, also as Fortran, Python or a typeset paper writes it.
pub fn number(text: &str) -> Option<Value> {
    let text = text.trim().replace('−', "-");
    if let Ok(value @ (Value::Integer(_) | Value::Float(_))) = text.parse() {
        return value.as_float().is_none_or(f64::is_finite).then_some(value);
    }
    let float = || text.replace(['d', 'D'], "e").parse::<f64>().ok().filter(|value| value.is_finite());
    text.parse::<i64>().ok().map(Value::from).or_else(|| float().map(Value::from))
}

/// The whole number that a value is, if a float holds it exactly.
pub fn whole(value: &Value) -> Option<i64> {
    let exact = |float: &f64| float.fract() == 0.0 && float.abs() <= 2_f64.powi(53);
    value.as_integer().or(value.as_float().filter(exact).map(|float| float as i64))
}

/// The pieces between the commas that are outside all brackets and quotes. The last may be followed by one.
pub fn items(text: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut depth, mut quote, mut escaped) = (Vec::new(), 0, 0_usize, None, false);
    for (place, c) in text.char_indices() {
        match (quote, c) {
            _ if std::mem::take(&mut escaped) => {}
            (Some('"'), '\\') => escaped = true,
            (Some(open), _) => quote = quote.filter(|_| c != open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '[' | '{' | '(') => depth += 1,
            (None, ']' | '}' | ')') => depth = depth.saturating_sub(1),
            (None, ',') if depth == 0 => {
                pieces.push(text[start..place].trim());
                start = place + 1;
            }
            _ => {}
        }
    }
    pieces.extend(Some(text[start..].trim()).filter(|last| !last.is_empty()));
    pieces
}

/// A TOML value, or what is plainly meant for one. Anything else is a string.
pub fn value(text: &str) -> Value {
    nested(text, 0)
}

fn nested(text: &str, depth: usize) -> Value {
    let text = text.trim();
    let within = |open: char, close: char| text.strip_prefix(open)?.strip_suffix(close).filter(|_| depth < MAX_DEPTH);
    let switch = || text.trim_matches('.').to_lowercase().parse::<bool>().ok().map(Value::from);
    let list = || {
        let inner = within('[', ']').or(within('(', ')'))?;
        Some(Value::Array(items(inner).into_iter().map(|item| nested(item, depth + 1)).collect()))
    };
    let table = || {
        let entry =
            |item: &str| item.split_once('=').map(|(key, own)| (key.trim().to_string(), nested(own, depth + 1)));
        let entries = items(within('{', '}')?);
        let table: Table = entries.iter().map(|item| entry(item)).collect::<Option<_>>()?;
        (table.len() == entries.len()).then(|| table.into())
    };
    text.parse().ok().or_else(|| number(text)).or_else(switch).or_else(list).or_else(table).unwrap_or(text.into())
}

/// What `given` must have meant, from serde's `complaint` about it. `typed` is its text, if it came from an override.
pub(crate) fn mended(given: &Value, complaint: &str, typed: Option<&str>) -> Option<Value> {
    let (_, expected) = complaint.rsplit_once(", expected ")?;
    let fold = |word: &str| word.trim().to_lowercase().replace(['_', ' '], "-");
    if complaint.starts_with("unknown variant") {
        let word = fold(given.as_str()?);
        return expected.split('`').skip(1).step_by(2).find(|choice| fold(choice) == word).map(Value::from);
    }
    let mended = match expected {
        "usize" | "u64" | "u32" | "u16" | "u8" | "i64" | "i32" => whole(given)?.into(),
        "a string" | "path string" => typed?.into(),
        "a boolean" => match &*fold(typed?) {
            "yes" | "on" | "1" => true.into(),
            "no" | "off" | "0" => false.into(),
            _ => return None,
        },
        _ if ["a sequence", "an array of", "a number or a list"].iter().any(|list| expected.starts_with(list)) => {
            let list = items(typed.filter(|_| !given.is_table())?);
            // 0,3 may be a list, or a number with a decimal comma.
            let bare = |item: &&str| {
                item.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) && !item.contains('.')
            };
            if list.is_empty() || list.len() > 1 && list.iter().any(bare) {
                return None;
            }
            Value::Array(list.into_iter().map(value).collect())
        }
        _ => Some(fold(given.as_str()?)).filter(|word| expected.contains(&format!("\"{word}\"")))?.into(),
    };
    (mended != *given).then_some(mended)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_typed_reads_as_the_toml_that_it_means() {
        for (typed, toml) in [
            (".3", "0.3"),
            ("-.5e1", "-5.0"),
            ("3.", "3.0"),
            ("1.d-3", "0.001"),
            ("−2", "-2"),
            ("007", "7"),
            ("TRUE", "true"),
            (".false.", "false"),
            ("[.1, 2., ]", "[0.1, 2.0]"),
            ("(.1, .2)", "[0.1, 0.2]"),
            ("{mesh=spline, range=[.1, .9], title='a, b'}", "{mesh='spline', range=[0.1, 0.9], title='a, b'}"),
            ("Infinity", "'Infinity'"),
            ("0,3", "'0,3'"),
            ("{a=.1, a=.2}", "'{a=.1, a=.2}'"),
        ] {
            assert_eq!(value(typed), toml.parse::<Value>().unwrap(), "{typed}");
        }
    }
}
