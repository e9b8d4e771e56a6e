//! From the arguments to a command, and from its result to the exit status.

use crate::commands::{self, listing, studies};
use crate::invocation::Invocation;
use crate::options::{Cli, Command, Device, FolderOptions};
use crate::tasks::{self, Join, Work};
use clap::{CommandFactory, Parser};
use device::{Fault, Runtime};
use parallel::{Communicator, World};
use run::{Error, Note};
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;
use study::stopping;

fn dispatch(cli: &Cli, world: &World) -> Result<(), Error> {
    numerics::simd::chosen_level().map_err(Error::Refused)?;
    // A rank cannot tell being held up from waiting for another's checkpoint.
    let stoppable = cli.command.folder().is_some() || matches!(cli.command, Command::Verify { .. });
    if stoppable && world.communicator.ranks() == 1 {
        stopping::start_backstop(cli.command.folder().and_then(FolderOptions::deadline))?;
    }
    let runtime = match cli.device {
        Device::Cpu => None,
        Device::Cuda => Some(Runtime::Cuda),
        Device::Opencl => Some(Runtime::Opencl),
    };
    let device = runtime.map(|runtime| study::accelerator::open(runtime, world)).transpose()?;
    let (together, alone) =
        (Invocation { world, threads: cli.threads, device: device.as_ref(), json: cli.json }, world.alone());
    if let Some(own) = device.as_ref().map(device::Device::description).filter(|own| own.is_cpu) {
        together.note(Note::Information(format!(
            "OpenCL has no GPU here, so its kernels run on {}. --device cpu is faster",
            own.name
        )));
    }
    let on_root = |command: &dyn Fn(&Invocation) -> Result<(), Error>| {
        let result = if together.all().is_root() { command(&Invocation { world: &alone, ..together }) } else { Ok(()) };
        together.all().agree(result, Error::Refused)
    };
    match &cli.command {
        Command::Run(options) => commands::run::command(&together, options),
        Command::Examples { name } => on_root(&|root| listing::examples(root, name.as_deref())),
        Command::Check(options) => on_root(&|root| commands::check::command(root, options)),
        Command::Scan { options, vary } => studies::scan(&together, options, vary),
        Command::Converge { options, tolerance } => studies::converge(&together, options, *tolerance),
        Command::Compare(options) => studies::compare(&together, options),
        Command::Predict(options) => studies::predict(&together, options),
        Command::Survey(options) => studies::survey(&together, options),
        Command::Schema { markdown } => listing::schema(&together, *markdown),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "gyrant", &mut script);
            together.print(&String::from_utf8_lossy(&script))
        }
        Command::Inspect(options) => on_root(&|root| commands::inspect::command(root, options)),
        Command::Import { file, allow_partial } => {
            on_root(&|root| commands::import::command(root, file, *allow_partial))
        }
        Command::Export(options) => on_root(&|root| commands::export::command(root, options)),
        Command::Report { run } => on_root(&|root| commands::run::report(root, run)),
        Command::Verify { name, out, equilibria } => {
            commands::verify::command(&together, name.as_deref(), out.as_deref(), equilibria.as_deref())
        }
        Command::Devices { compile } => on_root(&|root| commands::devices::command(root, *compile)),
        Command::Bench { name } => commands::bench::command(&together, name.as_deref()),
    }
}

fn complain(message: &str) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// A fault ends every rank at once, since the others may be waiting for this one.
fn report_faults(all: Communicator) {
    std::panic::set_hook(Box::new(move |fault| {
        if let Some(place) = fault.location().filter(|_| !fault.payload().is::<Fault>()) {
            complain(&format!("internal fault at {place}"));
        }
        complain(&format!("error: {}", stopping::describe_fault(fault.payload())));
        all.abort(1)
    }));
}

fn exit_status(world: &World, parsed: &Result<Cli, clap::Error>) -> u8 {
    let speaks = world.communicator.is_root();
    match parsed.as_ref().map(|cli| dispatch(cli, world)) {
        Ok(Ok(())) => 0,
        Ok(Err(error)) => {
            let (kind, status) = match error {
                Error::Failed(_) => ("error", 1),
                Error::Refused(_) => ("error", 2),
                Error::Interrupted(_) => ("stopped", 3),
            };
            speaks.then(|| complain(&format!("{kind}: {error}")));
            status
        }
        Err(usage) => {
            speaks.then(|| usage.print());
            usage.exit_code() as u8
        }
    }
}

/// The whole program, with this process's arguments.
pub fn main(join: Join) -> ExitCode {
    match command(std::env::args_os().collect(), join) {
        3 => {
            let _ = std::io::stdout().flush();
            stopping::leave(None)
        }
        status => status.into(),
    }
}

/// Returns the exit status.
pub fn command(arguments: Vec<OsString>, join: Join) -> u8 {
    let parsed = Cli::try_parse_from(arguments);
    let work = parsed.as_ref().map_or(Work::Single, |cli| cli.command.work());
    // A launcher kills all tasks when one fails, so none may leave before the first has spoken.
    let world = match tasks::join(work, join) {
        Ok(world) => world,
        Err(error) => {
            if error.first {
                complain(&format!("error: {}", error.message))
            } else {
                std::thread::sleep(Duration::from_secs(1))
            }
            return 2;
        }
    };
    report_faults(world.communicator.clone());
    let status = exit_status(&tasks::by_folder(&world, work), &parsed);
    world.communicator.any([false]);
    drop(std::panic::take_hook());
    status
}
