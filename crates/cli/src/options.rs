//! The commands and their options. Their doc comments are the help.

use crate::flags;
use crate::tasks::Work;
use clap::{Args, Parser, Subcommand, ValueEnum};
use parallel::placement::Network;
use run::Existing;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use study::compare::Method;
use study::scan::Axis;

const MOST_RANKS: usize = 20_000_000;

/// Kinetic plasma simulation. Start with `gyrant run cyclone`.
#[derive(Parser)]
#[command(
    name = "gyrant",
    version,
    after_help = "Exit status: 0 done; 1 failed; 2 bad input, nothing was run; 3 stopped, and can be resumed."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Threads in each rank [default: its share of the cores that it may use]
    #[arg(long, global = true, value_name = "N", value_parser = flags::count::<4096>)]
    pub threads: Option<usize>,
    /// Where to compute
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t = Device::Cpu)]
    pub device: Device,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Device {
    Cpu,
    Cuda,
    Opencl,
}

#[derive(Subcommand)]
pub enum Command {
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
    /// Map the fastest linear mode over radius and ky or, in a stellarator, over field lines and kx
    Survey(SurveyOptions),
    /// Find the steady profiles that the sources sustain
    Predict(StudyOptions),
    /// Describe and plot an equilibrium, a profile file or a case's field line
    Inspect(InspectOptions),
    /// Print the case that is equivalent to an input of GKV, GS2, stella, GX, CGYRO, GENE, GKW, TGLF, GTC or GTC-P
    Import {
        #[arg(value_parser = flags::path())]
        file: PathBuf,
        /// Leave out the settings that cannot be carried over
        #[arg(long)]
        allow_partial: bool,
    },
    /// Write a run as IMAS gyrokinetics_local and VTK, or its surface as another code's input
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
    #[arg(long, value_parser = flags::method(), ignore_case = true, value_delimiter = ',')]
    pub methods: Vec<Method>,
    /// Repeat it at these values of physics.rho_star, with the same ky
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub rho_star: Vec<f64>,
}

#[derive(Args)]
pub struct SurveyOptions {
    #[command(flatten)]
    pub study: StudyOptions,
    /// Values of rho_toroidal [default: 0.2 to 0.9 in a tokamak, and the case's own surface in a stellarator]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub radii: Vec<f64>,
    /// [default: twelve from 0.1 to 32 with kinetic electrons, and otherwise those of one scale]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub ky: Vec<f64>,
}

#[derive(Args)]
pub struct InspectOptions {
    #[arg(value_parser = flags::path())]
    pub file: PathBuf,
    /// The surface's normalised flux: toroidal for VMEC and DESC, and otherwise poloidal
    #[arg(long, default_value_t = 0.5, allow_negative_numbers = true)]
    pub flux: f64,
    /// In seconds, for an IMAS file that holds several times
    #[arg(long, allow_negative_numbers = true)]
    pub time: Option<f64>,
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
    Cgyro,
    Gs2,
    Stella,
    Gx,
    Tglf,
}

#[derive(Args)]
pub struct ExportOptions {
    /// A run's folder or, for another code's input, a case file
    #[arg(value_parser = flags::path())]
    pub run: PathBuf,
    /// [default: imas and vtk, where they apply]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<ExportFormat>,
    /// [default: export/ in the run's folder, or here for a case file]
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
    pub fn folder(&self) -> Option<&FolderOptions> {
        match self {
            Self::Run(options) => Some(&options.folder),
            Self::Scan { options, .. } | Self::Converge { options, .. } => Some(&options.folder),
            Self::Predict(options) => Some(&options.folder),
            Self::Compare(options) => Some(&options.study.folder),
            Self::Survey(options) => Some(&options.study.folder),
            _ => None,
        }
    }

    pub fn work(&self) -> Work<'_> {
        match (self, self.folder().map(|folder| folder.out.as_deref())) {
            (_, Some(None)) => Work::SharedInDefaultFolder,
            (_, Some(out)) => Work::Shared(out),
            (Self::Verify { out, .. }, _) => Work::Shared(out.as_deref()),
            (Self::Bench { .. }, _) => Work::Shared(None),
            _ => Work::Single,
        }
    }
}
