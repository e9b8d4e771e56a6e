//! Which of a file's processes belong to a gas, however their targets are spelt.

use crate::molecules;
use case::Refusal;
use formats::excerpt;
use formats::lxcat::{self, Contents, Process};
use indexmap::IndexSet;

const NOBLE: [&str; 5] = ["He", "Ne", "Ar", "Kr", "Xe"];

/// What a process's target is to a gas.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Same,
    /// The gas in other letter case, or with its ground state named.
    Alias,
    /// An excited state or an ion of it.
    State,
    /// Its name, followed by something that is neither a state nor an arrow.
    Unclear,
    Other,
}

fn relation(target: &str, gas: &str) -> Relation {
    let Some((own, rest)) = target.split_at_checked(gas.len()).filter(|(own, _)| own.eq_ignore_ascii_case(gas)) else {
        return Relation::Other;
    };
    // Cs is not CS.
    let other_formula = own != gas && molecules::mass(own).is_some() && molecules::mass(gas).is_some();
    let closed_shell = NOBLE.contains(&gas) && ["(1S0)", "(1S1)"].contains(&rest.trim());
    match rest {
        _ if other_formula || rest.starts_with(char::is_alphanumeric) => Relation::Other,
        "" if own == gas => Relation::Same,
        _ if rest.is_empty() || closed_shell || lxcat::is_ground_state(rest) => Relation::Alias,
        _ if rest.trim_start().starts_with(['(', '[', '*']) => Relation::State,
        _ if rest.starts_with(['^', '+', '-', '_']) && !rest.contains(own) => Relation::State,
        _ => Relation::Unclear,
    }
}

pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: IndexSet<&str> = names.into_iter().collect();
    names.iter().take(20).map(|name| format!("\"{}\"", excerpt(name))).collect::<Vec<_>>().join(", ")
}

/// Keeps the processes of ions or of electrons in `gas`, and those in its other states.
fn narrow(file: &mut Contents, gas: &str, of_ions: bool) {
    file.processes.retain(|own| own.kind.is_of_ions() == of_ions && relation(&own.target, gas) != Relation::Other);
    file.flaws.retain(|flaw| flaw.is_of_ions() == of_ions && relation(&flaw.target, gas) != Relation::Other);
}

/// Keeps one database: that which is named, or the only one that has the gas.
fn choose_database(file: &mut Contents, gas: &str, wanted: Option<&str>, key: &str) -> Result<(), Refusal> {
    let sets = file.processes.iter().map(|own| (&own.database, &own.target));
    let sets = sets.chain(file.flaws.iter().map(|flaw| (&flaw.database, &flaw.target)));
    let mut names: IndexSet<&str> =
        sets.filter(|(_, target)| relation(target, gas) != Relation::State).map(|(database, _)| &**database).collect();
    let choices = listed(names.iter().copied());
    if let Some(wanted) = wanted.map(str::to_lowercase) {
        let exact = names.iter().any(|name| name.to_lowercase() == wanted);
        names.retain(|name| if exact { name.to_lowercase() == wanted } else { name.to_lowercase().contains(&wanted) });
    }
    if names.len() != 1 {
        let cause = match names.len() {
            0 => "the file has no such database for this gas".into(),
            _ => format!("the file has several databases for {gas}, which must not be added"),
        };
        return Err(Refusal::new(key, cause, format!("set `database` to one of {choices}")));
    }
    let chosen = names[0].to_owned();
    file.processes.retain(|own| own.database == chosen);
    file.flaws.retain(|flaw| flaw.database == chosen);
    Ok(())
}

/// The processes and the flaws of one gas. Ions' are taken from every database.
pub fn select(
    mut file: Contents,
    (gas, of_ions, database): (&str, bool, Option<&str>),
    key: &str,
    warnings: &mut Vec<String>,
) -> Result<Contents, Refusal> {
    let targets = listed(file.processes.iter().filter(|own| own.kind.is_of_ions() == of_ions).map(|own| &*own.target));
    narrow(&mut file, gas, of_ions);
    let mut all = file.processes.iter().map(|own| &own.target).chain(file.flaws.iter().map(|flaw| &flaw.target));
    if all.all(|target| relation(target, gas) == Relation::State) {
        let (whose, other) = if of_ions { ("ions", "electron") } else { ("electrons", "ion") };
        let remedy = match &*targets {
            "" => format!("give this file as `{other}_cross_sections`"),
            _ => format!("set the gas's `name` to one of {targets}"),
        };
        return Err(Refusal::new(key, format!("the file has no processes of {whose} in `{gas}`"), remedy));
    }
    if !of_ions {
        choose_database(&mut file, gas, database, key)?;
    }
    // Two spellings that each have their elastic scattering are two whole sets, as Co and CO are.
    let whole: IndexSet<String> =
        file.processes.iter().filter(|own| own.kind.is_momentum_transfer()).map(|own| own.target.clone()).collect();
    let relation = |target: &str| match relation(target, gas) {
        Relation::Alias | Relation::Unclear if whole.contains(target) && whole.contains(gas) => Relation::Other,
        relation => relation,
    };
    let those = |wanted: Relation| file.processes.iter().filter(move |own| relation(&own.target) == wanted);
    if let Some(unclear) = those(Relation::Unclear).next() {
        let cause = format!("the target of the process `{}` is not clear", excerpt(&unclear.label()));
        return Err(Refusal::new(key, cause, format!("write its reaction as `{gas} -> products`")));
    }
    let repeats = |alias: &&Process| {
        let is_like =
            |own: &Process| (own.kind, own.threshold, &own.products) == (alias.kind, alias.threshold, &alias.products);
        !of_ions && those(Relation::Same).any(is_like)
    };
    if let Some(alias) = those(Relation::Alias).find(repeats) {
        let cause =
            format!("the file has the process `{}` twice, under two spellings of {gas}", excerpt(&alias.label()));
        return Err(Refusal::new(key, cause, "remove one"));
    }
    let states = listed(those(Relation::State).map(|own| &*own.target));
    if !states.is_empty() {
        warnings.push(format!(
            "all {gas} is taken to be in its ground state, so the file's processes of {states} are left out"
        ));
    }
    let is_own = |target: &str| ![Relation::State, Relation::Other].contains(&relation(target));
    file.processes.retain(|own| is_own(&own.target));
    file.flaws.retain(|flaw| is_own(&flaw.target));
    file.processes.iter_mut().for_each(|own| own.target = gas.into());
    Ok(file)
}
