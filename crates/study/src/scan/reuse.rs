//! Which folder each point of a scan has, when some of them have been run before.
//!
//! Points are matched by their resolved cases. So the keys may come in another order, a number may be spelt another way,
//! and a key may be added to those that vary, and still no point is run twice.

use super::axis::{Axis, count, keys};
use crate::points::{EarlierRun, Points, run_folder};
use catalogue::migration::lookup;
use catalogue::{Case, assignment};
use run::Error;
use std::collections::HashMap;

/// Gives the case with one point's overrides.
pub type Resolve<'a> = &'a (dyn Fn(&[String]) -> Result<Case, Error> + Sync);

/// The case that the scan now gives an earlier point, unless that point has other physics.
fn case_now(earlier: &EarlierRun, axes: &[Axis], resolve: Resolve) -> Result<Case, Error> {
    let attempt = |keys: &[String]| {
        let case = resolve(keys)?;
        case.continuing(&earlier.case)?.as_ref().unwrap_or(&case).check_resumable(&earlier.case)?;
        Ok(case)
    };
    let varied = |key: &str| earlier.keys.iter().any(|own| own.split_once('=').is_some_and(|own| own.0 == key));
    let added = axes.iter().filter(|axis| !varied(&axis.key));
    let added: Vec<_> = added.filter_map(|axis| assignment(&axis.key, lookup(&earlier.case, &axis.key)?)).collect();
    let whole = attempt(&[&earlier.keys[..], &added].concat());
    let case = if added.is_empty() { whole } else { whole.or_else(|_| attempt(&earlier.keys)) };
    case.map_err(|error: Error| Error::Refused(format!("the scan cannot keep {}: {error}", earlier.folder)))
}

/// Refuses a scan whose earlier points are of other physics than its case.
pub fn folders(points: &Points, axes: &[Axis], resolve: Resolve) -> Result<Vec<String>, Error> {
    let mut folders: Vec<String> = (0..count(axes)?).map(|index| run_folder(&keys(axes, index))).collect();
    let places: HashMap<String, usize> = folders.iter().cloned().zip(0..).collect();
    let (mut found, mut others) = (vec![false; folders.len()], HashMap::new());
    for earlier in points.earlier(|folder| Some(keys(axes, *places.get(folder)?))) {
        let case = case_now(&earlier, axes, resolve)?;
        match places.get(&earlier.folder) {
            Some(&index) => found[index] = true,
            None => drop(others.insert(case.identity().to_string(), earlier.folder)),
        }
    }
    for (index, folder) in folders.iter_mut().enumerate().filter(|(index, _)| !found[*index]) {
        let case = (!others.is_empty()).then(|| resolve(&keys(axes, index)).ok()).flatten();
        if let Some(earlier) = case.and_then(|case| others.remove(&case.identity().to_string())) {
            *folder = earlier;
        }
    }
    Ok(folders)
}
