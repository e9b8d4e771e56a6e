//! A whole case: its tables, where it came from, and the problem that it describes.

use crate::examples::Example;
use crate::migration::{EDITION, EDITION_KEY};
use crate::tables::{CaseFile, FORMAT, Setup};
use case::{Document, Refusal};
use device::Device;
use indexmap::IndexSet;
use plasma::{GeometryKind, Machine};
use report::size;
use run::{Change, Dimensions, Error, Note, Plan, Resolved, Resources, Setting, WarmStart};
use serde_json::Value;
use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use transport::TransportTable;

/// How a resolved case starts each warning that it keeps as a comment, and the line before them.
const REMARKS: [&str; 2] = ["# warning: ", "# warnings of this case as it was first written; checksum "];

/// Their names in a checkpoint's case.
pub const EQUILIBRIUM_CHECKSUM: &str = "equilibrium_checksum";
pub const PROFILE_CHECKSUM: &str = "profile_checksum";
pub const CROSS_SECTION_CHECKSUM: &str = "cross_section_checksum";

/// A valid case with every default resolved.
#[derive(Clone)]
pub struct Case {
    /// The file's stem, or the example's name.
    pub name: String,
    pub keys: Resolved,
    pub checkpoint_interval: Duration,
    setup: Setup,
    file: CaseFile,
    /// The warnings that a resolved case has kept from the one that it was made from.
    inherited: Vec<String>,
    pub(crate) source: Source,
}

/// A case as it was written, which may be whole only with overrides.
#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub(crate) document: Document,
    /// Where its relative paths start.
    pub(crate) folder: PathBuf,
    /// That of the defaults which its run began with.
    pub(crate) edition: u64,
}

/// The override that gives a key this value of a resolved case.
pub fn assignment(key: &str, value: &Value) -> Option<String> {
    Some(format!("{key}={}", toml::Value::try_from(value).ok()?))
}

impl Source {
    /// A file or, if there is none of that name, an example.
    pub fn find(path: &Path) -> Result<Self, Error> {
        if let Some(example) = path.to_str().and_then(Example::named).filter(|_| !path.is_file()) {
            return Self::example(example.name);
        }
        let path = &*crate::spelling::from_home(path);
        let (name, folder) = (path.file_stem().unwrap_or_default(), path.parent().unwrap_or(path));
        Ok(Self {
            name: name.to_string_lossy().into(),
            document: Document::read(path)?,
            folder: folder.into(),
            edition: EDITION,
        })
    }

    fn example(name: &str) -> Result<Self, Error> {
        let example = Example::named(name).ok_or_else(|| Error::Refused(format!("there is no example `{name}`")))?;
        Ok(Self { name: name.into(), ..Self::parse(&format!("example {name}"), example.text)? })
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Ok(Self { name: name.into(), document: Document::parse(name, text)?, folder: PathBuf::new(), edition: EDITION })
    }

    /// With these `KEY=VALUE` overrides, and then without some keys or whole tables.
    pub fn edited(mut self, overrides: &[String], keys: &[&str]) -> Result<Self, Error> {
        overrides.iter().try_for_each(|assignment| self.document.set(assignment))?;
        for key in keys {
            let root = self.document.table_mut();
            match key.split_once('.') {
                Some((table, name)) => drop(root.get_mut(table).and_then(|own| own.as_table_mut()?.remove(name))),
                None => drop(root.remove(*key)),
            }
        }
        Ok(self)
    }

