//! A whole case: its tables, where it came from, and the problem that it describes.

use crate::case_tables::{CaseFile, FORMAT};
use crate::error::Error;
use crate::examples::Example;
use crate::solver::Setup;
use crate::table::size;
use case::{Document, Problem};
use plasma::Machine;
use run::{Dimensions, Note, Plan, Resources, Setting};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The checksums of the files that a case reads: each one's name in a checkpoint, its key, and what it is of.
const CHECKSUMS: [[&str; 3]; 2] = [
    ["equilibrium_checksum", "geometry.file", "the equilibrium file is not the one"],
    ["cross_section_checksum", "gas", "the cross sections are not those"],
];

/// Keys that may change when a run is resumed, since they do not alter the solution.
const FREE_ON_RESUME: [&str; 25] = [
    // Files are known by their checksums.
    "geometry.file",
    "gas.electron_cross_sections",
    "gas.ion_cross_sections",
    "format",
    "title",
    "output",
    "parallel",
    "time.end",
    "time.steps",
    "flux_tube.flux_tolerance",
    "flux_tube.decomposition",
    "flux_tube.saturation_constant",
    "global_pic.cpu_share",
    "global_pic.decomposition",
    "global_pic.deposition",
    "global_pic.sort_interval",
    "global_pic.tolerance",
    "semi_lagrangian.decomposition",
    "semi_lagrangian.tolerance",
    "discharge.averaged_cycles",
    "discharge.balance",
    "discharge.max_density",
    "discharge.max_particles",
    "discharge.tolerance",
    "swarm.tolerance",
];

/// A valid case with every default resolved.
pub struct Case {
    /// The file's stem, or the example's name.
    pub name: String,
    pub setup: Setup,
    pub checkpoint_interval: Duration,
    pub machine: Option<Machine>,
    file: CaseFile,
    source: Source,
}

/// A case as it was written, which may be whole only with overrides.
#[derive(Clone)]
pub struct Source {
    name: String,
    document: Document,
    /// Where its relative paths start.
    folder: PathBuf,
}

impl Source {
    /// A file or, if there is none of that name, an example.
    pub fn find(path: &Path) -> Result<Self, Error> {
        if let Some(example) = path.to_str().and_then(Example::named).filter(|_| !path.is_file()) {
            return Self::example(example.name);
        }
        let (name, folder) = (path.file_stem().unwrap_or_default(), path.parent().unwrap_or(path));
        Ok(Self { name: name.to_string_lossy().into(), document: Document::read(path)?, folder: folder.into() })
    }

    fn example(name: &str) -> Result<Self, Error> {
        let example = Example::named(name).ok_or_else(|| Error::Refused(format!("there is no example `{name}`")))?;
        Ok(Self { name: name.into(), ..Self::parse(&format!("example {name}"), example.text)? })
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Ok(Self { name: name.into(), document: Document::parse(name, text)?, folder: PathBuf::new() })
    }

    /// Applies `KEY=VALUE` overrides, and fills in the defaults.
    pub fn resolve(&self, overrides: &[impl AsRef<str>]) -> Result<Case, Error> {
        numerics::simd::chosen_level().map_err(Error::Refused)?;
        let mut source = self.clone();
        let Self { name, document, folder } = &mut source;
        overrides.iter().try_for_each(|assignment| document.set(assignment.as_ref()))?;
        // A later format may have keys that this one lacks, so it is refused first.
        if document.peek("format").and_then(toml::Value::as_integer).is_some_and(|format| format != i64::from(FORMAT)) {
            let problem =
                Problem::new("format", "this version of Gyrant reads case format 1 only", "use a later version");
            return Err(document.explain(problem).into());
        }
        let mut file = CaseFile::read(document)?;
        let (setup, checkpoint_interval, machine) =
            file.resolve(name, folder).map_err(|problem| document.explain(problem))?;
        Ok(Case { name: name.clone(), setup, checkpoint_interval, machine, file, source })
    }
}

impl Case {
    pub fn load(path: &Path, overrides: &[String]) -> Result<Self, Error> {
        Source::find(path)?.resolve(overrides)
    }

