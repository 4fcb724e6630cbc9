//! Draws on a host's own device, into its own textures.

use tidemark_gpu::{
    ColourFormat, DepthEncoding, HostBuffer, HostCopies, HostFormat, HostLowering, Recording,
    Tuning,
};
use tidemark_graph::{FrameGraph, Readback, RenderError};
use wgpu::{TextureFormat as Format, TextureUsages as Usages};

use crate::adapters::describe;
use crate::replay::{Replay, max_buffer_bytes};

/// A host's textures. Each is 2D, has one sample, and has the frame's size.
#[derive(Clone, Copy, Debug)]
pub struct HostTarget<'a> {
    /// 8-bit RGBA or BGRA, or `Rgba16Float` for [linear HDR](ColourFormat::Rgba16Float), with
    /// `COPY_DST`. With `depth_in` or a transparent background the frame is drawn over what it
    /// holds, so it also needs `COPY_SRC`.
    pub colour: &'a wgpu::Texture,
    /// The depth of what the host has drawn there, so that its geometry and ours hide each other:
    /// `Depth32Float` or `R32Float`, with `COPY_SRC`.
    pub depth_in: Option<&'a wgpu::Texture>,
    /// Takes the depth of both: `R32Float` with `COPY_DST`, since WebGPU cannot copy to a depth
    /// format.
    pub depth_out: Option<&'a wgpu::Texture>,
    /// What those two hold.
    pub depth_encoding: DepthEncoding,
}

impl<'a> HostTarget<'a> {
    /// With no depth.
    pub fn new(colour: &'a wgpu::Texture) -> Self {
        Self {
            colour,
            depth_in: None,
            depth_out: None,
            depth_encoding: DepthEncoding::View,
        }
    }

    /// What to give `Engine::with_graph`.
    pub fn readback(&self) -> Readback {
        self.format(ColourFormat::default()).readback()
    }

    fn format(&self, colour: ColourFormat) -> HostFormat {
        HostFormat {
            colour,
            depth: self.depth_encoding,
            is_unorm24: false,
            gives_depth: self.depth_in.is_some(),
            takes_depth: self.depth_out.is_some(),
        }
    }

    /// wgpu would report a wrong texture to the host's error handler, which by default panics.
    fn check(&self, copies: &HostCopies) -> Result<(), RenderError> {
        let mut usages = Usages::COPY_DST;
        usages.set(Usages::COPY_SRC, copies.colour.is_read);
        let depths = [Format::R32Float, Format::Depth32Float];
        let needs = [
            (
                "colour",
                Some(self.colour),
                usages,
                &[self.colour.format()][..],
            ),
            ("depth_in", self.depth_in, Usages::COPY_SRC, &depths),
            ("depth_out", self.depth_out, Usages::COPY_DST, &depths[..1]),
        ];
        let [width, height] = copies.size.into();
        for (name, texture, usages, formats) in needs {
            let suits = |it: &wgpu::Texture| {
                (it.width(), it.height(), it.sample_count()) == (width, height, 1)
                    && it.usage().contains(usages)
                    && formats.contains(&it.format())
            };
            if !texture.is_none_or(suits) {
                return Err(RenderError::Unsupported(format!(
                    "the {name} texture must be {width}x{height}, with one sample, {usages:?} and a format of {formats:?}"
                )));
            }
        }
        Ok(())
    }
}

/// Draws frame graphs on a device that a host owns, and which has at least WebGPU's default limits.
/// It reads nothing back, never waits, and leaves the device's error handlers alone.
pub struct HostRenderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    lowering: HostLowering,
    replay: Replay,
}

impl HostRenderer {
    /// Shares a host's device and queue.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let tuning = Tuning::for_device(describe(device.adapter_info()).kind);
        Self {
            device: device.clone(),
            queue: queue.clone(),
            lowering: HostLowering::new(max_buffer_bytes(device), tuning),
            replay: Replay::default(),
        }
    }

    /// Submits a frame. It follows what the host has submitted, and comes before what it submits
    /// next.
    pub fn draw(&mut self, graph: &FrameGraph, target: &HostTarget<'_>) -> Result<(), RenderError> {
        let colour = match target.colour.format().remove_srgb_suffix() {
            Format::Rgba8Unorm => ColourFormat::Rgba8,
            Format::Bgra8Unorm => ColourFormat::Bgra8,
            Format::Rgba16Float => ColourFormat::Rgba16Float,
            other => {
                let cause = format!(
                    "the colour texture is {other:?}, and not 8-bit RGBA or BGRA, or Rgba16Float"
                );
                return Err(RenderError::Unsupported(cause));
            }
        };
        let replay = |recording, copies| {
            target.check(&copies)?;
            submit(
                &self.device,
                &self.queue,
                &mut self.replay,
                &recording,
                copies,
                target,
            );
            Ok(())
        };
        self.lowering.record(graph, &target.format(colour), replay)
    }
}

fn submit(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    replay: &mut Replay,
    recording: &Recording<'_>,
    copies: HostCopies,
    target: &HostTarget<'_>,
) {
    replay.release_buffers(recording);
    replay.create_buffers(device, recording);
    for upload in &recording.uploads {
        queue.write_buffer(
            &replay.buffers[&upload.buffer],
            upload.offset,
            &upload.bytes,
        );
    }
    let extent = wgpu::Extent3d {
        width: copies.size.x,
        height: copies.size.y,
        depth_or_array_layers: 1,
    };
    let mut encoder = device.create_command_encoder(&Default::default());
    for (own, texture) in [
        (copies.colour, Some(target.colour)),
        (copies.depth, target.depth_in),
    ] {
        if let Some(texture) = texture.filter(|_| own.is_read) {
            encoder.copy_texture_to_buffer(texture.as_image_copy(), rows(replay, own), extent);
        }
    }
    replay.dispatch(device, &mut encoder, recording, |_| None);
    for (own, texture) in [
        (copies.colour, Some(target.colour)),
        (copies.depth, target.depth_out),
    ] {
        if let Some(texture) = texture {
            encoder.copy_buffer_to_texture(rows(replay, own), texture.as_image_copy(), extent);
        }
    }
    queue.submit([encoder.finish()]);
}

fn rows(replay: &Replay, own: HostBuffer) -> wgpu::TexelCopyBufferInfo<'_> {
    wgpu::TexelCopyBufferInfo {
        buffer: &replay.buffers[&own.buffer],
        layout: wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(own.row_bytes),
            rows_per_image: None,
        },
    }
}
