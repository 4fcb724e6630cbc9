//! The CPU backend: each pass is a kernel that is generic over the SIMD level, which is chosen at
//! run time.
//!
//! A kernel shares its file and function names with its twin in `shaders/wgsl`. No result depends
//! on how work is cut among threads, so any number of them gives the same bytes.

#![forbid(unsafe_code)]

mod bins;
mod composite;
mod floats;
mod layer;
mod lens;
mod meshes;
mod open_blocks;
mod present;
mod simd;
mod splats;
mod swatch;
mod test_card;
mod texture;
mod water;

use std::sync::atomic::{AtomicBool, Ordering};

pub use fearless_simd::Level;
use layer::Layer;
use lens::Image;
pub use simd::simd_levels;
use tidemark_graph::convolution::Convolver;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::{
    Adapter, Backend, BackendKind, Depth, DeviceKind, Frame, FrameGraph, Handle, Pass, Readback,
    RenderError, Runtime, Texture, Wait,
};
use tidemark_layout::present::Present;
use tidemark_layout::texture::{Texel, texels};

/// Draws on the host's threads. A frame is finished when `submit` returns.
///
/// ```
/// use tidemark_cpu::CpuBackend;
/// use tidemark_graph::{Backend, DepthKinds, Frame, FrameGraph, Purpose, Runtime, Wait};
///
/// let mut graph = FrameGraph::default();
/// let empty = graph.splats(Purpose::Camera, graph.size, Default::default(), None, DepthKinds::NONE);
/// graph.composite(empty, Some(glam::Vec3::X));
///
/// let mut backend = CpuBackend::new(Runtime::default());
/// let mut frame = Frame::default();
/// backend.submit(&graph)?;
/// backend.collect(Wait::Yes, &mut frame)?;
/// assert_eq!(frame.pixels[0], [255, 0, 0, 255]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct CpuBackend {
    adapter: Adapter,
    machine: Machine,
    splats: splats::Renderer,
    ocean: water::Ocean,
    caustics: water::Caustics,
    radiance: water::Radiance,
    lines: Vec<Vec<Texel>>,
    convolver: Convolver,
    meshes: meshes::Renderer,
    presenter: present::Presenter,
    has_window: bool,
    screen: Vec<[u8; 4]>,
    layers: Vec<Layer>,
    opaque_targets: Vec<Vec<layer::MeshTile>>,
    shadow_maps: Vec<meshes::ShadowMap>,
    textures: Vec<Texture>,
    images: Vec<Image>,
    frame: Frame,
    /// The pending readback of `frame`, until it is collected.
    finished: Option<Readback>,
}

/// The thread pool and SIMD level that every kernel runs on.
struct Machine {
    runtime: Runtime,
    level: Level,
}

impl Machine {
    /// As [`Runtime::for_each_with`], for jobs that allocate. After a failure the rest are skipped.
    fn try_for_each_with<S: Default + Send, I: Iterator + Send>(
        &self,
        scratch: &mut Vec<S>,
        items: I,
        job: impl Fn(&mut S, I::Item) -> Result<(), OutOfMemory> + Sync,
    ) -> Result<(), OutOfMemory> {
        let has_failed = AtomicBool::new(false);
        self.runtime.for_each_with(scratch, items, |scratch, item| {
            if !has_failed.load(Ordering::Relaxed) && job(scratch, item).is_err() {
                has_failed.store(true, Ordering::Relaxed);
            }
        });
        if has_failed.into_inner() {
            Err(OutOfMemory)
        } else {
            Ok(())
        }
    }
}

impl CpuBackend {
    /// Uses the best SIMD level that this CPU has.
    pub fn new(runtime: Runtime) -> Self {
        Self::with_level(runtime, Level::new())
    }

    /// Uses one of [`simd_levels`].
    pub fn with_level(runtime: Runtime, level: Level) -> Self {
        let name = std::env::consts::ARCH.into();
        let driver = simd::name(level);
        Self {
            adapter: Adapter {
                backend: BackendKind::Cpu,
                name,
                kind: DeviceKind::Cpu,
                driver,
            },
            machine: Machine { runtime, level },
            splats: splats::Renderer::default(),
            ocean: water::Ocean::default(),
            caustics: water::Caustics::default(),
            radiance: water::Radiance::default(),
            lines: Vec::new(),
            convolver: Convolver::default(),
            meshes: meshes::Renderer::default(),
            presenter: present::Presenter::default(),
            has_window: false,
            screen: Vec::new(),
            layers: Vec::new(),
            opaque_targets: Vec::new(),
            shadow_maps: Vec::new(),
            textures: Vec::new(),
            images: Vec::new(),
            frame: Frame::default(),
            finished: None,
        }
    }

    /// Draws splats in waves of this many chunks, for occlusion culling. Every size draws the same
    /// picture, and one that is larger than the scans skips nothing.
    pub fn with_wave_chunks(mut self, chunks: std::num::NonZeroUsize) -> Self {
        self.splats.wave_chunks = Some(chunks.get());
        self
    }