    pub fn example(name: &str, overrides: &[impl AsRef<str>]) -> Result<Self, Error> {
        Source::example(name)?.resolve(overrides)
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Source::parse(name, text)?.resolve(&[""; 0])
    }

    /// The case as it was written, with more overrides.
    pub fn with(&self, overrides: &[String]) -> Result<Self, Error> {
        self.source.resolve(overrides)
    }

    /// Points at the place in the case.
    pub fn refusal(&self, problem: Problem) -> Error {
        self.source.document.explain(problem).into()
    }

    /// What to tell the user before a run. The machine's warnings come with its results.
    pub fn notes(&self) -> impl Iterator<Item = Note> {
        let inferred = self.machine.iter().flat_map(|machine| &machine.notes).cloned().map(Note::Information);
        inferred.chain(self.setup.warnings().iter().cloned().map(Note::Warning))
    }

    /// Its flux tube, for a command that knows no other solver.
    pub fn flux_tube(&self, command: &str) -> Result<&flux_tube::Setup, Error> {
        let Setup::FluxTube(setup) = &self.setup else {
            let remedy = "set `solver` to \"flux-tube\"; `gyrant scan` varies the numerical keys of any solver";
            return Err(self.refusal(Problem::new(
                "solver",
                format!("`gyrant {command}` takes only flux tubes"),
                remedy,
            )));
        };
        Ok(setup)
    }

    /// Its flux tube, if that finds eigenvalues.
    pub fn eigenproblem(&self) -> Result<&flux_tube::Setup, Error> {
        let Setup::FluxTube(setup) = &self.setup else {
            let cause = "only a flux tube's eigenmodes can be followed";
            return Err(self.refusal(Problem::new("solver", cause, "set it to \"flux-tube\"")));
        };
        setup.check_anchorable().map(|()| &**setup).map_err(|problem| self.refusal(problem))
    }

    /// Its flux tube's geometry at these angles, by name.
    pub fn field_line(&self, theta: &[f64]) -> Result<Vec<(&'static str, Vec<f64>)>, Error> {
        let line = self.flux_tube("inspect")?.line();
        let values: Vec<_> = theta.iter().map(|&theta| line.metric(theta).values()).collect();
        let column = |(part, name)| (name, values.iter().map(|own: &[f64; 9]| own[part]).collect());
        Ok(plasma::Metric::NAMES.into_iter().enumerate().map(column).collect())
    }

    pub fn global_pic(&self) -> Option<&global_pic::Setup> {
        if let Setup::GlobalPic(setup) = &self.setup { Some(setup) } else { None }
    }

    pub fn semi_lagrangian(&self) -> Option<&semi_lagrangian::Setup> {
        if let Setup::SemiLagrangian(setup) = &self.setup { Some(setup) } else { None }
    }

    pub fn setting(&self) -> Setting {
        let (machine, species): (_, Vec<_>) = match (&self.machine, &self.setup) {
            (Some(machine), Setup::FluxTube(tube)) => (machine, tube.plasma().kinetic.iter().collect()),
            (Some(machine), Setup::GlobalPic(global)) => (machine, global.kinetic_species().collect()),
            _ => return Setting::default(),
        };
        let drive = |s: &plasma::Species| (s.name.clone(), s.density * s.temperature * s.temperature_gradient);
        let dimensions = machine.references.map(|references| Dimensions {
            length: references.length,
            field: references.field,
            density: references.density,
            temperature: references.temperature,
            speed: references.speed(),
            gyroradius: references.gyroradius(),
            volume_slope: machine.surface.facts().volume_slope,
            heat_drives: species.iter().copied().map(drive).collect(),
        });
        Setting { surface: machine.labels(), dimensions, warnings: machine.warnings.clone() }
    }

    /// What a checkpoint keeps, to tell whether a later case is the same.
    pub fn identity(&self) -> Value {
        let mut identity = self.to_json();
        self.machine.iter().for_each(|machine| identity[CHECKSUMS[0][0]] = machine.checksum.into());
        if let Setup::Discharge(setup) = &self.setup {
            identity[CHECKSUMS[1][0]] = setup.checksum.into();
        }
        identity
    }

    pub fn title(&self) -> &str {
        self.file.title()
    }

    pub fn pins_threads(&self) -> bool {
        self.file.parallel().pin_threads
    }

