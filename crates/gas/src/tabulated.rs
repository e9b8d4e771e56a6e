//! One gas's cross sections, chosen from an LXCat file.

use crate::selection::select;
use crate::{CrossSection, Effect, built_in, molecules};
use case::Refusal;
use formats::FormatError;
use formats::lxcat::{self, Contents, Kind, Process};
use std::path::{Path, PathBuf};

/// The most processes of one gas that a run takes. State-resolved sets have about a hundred.
const MAX_PROCESSES: usize = 500;

pub struct Reader<'a> {
    folder: &'a Path,
    /// Of the whole mixture, which supplies third bodies.
    density: f64,
    hasher: crc32fast::Hasher,
    warnings: &'a mut Vec<String>,
}

/// A file that has been read, and the key that names it.
pub struct File {
    key: String,
    path: PathBuf,
    contents: Contents,
}

/// An ion's cross section in a gas or, by the ion's name, why the file's cannot be used.
pub type OfIon = (String, Result<CrossSection, Refusal>);

fn refusal(key: &str, path: &Path, error: &FormatError) -> Refusal {
    let remedy = "give a sound text file from LXCat, which `gyrant inspect` lists; paths start at the case file";
    Refusal::new(key, error.in_file(path), remedy)
}

/// A gas's name as typed, such as `ar`, in the letter case of its file or of the gas that is built in.
pub fn spelling(typed: String, file: Option<&File>) -> String {
    let targets = || file.iter().flat_map(|file| &file.contents.processes).map(|process| &*process.target);
    if molecules::mass(&typed).is_some() || targets().any(|target| target == typed) {
        return typed;
    }
    built_in::NAMES
        .into_iter()
        .chain(targets())
        .find(|name| name.eq_ignore_ascii_case(&typed))
        .map_or(typed, Into::into)
}

impl<'a> Reader<'a> {
    pub fn new(folder: &'a Path, density: f64, warnings: &'a mut Vec<String>) -> Self {
        Self { folder, density, hasher: crc32fast::Hasher::new(), warnings }
    }

    pub fn checksum(self) -> u32 {
        self.hasher.finalize()
    }

    /// `path` is made absolute, so that the resolved case runs anywhere.
    pub fn read(&self, key: String, path: &mut String) -> Result<File, Refusal> {
        let file = self.folder.join(&*path);
        let contents = formats::read(&file).and_then(|bytes| lxcat::parse(&formats::text(&bytes)));
        let contents = contents.map_err(|error| refusal(&key, &file, &error))?;
        *path = file.canonicalize().unwrap_or(file.clone()).to_string_lossy().into_owned();
        Ok(File { key, path: file, contents })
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
        // Such a table was once read as two-body, and a run that began so must not go on with it.
        self.hasher.update(if process.three_body_inferred { b"three-body" } else { b"" });
        self.warnings.extend(process.doubts.iter().map(|doubt| doubt.replace(char::is_control, " ")));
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
        File { key, path, contents }: File,
        gas: &str,
        database: Option<&str>,
    ) -> Result<(Vec<CrossSection>, Option<f64>), Refusal> {
        let Contents { processes: own, flaws } = select(contents, (gas, false, database), &key, self.warnings)?;
        if let Some(flaw) = flaws.first() {
            return Err(refusal(&key, &path, &flaw.error));
        }
        if own.len() > MAX_PROCESSES {
            let cause = format!("`{gas}` has more processes than the limit of {MAX_PROCESSES}");
            return Err(Refusal::new(key, cause, "choose a set with fewer levels"));
        }
        let (transfers, others): (Vec<_>, Vec<_>) = own.iter().partition(|process| process.kind.is_momentum_transfer());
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
                return Err(Refusal::new(key, cause, "choose one complete set, which has exactly one"));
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

    /// A flaw is left to the run that has its ion.
    pub fn ions(&mut self, File { key, path, contents }: File, gas: &str) -> Result<Vec<OfIon>, Refusal> {
        let Contents { processes, flaws } = select(contents, (gas, true, None), &key, self.warnings)?;
        let name = |projectile: &str| projectile.replace(['^', '(', ')', ' '], "");
        let mut ions: Vec<OfIon> =
            flaws.iter().map(|flaw| (name(&flaw.projectile), Err(refusal(&key, &path, &flaw.error)))).collect();
        for process in processes {
            let (ion, area) = (name(&process.projectile), self.cross_section(&process));
            let repeats = |(other, own): &OfIon| {
                other.eq_ignore_ascii_case(&ion) && own.as_ref().is_ok_and(|own| own.effect == area.effect)
            };
            let twice = ions.iter().any(repeats).then(|| {
                let cause = format!("the file has `{}` twice, as from two databases", area.label);
                Refusal::new(&key, cause, "choose one database, and download only that")
            });
            ions.push((ion, twice.map_or(Ok(area), Err)));
        }
        Ok(ions)
    }
}