    /// Draws screens as BGRA, and keeps them for [`swap_screen`](Self::swap_screen).
    pub fn for_window(self) -> Self {
        Self {
            has_window: true,
            ..self
        }
    }

    /// Swaps the last frame's screen for a buffer in which to draw the next.
    pub fn swap_screen(&mut self, screen: &mut Vec<[u8; 4]>) {
        std::mem::swap(&mut self.screen, screen);
    }

    /// What the last frame wrote to one of its textures.
    pub fn texture(&self, handle: Handle<Texture>) -> &Texture {
        &self.textures[handle.index()]
    }

    /// What the last frame wrote to one of its images.
    pub fn image(&self, handle: Handle<tidemark_graph::Image>) -> &[Texel] {
        self.images[handle.index()].texels()
    }

    fn fit_resources(&mut self, graph: &FrameGraph) -> Result<(), OutOfMemory> {
        memory::resize(&mut self.frame.pixels, graph.size.area(), [0; 4])?;
        floats::fit(graph, &mut self.frame)?;
        if !graph.is_presented() {
            self.screen.clear();
        }
        self.layers.resize_with(graph.layers.len(), Layer::default);
        self.opaque_targets
            .resize_with(graph.opaque_targets.len(), Vec::new);
        self.shadow_maps
            .resize_with(graph.shadow_maps.len(), Default::default);
        self.images.resize_with(graph.images.len(), Image::default);
        self.images
            .iter_mut()
            .zip(&graph.images)
            .try_for_each(|(image, &size)| image.resize(size))?;
        self.textures
            .resize_with(graph.textures.len(), Texture::default);
        for (texture, &top) in self
            .textures
            .iter_mut()
            .zip(&graph.textures)
            .filter(|(texture, top)| texture.top() != **top)
        {
            memory::claim(texels(top) * size_of::<Texel>())?;
            *texture = Texture::new(top);
        }
        Ok(())
    }

    fn draw(&mut self, graph: &FrameGraph) -> Result<(), RenderError> {
        self.fit_resources(graph).map_err(no_room)?;
        graph
            .passes
            .iter()
            .try_for_each(|pass| self.run(pass, graph))
    }

    fn run(&mut self, pass: &Pass, graph: &FrameGraph) -> Result<(), RenderError> {
        let _span = tracing::info_span!("pass", name = pass.name()).entered();
        let Self {
            machine,
            layers,
            opaque_targets,
            shadow_maps,
            textures,
            images,
            frame,
            ..
        } = self;
        let mut stopwatch = machine.runtime.stopwatch();
        match pass {
            Pass::TestCard(card) => test_card::draw(machine, card, &mut frame.pixels),
            Pass::Shadows { cascades, map } => self.meshes.draw_shadows(
                machine,
                graph,
                cascades,
                graph.shadow_maps[map.index()],
                &mut shadow_maps[map.index()],
            )?,
            Pass::Meshes(pass) => {
                let shadows = pass.shadows.map(|map| &shadow_maps[map.index()]);
                self.meshes.draw(
                    machine,
                    graph,
                    pass,
                    shadows,
                    &mut opaque_targets[pass.opaque.index()],
                )?;
            }
            Pass::Surround { layer, params, out } => water::surround(
                machine,
                &layers[layer.index()],
                params,
                &mut images[out.index()],
            ),
            Pass::Mask {
                source,
                layer,
                params,
                out,
            } => water::mask_radiance(
                machine,
                &layers[layer.index()],
                params,
                read_and_write(images, *source, *out),
                &mut frame.expected_depth,
            ),
            Pass::Splats(pass) if let Some(meshes) = splats::lone_meshes(pass, graph) => {
                let layer = &mut layers[pass.layer.index()];
                splats::take_tiles(&mut opaque_targets[meshes.index()], layer).map_err(no_room)?;
                frame.stages.add(pass.stage("blend"), stopwatch.lap());
                return Ok(());
            }
            // This pass times its own stages.
            Pass::Splats(pass) => {
                let layer = pass.layer.index();
                let opaque = pass.opaque.map(|opaque| &*opaque_targets[opaque.index()]);
                return self.splats.draw(
                    machine,
                    pass,
                    graph.layers[layer],
                    opaque,
                    &mut layers[layer],
                    &mut frame.stages,
                );
            }
            Pass::Panorama {
                layer,
                environment,
                params,
            } => meshes::draw_panorama(machine, environment, params, &mut layers[layer.index()])
                .map_err(no_room)?,
            Pass::Composite { layer, backdrop } => {
                let layer = &layers[layer.index()];
                composite::draw(machine, layer, backdrop, &mut frame.pixels);
                floats::read_layer(machine, layer, backdrop, frame);
            }
            Pass::Ocean {
                modes,
                time,
                surface,
            } => self
                .ocean
                .draw(machine, modes, *time, &mut textures[surface.index()]),
            Pass::Caustics {
                surface,
                focus,
                caustics,
            } => {
                let (surface, caustics) = read_and_write(textures, *surface, *caustics);
                self.caustics.draw(machine, surface, focus, caustics);
            }
            Pass::Radiance(pass) => self
                .radiance
                .draw_radiance(machine, pass, textures, images, layers),
            Pass::Downsample {
                source,
                params,
                out,
                ..
            } => lens::downsample_image(
                machine,
                params,
                &mut self.lines,
                read_and_write(images, *source, *out),
            ),
            Pass::Blur {
                source,
                params,
                out,
            } => lens::blur_image(machine, params, read_and_write(images, *source, *out)),
            Pass::Glare {
                source,
                spectrum,
                out,
            } => {
                let (source, out) = read_and_write(images, *source, *out);
                self.convolver.convolve(
                    &machine.runtime,
                    spectrum,
                    source.texels(),
                    out.texels_mut(),
                );
            }
            Pass::Grade(pass) => lens::draw_grade(machine, pass, images, layers, frame),
            Pass::Swatch { texture, params } => swatch::draw_swatch(
                machine,
                &textures[texture.index()],
                params,
                &mut frame.pixels,
            ),
            Pass::Present { params, label } => {
                let params = Present {
                    blue_first: self.has_window.into(),
                    ..*params
                };
                memory::resize(
                    &mut self.screen,
                    params.size.element_product() as usize,
                    [0; 4],
                )
                .map_err(no_room)?;
                self.presenter.draw(
                    machine,
                    &params,
                    &frame.pixels,
                    &label.pixels,
                    &mut self.screen,
                );
            }
        }
        frame.stages.add(pass.name(), stopwatch.lap());
        Ok(())
    }
}

