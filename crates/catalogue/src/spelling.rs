//! Words of a case that have several spellings: the solver's name, a gas's, and paths from the home folder.

use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// The keys, of any table, that name a file.
const FILES: [&str; 3] = ["file", "electron_cross_sections", "ion_cross_sections"];
/// Each gas's name, and its name in words.
const GASES: [[&str; 2]; 10] = [
    ["He", "helium"],
    ["Ne", "neon"],
    ["Ar", "argon"],
    ["Kr", "krypton"],
    ["Xe", "xenon"],
    ["H2", "hydrogen"],
    ["N2", "nitrogen"],
    ["O2", "oxygen"],
    ["Reid", "reid"],
    ["Lucas-Saelee", "lucas_saelee"],
];

/// A shell expands `~` only at the start of a word, so not in `--out=~/run`, after `--set` or in a file.
pub fn from_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

fn visit(value: &mut Value, edit: fn(&mut Table)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, edit)),
        Value::Table(table) => {
            edit(table);
            table.iter_mut().for_each(|(_, item)| visit(item, edit));
        }
        _ => {}
    }
}

fn expand_paths(table: &mut Table) {
    for (_, value) in table.iter_mut().filter(|(key, _)| FILES.contains(&key.as_str())) {
        if let Value::String(path) = value {
            *path = from_home(Path::new(path)).to_string_lossy().into();
        }
    }
}

fn name_gas(table: &mut Table) {
    // A file may call its gas `argon` or `AR`, and is then searched for that.
    let built_in = !table.contains_key(FILES[1]);
    if let Some(Value::String(name)) = table.get_mut("name") {
        let matches = |spellings: &&[&str; 2]| match built_in {
            true => spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(name)),
            false => spellings[0].to_lowercase() == *name,
        };
        if let Some([usual, _]) = GASES.iter().find(matches) {
            *name = usual.to_string();
        }
    }
}

/// Gives each its usual spelling.
pub fn normalise(case: &mut Table) {
    for (key, value) in case.iter_mut() {
        match (key.as_str(), &mut *value) {
            // It decides which tables there are, so it cannot wait for them as other choices do.
            ("solver", Value::String(name)) => *name = name.trim().to_lowercase(),
            ("start_from", Value::String(path)) => *path = from_home(Path::new(path)).to_string_lossy().into(),
            ("gas", gas) => visit(gas, name_gas),
            _ => {}
        }
        visit(value, expand_paths);
    }
}
