//! One gas's cross sections, chosen from an LXCat file.

use super::{CrossSection, Effect, molecules};
use case::Problem;
use formats::excerpt;
use formats::lxcat::{self, Kind, Process};
use indexmap::IndexSet;
use std::path::Path;

/// The most processes of one gas that a run takes. State-resolved sets have about a hundred.
const MAX_PROCESSES: usize = 500;

pub struct Reader<'a> {
    folder: &'a Path,
    /// Of the whole mixture, which supplies third bodies.
    density: f64,
    hasher: crc32fast::Hasher,
    warnings: &'a mut Vec<String>,
}

fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: IndexSet<&str> = names.into_iter().collect();
    names.iter().take(20).map(|name| format!("\"{}\"", excerpt(name))).collect::<Vec<_>>().join(", ")
}

/// The processes of one database: that which is named, or the only one.
fn of_one_database(mut own: Vec<Process>, wanted: Option<&str>, key: &str) -> Result<Vec<Process>, Problem> {
    let choices = listed(own.iter().map(|process| &*process.database));
    if let Some(wanted) = wanted.map(str::to_lowercase) {
        let exact = own.iter().any(|process| process.database.to_lowercase() == wanted);
        own.retain(|process| {
            let name = process.database.to_lowercase();
            if exact { name == wanted } else { name.contains(&wanted) }
        });
    }
    if own.first().is_none_or(|first| own.iter().any(|process| process.database != first.database)) {
        let cause = match own.first() {
            Some(first) => {
                format!("the file has several databases for {}, which must not be added", excerpt(&first.target))
            }
            None => "the file has no such database for this gas".into(),
        };
        return Err(Problem::new(key, cause, format!("set `database` to one of {choices}")));
    }
    Ok(own)
}

impl<'a> Reader<'a> {
    pub fn new(folder: &'a Path, density: f64, warnings: &'a mut Vec<String>) -> Self {
        Self { folder, density, hasher: crc32fast::Hasher::new(), warnings }
    }

    pub fn checksum(self) -> u32 {
        self.hasher.finalize()
    }

    /// A gas's processes of ions, or of electrons. `path` is made absolute, so that the resolved case runs anywhere.
    fn read(&mut self, key: &str, path: &mut String, gas: &str, of_ions: bool) -> Result<Vec<Process>, Problem> {
        let file = self.folder.join(&*path);
        let processes = formats::read(&file).and_then(|bytes| lxcat::parse(&formats::text(&bytes)));
        let remedy = "give a text file from LXCat, which `gyrant inspect` lists; paths start at the case file";
        let mut processes = processes.map_err(|error| Problem::new(key, error.in_file(&file), remedy))?;
        path.clone_from(&file.canonicalize().unwrap_or(file).to_string_lossy().into_owned());
        processes.retain(|process| process.kind.is_of_ions() == of_ions);
        let targets = listed(processes.iter().map(|process| &*process.target));
        processes.retain(|process| process.target == gas);
        if processes.is_empty() {
            let (whose, other) = if of_ions { ("ions", "electron") } else { ("electrons", "ion") };
            let remedy = match &*targets {
                "" => format!("give this file as `{other}_cross_sections`"),
                _ => format!("set the gas's `name` to one of {targets}"),
            };
            return Err(Problem::new(key, format!("the file has no processes of {whose} in `{gas}`"), remedy));
        }
        Ok(processes)
    }

