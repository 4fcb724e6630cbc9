//! The command line. Scripts depend on these spellings.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand, value_parser};
use glam::DVec3;
use tidemark_backends::Choice;
use tidemark_core::colour::Srgb;
use tidemark_core::components::Inspection;
use tidemark_core::scan::UpAxis;
use tidemark_core::scene::Scene;
use tidemark_core::{BackendKind, Runtime, Size, apps};

use crate::camera_args::CameraArgs;
use crate::convert_args::ConvertArgs;
use crate::model_args::ModelArgs;
use crate::output::OutputArgs;
use crate::profile::ProfileArgs;
use crate::values::{self, Wanted};
use crate::views_args::ViewsArgs;
use crate::water_args::WaterArgs;

const EXAMPLES: &str = "Examples:
  tidemark water
  tidemark scan.spz --backend vulkan --tracy
  tidemark render water -o water.png --time 5 --pitch -0.22
  tidemark render scan.spz -o scan.png --size 1280x720
  tidemark render splat --frames 0..900 -o 'turn%04d.png'
  tidemark render scan.ply --cameras sparse/0 -o 'views/{name}.png'
  tidemark bench scan.ply --report scan.html";

/// Draws shallow water, Gaussian-splat scans and meshes on the CPU, wgpu or Vulkan.
#[derive(Parser)]
#[command(name = "tidemark", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) view: ViewArgs,
}

impl Cli {
    /// A mistyped command would pass for a subject, and the error would then be about the next
    /// word.
    pub(crate) fn read() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            let is_no_subject = |word: &String| {
                word.chars().all(char::is_alphabetic)
                    && !apps::NAMES.contains(&word.as_str())
                    && !Path::new(word).exists()
            };
            if error.use_stderr()
                && std::env::args_os()
                    .nth(1)
                    .and_then(|it| it.into_string().ok())
                    .is_some_and(|it| is_no_subject(&it))
            {
                Command::augment_subcommands(clap::Command::new("tidemark")).get_matches();
            }
            error.exit()
        })
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show a subject in a window (the default)
    View(ViewArgs),
    /// Write a picture, a range of frames, or each view of a camera file
    Render(RenderArgs),
    /// Merge, edit and thin scans, and write them in another format
    Convert {
        #[command(flatten)]
        args: ConvertArgs,
        #[command(flatten)]
        threads: Threads,
    },
    /// Write a static web site that streams a subject
    Publish(PublishArgs),
    /// Time the backends side by side
    Bench(BenchArgs),
    /// Test and time every GPU, and write a report to send us
    Check(CheckArgs),
    /// Print the frame graph, for Graphviz
    Graph(GraphArgs),
    /// Describe a scan, a model or a scene
    Info(InfoArgs),
    /// List each backend and adapter, or why it is unavailable
    Backends(BackendsArgs),
    /// Print a script that completes commands and options in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub(crate) fn search_folders(&self) -> &[String] {
        match self {
            Self::View(args) => &args.still.common.search.folders,
            Self::Render(args) => &args.still.common.search.folders,
            Self::Publish(args) => &args.common.search.folders,
            Self::Bench(args) => &args.common.search.folders,
            Self::Graph(args) => &args.common.search.folders,
            Self::Info(args) => &args.search.folders,
            _ => &[],
        }
    }
}

#[derive(Args)]
pub(crate) struct ViewArgs {
    /// An app (core, scene, water, splat), a scan, a glTF model, a scene file, or a PNG that
    /// Tidemark wrote
    #[arg(default_value = "splat")]
    pub(crate) subject: PathBuf,
    /// Stop after this many frames, 16667 microseconds apart, and print the hash of the last
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(crate) frames: Option<u32>,
    /// Save the last frame, as .png or .ppm
    #[arg(long, value_name = "FILE")]
    pub(crate) dump: Option<PathBuf>,
    /// Keep hard pixels when a frame is scaled to the window
    #[arg(long)]
    pub(crate) crisp: bool,
    /// Draw without waiting for the display
    #[arg(long)]
    pub(crate) no_vsync: bool,
    #[command(flatten)]
    pub(crate) still: StillArgs,
    #[command(flatten)]
    pub(crate) profile: ProfileArgs,
}

#[derive(Args)]
pub(crate) struct GraphArgs {
    /// An app (core, scene, water, splat), a scan, a glTF model, a scene file, or a PNG that
    /// Tidemark wrote
    pub(crate) subject: PathBuf,
    #[command(flatten)]
    pub(crate) common: CommonArgs,
}

#[derive(Args)]
pub(crate) struct StillArgs {
    /// auto, cpu, wgpu or vulkan; auto takes a real GPU if there is one
    #[arg(long, env = "TIDEMARK_BACKEND", default_value = "auto", value_parser = values::backend)]
    pub(crate) backend: Wanted,
    /// The clock of a still, or at a window's start [default: 0, or the scene's own]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, allow_hyphen_values = true)]
    pub(crate) time: Option<f64>,
    #[command(flatten)]
    pub(crate) common: CommonArgs,
    #[command(flatten)]
    pub(crate) views: ViewsArgs,
}