    /// Applies `KEY=VALUE` overrides, and fills in the defaults.
    pub fn resolve(&self, overrides: &[impl AsRef<str>]) -> Result<Case, Error> {
        numerics::simd::chosen_level().map_err(Error::Refused)?;
        let mut source = self.clone();
        let Self { name, document, folder, .. } = &mut source;
        overrides.iter().try_for_each(|assignment| document.set(assignment.as_ref()))?;
        crate::spelling::normalise(document.table_mut());
        // A later format may have keys that this one lacks, so it is refused first.
        if document.peek("format").and_then(case::typed::whole).is_some_and(|format| format != i64::from(FORMAT)) {
            let problem =
                Refusal::new("format", "this version of Gyrant reads case format 1 only", "use a later version");
            return Err(document.explain(problem).into());
        }
        let mut file = CaseFile::read(document)?;
        let (setup, checkpoint_interval) = file.resolve(name, folder).map_err(|problem| document.explain(problem))?;
        let mut case = Case {
            name: name.clone(),
            keys: file.keys(),
            setup,
            checkpoint_interval,
            file,
            inherited: Vec::new(),
            source,
        };
        let text = case.source.document.text();
        if text.contains(REMARKS[1]) && text.contains(&case.heading_of_warnings()) {
            case.inherited =
                text.lines().filter_map(|line| serde_json::from_str(line.strip_prefix(REMARKS[0])?).ok()).collect();
        }
        Ok(case)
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

    /// Whether the case, as it was written, gives this key.
    pub fn sets(&self, key: &str) -> bool {
        self.source.document.sets(key)
    }

    /// As [`Self::with`], for a study's own changes.
    pub fn changed(&self, changes: &[Change]) -> Result<Self, Error> {
        self.with(&Vec::from_iter(changes.iter().map(Change::to_string)))
    }

    pub fn problem(&self) -> &Arc<dyn run::Problem<Device>> {
        &self.setup.problem
    }

    /// Its problem, if that is a `T`.
    pub fn problem_as<T: Any>(&self) -> Option<&T> {
        (&*self.setup.problem as &dyn Any).downcast_ref()
    }

    /// With a problem that differs from its own in what no key says.
    pub fn solving(&self, problem: Arc<dyn run::Problem<Device>>) -> Self {
        Self { setup: Setup { problem, ..self.setup.clone() }, ..self.clone() }
    }

    pub fn starting_from(&self, start: &WarmStart) -> Result<Self, Error> {
        Ok(self.solving(self.problem().starting_from(start).map_err(|problem| self.refusal(problem))?))
    }

    /// The folder of the run that it starts from.
    pub fn start_folder(&self) -> Option<&Path> {
        if let CaseFile::Gyrokinetic(tables) = &self.file { tables.start_from.as_deref() } else { None }
    }

    /// What it asks of `gyrant predict`.
    pub fn transport(&self) -> TransportTable {
        if let CaseFile::Gyrokinetic(tables) = &self.file {
            tables.transport.clone().unwrap_or_default()
        } else {
            Default::default()
        }
    }

    /// What files say of the machine.
    pub fn machine(&self) -> Option<&Machine> {
        self.setup.machine.as_deref()
    }

    /// A discharge has none.
    pub fn geometry_kind(&self) -> Option<GeometryKind> {
        if let CaseFile::Gyrokinetic(tables) = &self.file { tables.geometry.kind } else { None }
    }

    /// Points at the place in the case.
    pub fn refusal(&self, problem: Refusal) -> Error {
        self.source.document.explain(problem).into()
    }

    /// Every doubt that is known before the run, each once.
    pub fn warnings(&self) -> Vec<String> {
        let own =
            self.problem().warnings().iter().chain(self.machine().into_iter().flat_map(|machine| &machine.warnings));
        self.inherited.iter().chain(own).collect::<IndexSet<_>>().into_iter().cloned().collect()
    }

    /// What to tell the user before a run.
    pub fn notes(&self) -> impl Iterator<Item = Note> {
        let inferred = self.machine().into_iter().flat_map(|machine| &machine.notes).cloned().map(Note::Information);
        inferred.chain(self.warnings().into_iter().map(Note::Warning))
    }

    /// The refusal of a command that this case's solver does not serve.
    pub fn unsupported(&self, command: &str) -> Error {
        let remedy = "set `solver` to \"flux-tube\"; `gyrant scan` varies the numerical keys of any solver";
        self.refusal(Refusal::new("solver", format!("`gyrant {command}` takes only flux tubes"), remedy))
    }

    /// Its flux tube, for a command that knows no other solver.
    pub fn flux_tube(&self, command: &str) -> Result<&flux_tube::Setup, Error> {
        self.problem_as().ok_or_else(|| self.unsupported(command))
    }

    /// Its flux tube's geometry at these angles, by name.
    pub fn field_line(&self, theta: &[f64]) -> Result<Vec<(&'static str, Vec<f64>)>, Error> {
        let line = self.flux_tube("inspect")?.line();
        let values: Vec<_> = theta.iter().map(|&theta| line.metric(theta).values()).collect();
        let column = |(part, name)| (name, values.iter().map(|own: &[f64; 9]| own[part]).collect());
        Ok(plasma::Metric::NAMES.into_iter().enumerate().map(column).collect())
    }

    pub fn setting(&self) -> Setting {
        let Some((machine, heat_drives)) = self.machine().zip(self.setup.heat_drives.as_ref()) else {
            return Setting { warnings: self.warnings(), ..Setting::default() };
        };
        let dimensions = machine.references.map(|references| Dimensions {
            length: references.length,
            field: references.field,
            density: references.density,
            temperature: references.temperature,
            speed: references.speed(),
            gyroradius: references.gyroradius(),
            volume_slope: machine.volume_slope,
            heat_drives: heat_drives.clone(),
            sources: machine.sources,
        });
        Setting { surface: machine.labels.clone(), dimensions, warnings: self.warnings() }
    }

    pub fn title(&self) -> &str {
        self.file.title()
    }

    pub fn pins_threads(&self) -> bool {
        self.file.parallel().pin_threads
    }

    /// The resolved case, which runs again as it is.
    pub fn to_toml(&self) -> String {
        let plain = toml::to_string(&self.keys.0).expect("a case that was read from TOML can be written as TOML");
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

    fn heading_of_warnings(&self) -> String {
        format!("{}{:08x}", REMARKS[1], crc32fast::hash(self.identity().to_string().as_bytes()))
    }

    /// A run's `case.toml`. Resolving hides the causes of some warnings, such as a value that was moved, so it keeps them
    /// as comments. They hold for as long as the case is not changed.
    pub fn stored_text(&self) -> String {
        let lines: String =
            self.warnings().into_iter().map(|text| format!("{}{}\n", REMARKS[0], Value::from(text))).collect();
        // TOML allows no DEL in a comment.
        let lines = lines.replace('\u{7f}', "\\u007f");
        if lines.is_empty() {
            self.to_toml()
        } else {
            format!("{}\n{}\n{lines}", self.to_toml(), self.heading_of_warnings())
        }
    }

    pub fn to_json(&self) -> Value {
        serde_json::json!(self.keys.0)
    }

    /// What a checkpoint keeps, to tell whether a later case is the same.
    pub fn identity(&self) -> Value {
        let mut identity = self.to_json();
        self.machine().inspect(|machine| identity[EQUILIBRIUM_CHECKSUM] = machine.checksum.into());
        if let Some(checksum) = self.machine().and_then(|machine| machine.profile_checksum) {
            identity[PROFILE_CHECKSUM] = checksum.into();
        }
        self.setup.cross_section_checksum.inspect(|&checksum| identity[CROSS_SECTION_CHECKSUM] = checksum.into());
        identity[EDITION_KEY] = self.source.edition.into();
        identity
    }

    pub fn plan(&self, ranks: usize, node_ranks: usize, threads: usize, offloaded: bool) -> Result<Plan, Error> {
        let resources = Resources {
            ranks,
            threads,
            overlap: self.file.parallel().overlap.unwrap_or(ranks > node_ranks),
            offloaded,
        };
        self.problem().plan(resources).map_err(|problem| self.refusal(problem))
    }

    /// Refuses a case that cannot fit in `limit` bytes on each rank.
    pub fn check_memory(&self, plan: &Plan, limit: u64) -> Result<(), Error> {
        if plan.memory_bytes() <= limit as f64 {
            return Ok(());
        }
        let (needed, each) = (size(plan.memory_bytes()), if plan.resources.ranks > 1 { " on each rank" } else { "" });
        let cause =
            format!("this case needs {needed} of memory{each}, and this process may use {}", size(limit as f64));
        let table = self.problem().solver().table;
        let remedy =
            format!("use a smaller size in [{table}], precision = \"f32\", more nodes, or a job with more memory");
        Err(self.refusal(Refusal::new(table, cause, remedy)))
    }
}
