//! Backends under test.

use std::num::NonZeroUsize;
use std::time::Duration;

use tidemark_core::BackendKind::{Vulkan, Wgpu};
use tidemark_core::hecs::World;
use tidemark_core::scan::Scan;
use tidemark_core::scene::{Library, Scene};
use tidemark_core::{Backend, BackendKind, Engine, Frame, Readback, Runtime, Size};
use tidemark_cpu::{CpuBackend, simd_levels};
use tidemark_gpu::{Device, GpuBackend, Tuning};
use tidemark_vulkan::Validation;

/// Two threads and a timer.
pub fn runtime() -> Runtime {
    Runtime::native(2).unwrap()
}

/// The world of a still, from a scene file without its version.
pub fn world_of(scene: &str) -> World {
    spawn(
        Scene::from_toml("test", format!("version = 1\n{scene}").as_bytes()).unwrap(),
        None,
        true,
    )
}

/// The world of a scene, which may name one scan as `scan`.
pub fn spawn(mut scene: Scene, scan: Option<Scan>, is_still: bool) -> World {
    let runtime = runtime();
    let mut library = Library::without_files(&runtime);
    if let Some(scan) = scan {
        library.insert_scan("scan", scan);
    }
    scene.spawn(&mut library, is_still).unwrap()
}

/// One frame of a world, with depth.
pub fn draw(world: World, size: Size, backend: Box<dyn Backend>) -> Frame {
    let mut frame = Frame::default();
    Engine::new(world, size, backend, runtime())
        .draw(Readback::PixelsAndDepth, &mut frame)
        .unwrap();
    frame
}

/// Hands an engine another world, and draws it at a time on the clock.
pub fn still(engine: &mut Engine, world: World, size: Size, clock: Duration) -> Frame {
    let mut frame = Frame::default();
    engine.world = world;
    engine.size = size;
    engine.seek(clock);
    engine.draw(Readback::PixelsAndDepth, &mut frame).unwrap();
    frame
}

/// Makes backends of one kind.
pub struct Rig {
    /// The kind.
    pub kind: BackendKind,
    validation: Option<Validation>,
}

impl Rig {
    /// For backends of this kind.
    pub fn new(kind: BackendKind) -> Self {
        Self {
            kind,
            validation: std::env::var_os("TIDEMARK_VALIDATE").map(|_| Validation::default()),
        }
    }

    /// Runs a test. With `TIDEMARK_VALIDATE` set, Vulkan must stay silent under synchronization
    /// validation.
    pub fn run(kind: BackendKind, test: fn(&Self)) {
        let rig = Self::new(kind);
        test(&rig);
        let messages = rig.validation_messages();
        assert!(messages.is_empty(), "{}", messages.join("\n\n"));
    }

    /// What the validation layer has said since the last call.
    pub fn validation_messages(&self) -> Vec<String> {
        self.validation
            .as_ref()
            .map_or(Vec::new(), Validation::take_messages)
    }

    /// The best GPU of this kind.
    pub fn device(&self) -> Box<dyn Device> {
        if self.kind == BackendKind::Wgpu {
            let adapters = pollster::block_on(tidemark_wgpu::adapters()).unwrap();
            let best = adapters
                .iter()
                .min_by_key(|adapter| adapter.description.kind)
                .unwrap();
            return Box::new(pollster::block_on(best.open()).unwrap());
        }
        let adapters = tidemark_vulkan::adapters(self.validation.as_ref()).unwrap();
        Box::new(
            adapters
                .iter()
                .min_by_key(|adapter| adapter.description.kind)
                .unwrap()
                .open(None)
                .unwrap(),
        )
    }

    /// The backend as a user gets it.
    pub fn backend(&self) -> Box<dyn Backend> {
        match self.kind {
            BackendKind::Cpu => Box::new(CpuBackend::new(runtime())),
            _ => Box::new(GpuBackend::new(self.device(), runtime())),
        }
    }

    /// A backend whose waves are so small that occlusion culling skips all that it can.
    pub fn in_small_waves(&self) -> Box<dyn Backend> {
        if self.kind == BackendKind::Cpu {
            return Box::new(CpuBackend::new(runtime()).with_wave_chunks(NonZeroUsize::MIN));
        }
        let tuning = Tuning {
            wave_chunks: 4,
            ..Tuning::SOFTWARE
        };
        Box::new(GpuBackend::with_tuning(self.device(), tuning, runtime()))
    }

    /// The CPU backend at every SIMD level. Or a GPU backend in each shape: as it is, and with
    /// waves, pages, slices, lists and segments so small that a small scan crosses every boundary.
    ///
    /// The GPU backends share their passes, so each takes half of these tunings unless
    /// `TIDEMARK_ALL_TUNINGS` is set.
    pub fn variants(&self) -> Vec<(String, Box<dyn Backend>)> {
        let named =
            |detail: &str, backend: Box<dyn Backend>| (format!("{}-{detail}", self.kind), backend);
        if self.kind == BackendKind::Cpu {
            let backends = simd_levels()
                .into_iter()
                .map(|level| Box::new(CpuBackend::with_level(runtime(), level)));
            return backends
                .map(|backend| named(&backend.adapter().driver.clone(), backend))
                .collect();
        }
        let cramped = |tuning| Tuning {
            wave_chunks: 2,
            slice_items: 700,
            pairs_per_item: 2,
            pairs_per_tile: 0,
            segment_entries: 20,
            pairs_per_segment: 2,
            sort_group_keys: 100,
            page_bytes: 50_000,
            ..tuning
        };
        let tunings = [
            (Vulkan, "hardware", Tuning::HARDWARE),
            (Wgpu, "software", Tuning::SOFTWARE),
            (Wgpu, "cramped-hardware", cramped(Tuning::HARDWARE)),
            (Vulkan, "cramped-software", cramped(Tuning::SOFTWARE)),
        ];
        let wants_all = std::env::var_os("TIDEMARK_ALL_TUNINGS").is_some();
        tunings
            .into_iter()
            .filter(|&(kind, ..)| wants_all || kind == self.kind)
            .map(|(_, name, tuning)| {
                let backend = GpuBackend::with_tuning(self.device(), tuning, runtime());
                named(name, Box::new(backend))
            })
            .collect()
    }
}