#[derive(Args)]
pub(crate) struct RenderArgs {
    /// An app (core, scene, water, splat), a scan, a glTF model, a scene file, or a PNG that
    /// Tidemark wrote
    pub(crate) subject: PathBuf,
    #[command(flatten)]
    pub(crate) outputs: OutputArgs,
    /// Draw frames A to B, without B; frame N is at N / fps seconds
    #[arg(long, value_name = "A..B", value_parser = values::frames, conflicts_with_all = ["time", "cameras"])]
    pub(crate) frames: Option<Range<u32>>,
    /// Frames in a second
    #[arg(long, default_value = "60", value_parser = values::positive)]
    pub(crate) fps: f64,
    #[command(flatten)]
    pub(crate) still: StillArgs,
    /// Multiplies the size of each view, such as 0.25; --size gives them all one size instead
    #[arg(long, value_name = "FACTOR", value_parser = values::positive, requires = "cameras", conflicts_with = "size", help_heading = "Camera files")]
    pub(crate) scale: Option<f64>,
    /// Let an output replace one of the photos
    #[arg(long, requires = "cameras", help_heading = "Camera files")]
    pub(crate) overwrite: bool,
    #[command(flatten)]
    pub(crate) profile: ProfileArgs,
}

#[derive(Args)]
pub(crate) struct PublishArgs {
    /// An app (core, scene, water, splat), a scan, a glTF model, a scene file, or a PNG that
    /// Tidemark wrote
    pub(crate) subject: PathBuf,
    /// The site's folder, which must be new or empty
    #[arg(short, long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    pub(crate) output: PathBuf,
    /// The page's title [default: the subject's name]
    #[arg(long, value_name = "TEXT")]
    pub(crate) title: Option<String>,
    /// The page that `cargo xtask web` builds [default: web, beside this program or its folder]
    #[arg(long, env = "TIDEMARK_PAGE", value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    pub(crate) page: Option<PathBuf>,
    /// The clock at the start [default: 0, or the scene's own]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, allow_hyphen_values = true)]
    pub(crate) time: Option<f64>,
    #[command(flatten)]
    pub(crate) common: CommonArgs,
}

#[derive(Args)]
pub(crate) struct BenchArgs {
    /// An app (core, scene, water, splat), a scan, a glTF model, a scene file, or a PNG that
    /// Tidemark wrote
    pub(crate) subject: PathBuf,
    /// The backends to time, such as cpu,vulkan [default: all that are available]
    #[arg(long, env = "TIDEMARK_BACKEND", value_delimiter = ',', value_parser = values::backend)]
    pub(crate) backend: Vec<Wanted>,
    /// Frames to time on each
    #[arg(long, default_value_t = 180, value_parser = value_parser!(u32).range(1..))]
    pub(crate) frames: u32,
    /// The clock at the first frame [default: 0, or the scene's own]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, allow_hyphen_values = true)]
    pub(crate) time: Option<f64>,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// Also write a page with plots and pictures
    #[arg(long, value_name = "FILE.html", value_parser = values::ending_in("html"))]
    pub(crate) report: Option<PathBuf>,
    /// Show what has changed since the run that printed this with --json
    #[arg(long, value_name = "OLD.json")]
    pub(crate) baseline: Option<PathBuf>,
    /// Fail if a backend's median frame is this much slower than the baseline's, and by more than
    /// noise
    #[arg(long, value_name = "PERCENT", requires = "baseline", value_parser = values::percent)]
    pub(crate) threshold: Option<f64>,
    #[command(flatten)]
    pub(crate) common: CommonArgs,
    #[command(flatten)]
    pub(crate) profile: ProfileArgs,
}

#[derive(Args)]
pub(crate) struct InfoArgs {
    /// A scan, a glTF model, a scene file, or a PNG that Tidemark wrote
    pub(crate) file: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) threads: Threads,
    #[command(flatten)]
    search: Search,
}

#[derive(Args)]
struct Search {
    /// Also look here for the files of a PNG's scene; give it once for each folder
    #[arg(long = "search", value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    folders: Vec<String>,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// The report
    #[arg(
        short,
        long,
        value_name = "FILE.json",
        default_value = "tidemark-check.json"
    )]
    #[arg(value_parser = values::ending_in("json"))]
    pub(crate) output: PathBuf,
    /// Only the GPUs with this in their names
    #[arg(long, value_name = "NAME")]
    pub(crate) adapter: Option<String>,
    /// Only these subjects, such as scan,water
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) only: Vec<String>,
    /// The frame, in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080")]
    pub(crate) size: Size,
    /// Frames to time for each subject [default: 60, or 2 on a software GPU]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(crate) frames: Option<u32>,
    /// How long one subject may take before its driver counts as hung
    #[arg(long, value_name = "SECONDS", default_value = "180", value_parser = values::seconds)]
    pub(crate) timeout: f64,
}

