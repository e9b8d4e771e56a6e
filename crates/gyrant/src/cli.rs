//! The command line.

use crate::commands;
use crate::commands::compare::Method;
use crate::commands::scan::Axis;
use crate::error::Error;
use crate::invocation::Invocation;
use crate::tasks::{self, Work};
use crate::{flags, stopping};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use device::{Fault, Runtime};
use parallel::placement::Network;
use parallel::{Communicator, World};
use run::{Existing, Note};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

const MOST_RANKS: usize = 20_000_000;

/// Kinetic plasma simulation. Start with `gyrant run cyclone`.
#[derive(Parser)]
#[command(
    name = "gyrant",
    version,
    after_help = "Exit status: 0 done; 1 failed; 2 bad input, nothing was run; 3 stopped, and can be resumed."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Threads in each rank [default: its share of the cores that it may use]
    #[arg(long, global = true, value_name = "N", value_parser = flags::count::<4096>)]
    threads: Option<usize>,
    /// Where to compute
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t = Device::Cpu)]
    device: Device,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Device {
    Cpu,
    Cuda,
    Opencl,
}

#[derive(Subcommand)]
enum Command {
    /// Run a case file, or an example by name
    Run(RunOptions),
    /// List the examples, or print one to start from
    Examples { name: Option<String> },
    /// Validate a case and print it resolved, with the memory and time that it needs
    Check(CheckOptions),
    /// Run a case for every combination of the values of some keys
    Scan {
        #[command(flatten)]
        options: StudyOptions,
        /// A key and its values, as KEY=A,B,C or KEY=FROM:TO:COUNT
        #[arg(long, value_name = "KEY=VALUES", required = true, value_parser = Axis::parse)]
        vary: Vec<Axis>,
    },
    /// Refine each numerical setting; give the answer with its error, and the cheapest adequate grid
    Converge {
        #[command(flatten)]
        options: StudyOptions,
        /// The relative error that is adequate [default: 0.01, or 0.1 for turbulence]
        #[arg(long)]
        tolerance: Option<f64>,
    },
    /// Run one plasma with every gyrokinetic method that can, and overlay the results
    Compare(CompareOptions),
    /// Describe and plot an equilibrium, a profile file or a case's field line
    Inspect(InspectOptions),
    /// Print the case that is equivalent to an input of GKV, GS2, stella, GX, CGYRO, GENE, GTC or GTC-P
    Import {
        #[arg(value_parser = flags::path())]
        file: PathBuf,
        /// Leave out the settings that cannot be carried over
        #[arg(long)]
        allow_partial: bool,
    },
    /// Write a run as IMAS gyrokinetics_local, and its fields as VTK
    Export(ExportOptions),
    /// Redraw the report and plots of a run's folder
    Report {
        #[arg(value_parser = flags::path())]
        run: PathBuf,
    },
    /// Run physics benchmarks against their references
    Verify {
        /// One benchmark, or `all` [default: all but the long ones]
        name: Option<String>,
        /// Keep the long runs in this folder, and resume them from it
        #[arg(long, value_name = "DIR", value_parser = flags::path())]
        out: Option<PathBuf>,
        /// The folder of the VMEC files that some benchmarks read
        #[arg(long, value_name = "DIR", value_parser = flags::path())]
        equilibria: Option<PathBuf>,
    },
    /// Measure speed against this machine's ceilings
    Bench { name: Option<String> },
    /// List the GPUs that --device can use
    Devices {
        /// Compile every kernel for an NVIDIA architecture such as sm_90, which needs no GPU, and give its registers
        #[arg(long, value_name = "sm_N", value_parser = flags::architecture)]
        compile: Option<u32>,
    },
    /// Print the JSON Schema of a case file, for an editor
    Schema {
        /// Print the key reference instead
        #[arg(long)]
        markdown: bool,
    },
    /// Print a shell's completions of this command
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct CaseOptions {
    /// A case file, or the name of an example
    #[arg(value_parser = flags::path())]
    pub case: PathBuf,
    /// Override a key, such as species.ion.temperature_gradient=9
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Args)]
pub struct CheckOptions {
    #[command(flatten)]
    pub case: CaseOptions,
    /// Processes to plan for
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = flags::count::<MOST_RANKS>)]
    pub ranks: usize,
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = flags::count::<4096>)]
    pub ranks_per_node: usize,
    /// torus:8x8x16, or switch:32 for that many nodes on each switch [default: the most compact torus]
    #[arg(long)]
    pub network: Option<Network>,
    /// Write the segmented placement, for `mpirun --rankfile`
    #[arg(long, value_name = "FILE", value_parser = flags::path())]
    pub rank_file: Option<PathBuf>,
}

#[derive(Args)]
pub struct FolderOptions {
    /// The folder for the results [default: under runs/, by the case's name]
    #[arg(long, value_name = "DIR", value_parser = flags::path())]
    pub out: Option<PathBuf>,
    /// Continue the run in the folder, or start it if there is none
    #[arg(long, conflicts_with = "overwrite")]
    pub resume: bool,
    /// Replace the run in the folder; files that Gyrant did not write are kept
    #[arg(long)]
    pub overwrite: bool,
    /// Write a checkpoint and stop after this long: seconds, 90m, 2h, 01:30:00 or 1-12:00:00
    #[arg(long, value_name = "TIME", value_parser = flags::wall_time)]
    pub max_wall_time: Option<Duration>,
    #[arg(skip = Instant::now())]
    started: Instant,
}