    /// The resolved case, which runs again as it is.
    pub fn to_toml(&self) -> String {
        let plain = toml::to_string(&self.file).expect("a case that was read from TOML can be written as TOML");
        // The library spells 1e-26 and 1e20 with all their zeros.
        let shorten = |line: &str| {
            let (key, text) = line.split_once(" = ").filter(|(_, text)| text.contains('.'))?;
            let value =
                text.parse::<f64>().ok().filter(|value| *value != 0.0 && !(1e-6..1e7).contains(&value.abs()))?;
            Some(format!("{key} = {value:e}"))
        };
        let short: String = plain.lines().map(|line| shorten(line).unwrap_or(line.into()) + "\n").collect();
        // A line of a long title must stay as it is.
        if short.parse::<toml::Table>().ok() == plain.parse().ok() { short } else { plain }
    }

    pub fn to_json(&self) -> Value {
        self.file.to_json()
    }

    pub fn plan(&self, ranks: usize, node_ranks: usize, threads: usize, offloaded: bool) -> Result<Plan, Error> {
        let resources = Resources {
            ranks,
            threads,
            overlap: self.file.parallel().overlap.unwrap_or(ranks > node_ranks),
            offloaded,
        };
        self.setup.plan(resources).map_err(|problem| self.refusal(problem))
    }

    /// Refuses a case that cannot fit in `limit` bytes on each rank.
    pub fn check_memory(&self, plan: &Plan, limit: u64) -> Result<(), Error> {
        if plan.memory_bytes() <= limit as f64 {
            return Ok(());
        }
        let (needed, each) = (size(plan.memory_bytes()), if plan.resources.ranks > 1 { " on each rank" } else { "" });
        let cause =
            format!("this case needs {needed} of memory{each}, and this process may use {}", size(limit as f64));
        let table = self.setup.table();
        let remedy =
            format!("use a smaller size in [{table}], precision = \"f32\", more nodes, or a job with more memory");
        Err(self.refusal(Problem::new(table, cause, remedy)))
    }

    /// Refuses to continue a run that was started from `stored` if the solution would differ.
    pub fn check_resumable(&self, stored: &Value) -> Result<(), Error> {
        // Keys that are newer than the stored case take their defaults.
        let mut stored = stored.clone();
        for [name, key, what] in CHECKSUMS {
            let checksum = stored.as_object_mut().and_then(|keys| keys.shift_remove(name));
            if checksum.is_some_and(|checksum| checksum != self.identity()[name]) {
                let cause = format!("cannot resume with changed physics: {what} that the run began with");
                return Err(self.refusal(Problem::new(key, cause, "restore it, or add --overwrite")));
            }
        }
        let resolved = CaseFile::from_json(&stored)
            .and_then(|mut file| file.resolve("", &self.source.folder).ok().map(|_| file.to_json()));
        let Some((key, before, now)) = first_change("", resolved.as_ref().unwrap_or(&stored), &self.to_json()) else {
            return Ok(());
        };
        let show = |value: Value| if value.is_null() { "unset".into() } else { value.to_string() };
        let cause =
            format!("cannot resume with changed physics: `{key}` was {} and is now {}", show(before), show(now));
        Err(self.refusal(Problem::new(key, cause, "restore it, or start again with --overwrite or another --out")))
    }
}

fn first_change(path: &str, before: &Value, now: &Value) -> Option<(String, Value, Value)> {
    match (before, now) {
        // A profile file is known by the keys that it has filled.
        _ if path == "profiles" => first_change("profiles.drive_width", &before["drive_width"], &now["drive_width"]),
        _ if FREE_ON_RESUME.contains(&path) => None,
        // Arrays are stored in the order of the species, so that order must not change either.
        (Value::Object(old), Value::Object(new)) if path == "species" && !old.keys().eq(new.keys()) => {
            Some((path.into(), old.keys().cloned().collect(), new.keys().cloned().collect()))
        }
        (Value::Object(old), Value::Object(new)) => old.keys().chain(new.keys()).find_map(|key| {
            first_change(&if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, &before[key], &now[key])
        }),
        _ => (before != now).then(|| (path.into(), before.clone(), now.clone())),
    }
}