    fn cross_section(&mut self, process: &Process) -> CrossSection {
        let (effect, sign) = match process.kind {
            Kind::Elastic | Kind::Effective => (Effect::Elastic, None),
            Kind::Excitation | Kind::Rotational => (Effect::Excitation, None),
            Kind::Ionisation => (Effect::Ionisation, Some('+')),
            Kind::Attachment => (Effect::Attachment, Some('-')),
            Kind::Isotropic => (Effect::IonScattering, None),
            Kind::Backscatter => (Effect::ChargeExchange, None),
        };
        for numbers in [&process.energies[..], &process.cross_sections, &[process.threshold]] {
            self.hasher.update(bytemuck::cast_slice(numbers));
        }
        let label: String = process.label().chars().filter(|c| !c.is_control()).take(100).collect();
        if process.threshold_inferred {
            let threshold = process.threshold;
            self.warnings.push(format!(
                "`{label}` has no threshold in its file: it takes {threshold} eV, where its table starts"
            ));
        }
        let (table, scale) = (process.clone(), if process.three_body { 1e-6 * self.density } else { 1.0 });
        let fragment = sign.and_then(|sign| molecules::ion_among(&process.products, sign));
        CrossSection {
            fragment: fragment.filter(|&formula| formula != process.target).map(Into::into),
            table_end: process.energies.last().copied().filter(|_| process.cross_sections.last() > Some(&0.0)),
            ..CrossSection::new(label, effect, process.threshold, move |energy| scale * table.at(energy))
        }
    }

    /// The electrons' cross sections, and m/M if the file has it.
    pub fn electrons(
        &mut self,
        table: &str,
        path: &mut String,
        gas: &str,
        database: Option<&str>,
    ) -> Result<(Vec<CrossSection>, Option<f64>), Problem> {
        let key = format!("{table}.electron_cross_sections");
        let own = of_one_database(self.read(&key, path, gas, false)?, database, &key)?;
        if own.len() > MAX_PROCESSES {
            let cause = format!("`{gas}` has more processes than the limit of {MAX_PROCESSES}");
            return Err(Problem::new(key, cause, "choose a set with fewer levels"));
        }
        let (transfers, others): (Vec<_>, Vec<_>) =
            own.iter().partition(|p| matches!(p.kind, Kind::Elastic | Kind::Effective));
        let transfer = match transfers[..] {
            [only] => only,
            [a, b] if a.kind != b.kind => {
                if a.kind == Kind::Elastic {
                    a
                } else {
                    b
                }
            }
            _ => {
                let cause = format!("the file has {} elastic or effective cross sections for `{gas}`", transfers.len());
                return Err(Problem::new(key, cause, "choose one complete set, which has exactly one"));
            }
        };
        let inelastic: Vec<CrossSection> = others.iter().map(|process| self.cross_section(process)).collect();
        let mut elastic = self.cross_section(transfer);
        if transfer.kind == Kind::Effective {
            let (whole, parts) = (elastic.clone(), inelastic.clone());
            let rest = move |energy: f64| whole.at(energy) - parts.iter().map(|part| part.at(energy)).sum::<f64>();
            if let Some(energy) = transfer.energies.iter().find(|&&energy| rest(energy) < 0.0) {
                self.warnings.push(format!(
                    "the effective cross section of {gas} is below the sum of the inelastic ones at {energy} eV; where it is, \
                     there is no elastic scattering"
                ));
            }
            elastic = CrossSection {
                table_end: elastic.table_end,
                ..CrossSection::new(format!("{gas} elastic"), Effect::Elastic, 0.0, rest)
            };
        }
        Ok(([elastic].into_iter().chain(inelastic).collect(), transfer.mass_ratio))
    }

    pub fn ions(&mut self, table: &str, path: &mut String, gas: &str) -> Result<Vec<(String, CrossSection)>, Problem> {
        let key = format!("{table}.ion_cross_sections");
        let mut ions = Vec::<(String, CrossSection)>::new();
        for process in self.read(&key, path, gas, true)? {
            let (ion, area) = (process.projectile.replace(['^', '(', ')'], ""), self.cross_section(&process));
            if ions.iter().any(|other| other.0 == ion && other.1.effect == area.effect) {
                let cause = format!("the file has `{}` twice, as from two databases", area.label);
                return Err(Problem::new(key, cause, "choose one database, and download only that"));
            }
            ions.push((ion, area));
        }
        Ok(ions)
    }
}
