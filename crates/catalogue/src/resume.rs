//! Whether a case continues a stored run, and with which defaults.

use crate::case_file::{CROSS_SECTION_CHECKSUM, Case, EQUILIBRIUM_CHECKSUM, PROFILE_CHECKSUM, assignment};
use crate::migration::{self, CHANGES, Change, EDITION, EDITION_KEY, lookup};
use crate::solvers::SOLVERS;
use crate::tables::CaseFile;
use case::Refusal;
use run::{Effect, Error};
use serde_json::Value;

/// The files that a case reads: the name of each one's checksum, its key, and how to say that it has changed.
const CHECKSUMS: [(&str, &str, &str); 3] = [
    (EQUILIBRIUM_CHECKSUM, "geometry.file", "the equilibrium file is not the one"),
    (CROSS_SECTION_CHECKSUM, "gas", "the cross sections are not those"),
    (PROFILE_CHECKSUM, "profiles.file", "the profile file is not the one"),
];

/// The keys of no one solver that may change when a run is resumed.
const FREE_ON_RESUME: [(&str, Effect); 8] = [
    ("start_from", Effect::None),
    ("geometry.file", Effect::None),
    ("format", Effect::None),
    ("title", Effect::Report),
    ("output", Effect::None),
    ("parallel", Effect::None),
    ("time.end", Effect::End),
    ("time.steps", Effect::End),
];

/// A key that is not as it was in a stored run.
#[derive(Clone, Debug)]
pub struct Difference {
    pub key: String,
    pub before: Value,
    pub now: Value,
    /// Absent if it changes the solution.
    pub effect: Option<Effect>,
}

impl Case {
    /// The case with the defaults that the run of `stored` began with, unless those are this version's.
    pub fn continuing(&self, stored: &Value) -> Result<Option<Self>, Error> {
        self.with_earlier_defaults(CHANGES, stored, true)
    }

    /// The same for another run of the study that `stored` is of.
    pub fn beside(&self, stored: &Value) -> Result<Option<Self>, Error> {
        self.with_earlier_defaults(CHANGES, stored, false)
    }

    fn with_earlier_defaults(&self, changes: &[Change], stored: &Value, own: bool) -> Result<Option<Self>, Error> {
        let earlier = |case: &Self| {
            let resolved = case.to_json();
            let changed =
                |(key, value): &(&str, Value)| !case.source.document.sets(key) && lookup(&resolved, key) != Some(value);
            let earlier = migration::earlier_defaults(changes, stored, &resolved, own).into_iter().find(changed);
            earlier.and_then(|(key, value)| assignment(key, &value))
        };
        if migration::edition(stored) >= EDITION && earlier(self).is_none() {
            return Ok(None);
        }
        let mut case = self.with(&[])?;
        // One at a time, since defaults follow from one another.
        while let Some(assignment) = earlier(&case) {
            case = case.with(&[assignment])?;
        }
        case.source.edition = migration::edition(stored);
        Ok(Some(case))
    }

    /// Refuses to continue a run that was started from `stored` if the solution would differ. Returns what else does.
    pub fn check_resumable(&self, stored: &Value) -> Result<Vec<Difference>, Error> {
        self.differences_from(CHANGES, stored)
    }

    fn differences_from(&self, changes: &[Change], stored: &Value) -> Result<Vec<Difference>, Error> {
        let (identity, now) = (self.identity(), self.to_json());
        let Some(mut before) = stored.as_object().cloned().filter(|_| *stored != identity) else {
            return Ok(Vec::new());
        };
        before.shift_remove(EDITION_KEY);
        for (name, key, what) in CHECKSUMS {
            if before.shift_remove(name).is_some_and(|checksum| checksum != identity[name]) {
                let cause = format!("cannot resume with changed physics: {what} that the run began with");
                return Err(self.refusal(Refusal::new(key, cause, "restore it, or add --overwrite")));
            }
        }
        // Keys that are newer than the stored case take the values that it had in effect, or else their defaults.
        let mut before = Value::Object(before);
        for (key, value) in migration::earlier_defaults(changes, stored, &now, false) {
            *key.split('.').fold(&mut before, |table, part| &mut table[part]) = value;
        }
        let resolved = CaseFile::from_json(&before)
            .and_then(|mut file| file.resolve("", &self.source.folder).ok().map(|_| serde_json::json!(file.keys().0)));
        let differences = differences("", resolved.as_ref().unwrap_or(&before), &now);
        let Some(Difference { key, before, now, .. }) = differences.iter().find(|own| own.effect.is_none()) else {
            return Ok(differences);
        };
        let show = |value: &Value| if value.is_null() { "unset".into() } else { value.to_string() };
        let cause =
            format!("cannot resume with changed physics: `{key}` was {} and is now {}", show(before), show(now));
        Err(self.refusal(Refusal::new(key, cause, "restore it, or start again with --overwrite or another --out")))
    }
}