impl FolderOptions {
    pub fn path(&self, name: &str) -> PathBuf {
        self.out.clone().unwrap_or_else(|| Path::new("runs").join(name))
    }

    pub fn existing(&self) -> Existing {
        Existing::of(self.resume, self.overwrite)
    }

    /// Counted from the start of the command.
    pub fn deadline(&self) -> Option<Instant> {
        self.max_wall_time.and_then(|limit| self.started.checked_add(limit))
    }
}

#[derive(Args)]
pub struct StudyOptions {
    #[command(flatten)]
    pub case: CaseOptions,
    #[command(flatten)]
    pub folder: FolderOptions,
}

#[derive(Args)]
pub struct CompareOptions {
    #[command(flatten)]
    pub study: StudyOptions,
    /// The first two are global PIC's meshes [default: all that can run the case]
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',')]
    pub methods: Vec<Method>,
    /// Repeat it at these values of physics.rho_star, with the same ky
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub rho_star: Vec<f64>,
}

#[derive(Args)]
pub struct InspectOptions {
    #[arg(value_parser = flags::path())]
    pub file: PathBuf,
    /// The surface's normalised flux: toroidal for VMEC, and otherwise poloidal
    #[arg(long, default_value_t = 0.5, allow_negative_numbers = true)]
    pub flux: f64,
    /// Also give R, Z and |B| at this straight-field-line angle and toroidal angle, in radians
    #[arg(long, value_name = "THETA,PHI", value_parser = flags::angles, allow_hyphen_values = true)]
    pub at: Vec<[f64; 2]>,
    /// The folder for the plots [default: runs/<file name>]
    #[arg(long, value_name = "DIR", value_parser = flags::path())]
    pub out: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ExportFormat {
    Imas,
    Vtk,
}

#[derive(Args)]
pub struct ExportOptions {
    /// A run's folder
    #[arg(value_parser = flags::path())]
    pub run: PathBuf,
    /// [default: each that applies]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<ExportFormat>,
    /// [default: export/ in the run's folder]
    #[arg(long, value_name = "DIR", value_parser = flags::path())]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub case: CaseOptions,
    #[command(flatten)]
    pub folder: FolderOptions,
    /// Write a timeline of all ranks and threads, which ui.perfetto.dev opens
    #[arg(long, value_name = "FILE", value_parser = flags::path())]
    pub trace: Option<PathBuf>,
}

impl Command {
    fn folder(&self) -> Option<&FolderOptions> {
        match self {
            Self::Run(options) => Some(&options.folder),
            Self::Scan { options, .. } | Self::Converge { options, .. } => Some(&options.folder),
            Self::Compare(options) => Some(&options.study.folder),
            _ => None,
        }
    }

    fn work(&self) -> Work<'_> {
        match (self, self.folder().map(|folder| folder.out.as_deref())) {
            (_, Some(None)) => Work::SharedInDefaultFolder,
            (_, Some(out)) => Work::Shared(out),
            (Self::Verify { out, .. }, _) => Work::Shared(out.as_deref()),
            (Self::Bench { .. }, _) => Work::Shared(None),
            _ => Work::Single,
        }
    }
}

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
    let device = runtime.map(|runtime| crate::accelerator::open(runtime, world)).transpose()?;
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
        Command::Examples { name } => on_root(&|root| commands::examples(root, name.as_deref())),
        Command::Check(options) => on_root(&|root| commands::check::command(root, options)),
        Command::Scan { options, vary } => commands::scan::command(&together, options, vary),
        Command::Converge { options, tolerance } => commands::converge::command(&together, options, *tolerance),
        Command::Compare(options) => commands::compare::command(&together, options),
        Command::Schema { markdown } => commands::schema::command(&together, *markdown),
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
        Command::Report { run } => on_root(&|root| commands::report(root, run)),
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
        complain(&format!("error: {}", crate::error::describe(fault.payload())));
        all.abort(1)
    }));
}

fn exit_status(world: &World, parsed: &Result<Cli, clap::Error>) -> u8 {
    let speaks = world.communicator.is_root();
    match parsed.as_ref().map(|cli| dispatch(cli, world)) {
        Ok(Ok(())) => 0,
        Ok(Err(error)) => {
            let kind = if matches!(error, Error::Interrupted(_)) { "stopped" } else { "error" };
            speaks.then(|| complain(&format!("{kind}: {error}")));
            error.exit_status()
        }
        Err(usage) => {
            speaks.then(|| usage.print());
            usage.exit_code() as u8
        }
    }
}

pub fn main() -> ExitCode {
    match command(std::env::args_os().collect()) {
        3 => {
            let _ = std::io::stdout().flush();
            stopping::leave(None)
        }
        status => status.into(),
    }
}

/// Returns the exit status.
pub fn command(arguments: Vec<OsString>) -> u8 {
    let parsed = Cli::try_parse_from(arguments);
    let work = parsed.as_ref().map_or(Work::Single, |cli| cli.command.work());
    // A launcher kills all tasks when one fails, so none may leave before the first has spoken.
    let world = match tasks::join(work) {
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