fn no_room(_: OutOfMemory) -> RenderError {
    RenderError::OutOfMemory
}

/// The first `len` items. Any after them keep their memory, for the next pass that needs more.
fn at_least<T: Default>(items: &mut Vec<T>, len: usize) -> &mut [T] {
    items.resize_with(len.max(items.len()), T::default);
    &mut items[..len]
}

/// Takes ownership of cache lines from the cores that last read them, before they are written. A
/// fill requests many lines at once, where scattered writes would stall on each: 200 ns, between
/// cores that share no cache.
fn claim<T: bytemuck::Zeroable>(items: &mut [T]) {
    bytemuck::fill_zeroes(items);
}

/// A pass reads only what was declared before the resource that it writes.
fn read_and_write<K, T>(resources: &mut [T], read: Handle<K>, written: Handle<K>) -> (&T, &mut T) {
    let (earlier, rest) = resources.split_at_mut(written.index());
    (&earlier[read.index()], &mut rest[0])
}

impl Backend for CpuBackend {
    fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    fn frames_in_flight(&self) -> usize {
        1
    }

    fn sibling(&self, runtime: Runtime) -> Option<Box<dyn Backend>> {
        Some(Box::new(Self::with_level(runtime, self.machine.level)))
    }

    fn submit(&mut self, graph: &FrameGraph) -> Result<(), RenderError> {
        self.frame.stages.clear();
        self.splats.occluded = 0;
        let drawn = self.draw(graph);
        if drawn == Err(RenderError::OutOfMemory) {
            // Drops the caches, to make room for a smaller frame.
            let fresh = Self::with_level(self.machine.runtime.clone(), self.machine.level);
            *self = Self {
                has_window: self.has_window,
                ..fresh
            };
        }
        drawn?;
        if let Some(Depth::Radiance(image)) = graph.depth {
            let texels = self.images[image.index()].texels();
            for (depth, texel) in self.frame.depth.iter_mut().zip(texels) {
                *depth = texel[3];
            }
        }
        self.finished = Some(graph.readback);
        Ok(())
    }

    fn collect(&mut self, _: Wait, frame: &mut Frame) -> Result<bool, RenderError> {
        let Some(readback) = self.finished.take() else {
            return Ok(false);
        };
        match readback {
            Readback::Nothing => frame.pixels.clear(),
            Readback::Pixels | Readback::PixelsAndDepth | Readback::Floats(_) => {
                std::mem::swap(&mut frame.pixels, &mut self.frame.pixels)
            }
        }
        std::mem::swap(&mut frame.colour, &mut self.frame.colour);
        std::mem::swap(&mut frame.depth, &mut self.frame.depth);
        std::mem::swap(&mut frame.expected_depth, &mut self.frame.expected_depth);
        if !self.has_window {
            self.swap_screen(&mut frame.screen);
        }
        frame.stages.extend(self.frame.stages.iter());
        frame.submit_time = Default::default();
        frame.counts.splats = frame.counts.splats.saturating_sub(self.splats.occluded);
        Ok(true)
    }
}