#[derive(Args)]
pub(crate) struct BackendsArgs {
    /// Only this backend: cpu, wgpu or vulkan
    #[arg(long, default_value = "auto", hide_default_value = true, value_parser = values::backend)]
    pub(crate) backend: Wanted,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Threads {
    /// CPU threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub(crate) fn runtime(&self) -> Result<Runtime> {
        Runtime::native(self.threads.unwrap_or(0).into()).context("cannot start threads")
    }
}

#[derive(Args)]
pub(crate) struct CommonArgs {
    /// Part of a GPU's name, as `tidemark backends` lists it
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    pub(crate) threads: Threads,
    #[command(flatten)]
    search: Search,
    /// The frame, in pixels [default: the scene's own, or 640x360; in a window, its own]
    #[arg(long, value_name = "WxH")]
    pub(crate) size: Option<Size>,
    /// The camera's position; y is up [default: where the subject fits]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true, help_heading = "Camera")]
    eye: Option<DVec3>,
    /// The point that it looks at [default: the subject's middle]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true, help_heading = "Camera")]
    target: Option<DVec3>,
    #[command(flatten)]
    camera: CameraArgs,
    /// Nothing nearer is drawn [default: close enough to keep all that is in view]
    #[arg(long, value_name = "DISTANCE", value_parser = values::positive, allow_hyphen_values = true, help_heading = "Camera")]
    pub(crate) near: Option<f64>,
    /// The file's axis that points up: y, -y, z or -z [default: the file's hint, or its format's
    /// habit]
    #[arg(
        long,
        value_name = "AXIS",
        allow_hyphen_values = true,
        help_heading = "Scans and models"
    )]
    up_axis: Option<UpAxis>,
    /// The colour behind everything
    #[arg(long, value_name = "RRGGBB", help_heading = "Scans and models")]
    background: Option<Srgb>,
    /// Leave the background out, and write alpha
    #[arg(long, conflicts_with = "background", help_heading = "Scans and models")]
    transparent: bool,
    /// The highest band of spherical harmonics to draw
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=4), help_heading = "Scans and models")]
    sh_degree: Option<u32>,
    /// Draw only the splats in this box, in the file's own coordinates
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", value_parser = values::corners, allow_hyphen_values = true, help_heading = "Scans and models")]
    crop: Option<[f64; 6]>,
    /// Draw only the splats in this sphere
    #[arg(long, value_name = "X,Y,Z,RADIUS", value_parser = values::sphere, allow_hyphen_values = true, help_heading = "Scans and models")]
    crop_sphere: Option<[f64; 4]>,
    /// Draw scans as points, by depth, or by level of detail: points, depth or lod
    #[arg(long, value_name = "WHAT", help_heading = "Scans and models")]
    inspect: Option<Inspection>,
    /// Draw at most this many splats a frame, such as 1000000 or 1.5M [default: all; a window
    /// chooses its own]
    #[arg(long, value_name = "N", value_parser = values::count, help_heading = "Scans and models")]
    pub(crate) budget: Option<u32>,
    /// The memory for a streamed scan's parts, in a window or with --budget: megabytes, or such as
    /// 4G [default: 2500]
    #[arg(long, value_name = "MB", value_parser = values::megabytes, help_heading = "Scans and models")]
    pub(crate) memory: Option<u32>,
    #[command(flatten)]
    models: ModelArgs,
    #[command(flatten)]
    water: WaterArgs,
}

impl CommonArgs {
    pub(crate) fn choice(&self, backend: Option<BackendKind>) -> Choice {
        Choice {
            backend,
            adapter: self.adapter.clone(),
        }
    }

    /// Replaces what the options name, and leaves the rest.
    pub(crate) fn apply(&self, scene: &mut Scene) -> Result<()> {
        if self.eye.is_some() || self.target.is_some() || self.water.pitch.is_some() {
            scene.leave_path()?;
        }
        let camera = &mut scene.camera;
        camera.eye = self.eye.or(camera.eye);
        camera.target = self.target.or(camera.target);
        camera.near = self.near.or(camera.near);
        self.camera.apply(scene, self.size);
        scene.background = self.background.or(scene.background);
        scene.transparent = self.transparent || (scene.transparent && self.background.is_none());
        scene.inspect = self.inspect.or(scene.inspect);
        scene.budget = self.budget.or(scene.budget);
        scene.memory = self.memory.or(scene.memory);
        for entity in scene
            .entities
            .iter_mut()
            .filter(|it| it.scan.is_some() || it.model.is_some())
        {
            entity.up_axis = self.up_axis.or(entity.up_axis);
            if entity.scan.is_some() {
                entity.sh_degree = self.sh_degree.or(entity.sh_degree);
                entity.crop = self.crop.or(entity.crop);
                entity.crop_sphere = self.crop_sphere.or(entity.crop_sphere);
            }
        }
        if self.background.is_some() {
            scene.light.environment_background = None;
        }
        self.models.apply(scene)?;
        self.water.apply(scene)
    }
}
