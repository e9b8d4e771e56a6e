//! `gyrant._native`, which `python/gyrant` wraps. Values come in as JSON, and arrays go out as bytes.

use catalogue::Source;
use gyrant::embedding::{self, Host};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use run::records::Records;
use run::{Error, Existing, Outcome};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

pyo3::create_exception!(gyrant, CaseError, PyValueError, "Bad input, or a case that cannot fit. Nothing was run.");
pyo3::create_exception!(gyrant, RunError, PyRuntimeError, "The run failed.");

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// That of a process's first thread.
const STACK_BYTES: usize = 8 << 20;

/// A case's path or its tables, and its dotted keys and their values.
type Given = (Option<PathBuf>, String, String);
/// The threads, the device, and whether to show progress.
type Options = (Option<usize>, String, bool);
/// Each variable's name, axes, units, long name and values; each label's name, axes, long name and words; the attributes.
type Arrays = (
    Vec<(String, Vec<(String, usize)>, String, String, Py<PyByteArray>)>,
    Vec<(String, Vec<(String, usize)>, String, Vec<String>)>,
    Vec<(String, String)>,
);

fn raise(error: Error) -> PyErr {
    match error {
        Error::Refused(text) => CaseError::new_err(text),
        Error::Failed(text) => RunError::new_err(text),
        Error::Interrupted(text) => PyKeyboardInterrupt::new_err(text),
    }
}

fn table(json: &str) -> PyResult<toml::Table> {
    serde_json::from_str(json).map_err(|error| CaseError::new_err(format!("a case cannot hold this: {error}")))
}

fn assignments(json: &str) -> PyResult<Vec<String>> {
    Ok(table(json)?.into_iter().map(|(key, value)| format!("{key}={value}")).collect())
}

fn source((path, tables, overrides): Given) -> PyResult<(Source, Vec<String>)> {
    let source = match path {
        Some(path) => Source::find(&path),
        None => Source::parse("case", &table(&tables)?.to_string()),
    };
    Ok((source.map_err(raise)?, assignments(&overrides)?))
}

fn arrays(py: Python, records: &Records) -> Arrays {
    let variables = records.variables.iter().map(|(name, own)| {
        let values = PyByteArray::new(py, bytemuck::cast_slice(&own.values)).unbind();
        (name.clone(), own.axes.clone(), own.units.clone(), own.long_name.clone(), values)
    });
    let labels = records.labels.clone().into_iter().map(|(name, own)| (name, own.axes, own.long_name, own.values));
    (variables.collect(), labels.collect(), records.attributes.clone().into_iter().collect())
}

fn results(py: Python, outcome: &Outcome) -> (String, Arrays) {
    (outcome.summary.to_json(), arrays(py, &outcome.records))
}

/// Works in another thread, without the interpreter's lock. Python handles signals only in this one, so it looks for
/// them meanwhile, and raises theirs once the work has stopped.
fn interruptible<T: Send>(
    py: Python,
    (threads, device, progress): Options,
    work: impl FnOnce(&Host) -> Result<T, Error> + Send,
) -> PyResult<T> {
    py.detach(|| {
        let (mut host, (sender, receiver)) = (Host::new(threads, &device).map_err(raise)?, mpsc::channel::<()>());
        host.progress = progress;
        std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                let _alive = { sender };
                work(&host)
            })?;
            let mut signal = Ok(());
            while receiver.recv_timeout(SIGNAL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                signal = signal.and_then(|()| Python::attach(|py| py.check_signals()));
                host.stop.store(signal.is_err(), Ordering::Relaxed);
            }
            let result = worker.join().unwrap_or_else(|fault| Err(study::stopping::describe_fault(&*fault)));
            signal.and_then(|()| result.map_err(raise))
        })
    })
}

/// The resolved case, as JSON.
#[pyfunction]
fn resolve(py: Python, case: Given) -> PyResult<String> {
    let (source, overrides) = source(case)?;
    py.detach(|| Ok(source.resolve(&overrides).map_err(raise)?.to_json().to_string()))
}

#[pyfunction]
fn field_line(py: Python, case: Given, theta: Vec<f64>) -> PyResult<Vec<(&'static str, Vec<f64>)>> {
    let (source, overrides) = source(case)?;
    py.detach(|| source.resolve(&overrides).and_then(|case| case.field_line(&theta)).map_err(raise))
}

#[pyfunction]
fn run_case(
    py: Python,
    case: Given,
    options: Options,
    folder: Option<(PathBuf, bool, bool)>,
) -> PyResult<(String, Arrays)> {
    let (source, overrides) = source(case)?;
    let folder = folder.as_ref().map(|(path, resume, overwrite)| (&**path, Existing::of(*resume, *overwrite)));
    Ok(results(py, &interruptible(py, options, |host| host.run(&source.resolve(&overrides)?, folder))?))
}

/// Each point's summary or the reason that it has none, and the arrays.
#[pyfunction]
fn scan(py: Python, case: Given, options: Options, vary: &str, folder: Option<PathBuf>) -> PyResult<(String, Arrays)> {
    let (source, overrides) = source(case)?;
    let vary = table(vary)?.into_iter().map(|(key, values)| (key, values.as_array().cloned().unwrap_or_default()));
    let work = |host: &Host| host.scan((&source, &overrides), vary.collect(), folder.as_deref());
    let (points, records) = interruptible(py, options, work)?;
    let points: serde_json::Value = points.iter().map(|point| point.described(serde_json::json!({}))).collect();
    Ok((points.to_string(), arrays(py, &records)))
}

#[pyfunction]
fn predict(py: Python, case: Given, options: Options, folder: PathBuf) -> PyResult<(String, Arrays)> {
    let (source, overrides) = source(case)?;
    let found = interruptible(py, options, |host| host.predict((source, &overrides), &folder))?;
    Ok((found.summary.to_string(), arrays(py, &found.records.unwrap_or_default())))
}

#[pyclass(frozen)]
struct Tracker(Mutex<embedding::Tracker>);

#[pymethods]
impl Tracker {
    #[new]
    fn new(case: Given) -> PyResult<Self> {
        source(case).map(|(source, overrides)| Self(embedding::Tracker::new(source, overrides).into()))
    }

    /// The results, their derivatives, and the run that chose the grids unless an earlier call has given that.
    #[expect(clippy::type_complexity, reason = "it is a Python tuple")]
    fn run(
        &self,
        py: Python,
        options: Options,
        overrides: &str,
        keys: Vec<String>,
        follow: bool,
    ) -> PyResult<((String, Arrays), [Arrays; 2], Option<(String, Arrays)>)> {
        let overrides = assignments(overrides)?;
        let ((outcome, slopes), refined) = interruptible(py, options, |host| {
            let mut tracker = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            Ok((tracker.run(host, &overrides, &keys, follow)?, tracker.refined.take()))
        })?;
        Ok((results(py, &outcome), slopes.map(|own| arrays(py, &own)), refined.map(|own| results(py, &own))))
    }
}

/// The `gyrant` command. It takes over the process's signals and faults.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| cli::command(arguments, cluster::join))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{CaseError, RunError, Tracker, command, field_line, predict, resolve, run_case, scan};
}