fn differences(path: &str, before: &Value, now: &Value) -> Vec<Difference> {
    let mut free = FREE_ON_RESUME.iter().chain(SOLVERS.iter().flat_map(|entry| entry.solver.free_on_resume));
    let effect = free.find(|(key, _)| *key == path).map(|(_, effect)| *effect);
    let one = |before: Value, now: Value| vec![Difference { key: path.into(), before, now, effect }];
    match (before, now) {
        // A profile file is known by the keys that it has filled, and in a global run by its checksum.
        _ if path == "profiles" => ["drive_width", "shape", "adjust"]
            .into_iter()
            .flat_map(|key| differences(&format!("profiles.{key}"), &before[key], &now[key]))
            .collect(),
        // Arrays are stored in the order of the species, so that order must not change either.
        (Value::Object(old), Value::Object(new)) if path == "species" && !old.keys().eq(new.keys()) => {
            one(old.keys().cloned().collect(), new.keys().cloned().collect())
        }
        (Value::Object(old), Value::Object(new)) if effect.is_none() => {
            let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
            let inner = |key: &String| if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            keys.flat_map(|key| differences(&inner(key), &before[key], &now[key])).collect()
        }
        _ if before == now => Vec::new(),
        _ => one(before.clone(), now.clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::migration::Before::{Computed, Was};

    /// As if one default had been raised, one key were new, one were computed otherwise, and one were another solver's.
    const TABLE: [Change; 4] = [
        (1, "flux_tube.courant_number", Was("0.5")),
        (1, "flux_tube.drift_limit", Was("3")),
        (1, "flux_tube.velocity_points", Computed),
        (1, "discharge.scattering", Was("anisotropic")),
    ];

    fn cyclone(keys: &[&str]) -> Case {
        Case::example("cyclone", keys).unwrap()
    }

    #[test]
    fn a_run_of_an_earlier_edition_keeps_its_defaults_unless_the_case_sets_them() {
        let then =
            cyclone(&["flux_tube.courant_number=0.5", "flux_tube.drift_limit=3", "flux_tube.velocity_points=14"]);
        let mut stored = then.to_json();
        stored["flux_tube"].as_object_mut().unwrap().shift_remove("drift_limit");
        let continuing = |keys, stored: &Value| cyclone(keys).with_earlier_defaults(&TABLE, stored, true).unwrap();

        let resumed = continuing(&[], &stored).unwrap();
        assert_eq!(resumed.to_json(), then.to_json());
        assert!(resumed.differences_from(&TABLE, &stored).unwrap().is_empty());
        // Its next checkpoint is still of that edition.
        assert_eq!(continuing(&[], &resumed.identity()).unwrap().to_json(), then.to_json());

        let changed = continuing(&["flux_tube.drift_limit=2"], &stored).unwrap();
        assert!(changed.differences_from(&TABLE, &stored).unwrap_err().to_string().contains("drift_limit` was 3"));
        // In a run of this edition the same values were asked for, so leaving them out is a change.
        assert!(continuing(&[], &then.identity()).is_none());

        let beside = cyclone(&[]).with_earlier_defaults(&TABLE, &stored, false).unwrap().unwrap().to_json();
        assert_eq!(beside, cyclone(&["flux_tube.courant_number=0.5", "flux_tube.drift_limit=3"]).to_json());
    }

    #[test]
    fn every_changed_default_is_a_key_of_the_reference() {
        let reference = include_str!("../../../docs/keys.md");
        for (edition, key, _) in CHANGES {
            let listed = reference.contains(&format!("| `{}` |", key.rsplit('.').next().unwrap()));
            assert!(listed && (1..=EDITION).contains(edition), "{key}");
        }
    }
}
