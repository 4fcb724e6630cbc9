//! A wgpu program that draws a triangle of its own, and has Tidemark draw a scan into the same
//! texture. Each hides a part of the other. It writes `on_wgpu.png`.

use std::error::Error;

use tidemark_core::glam::dvec3;
use tidemark_core::scene::Library;
use tidemark_core::{Engine, Runtime, Size, apps, formats};
use tidemark_cpu::CpuBackend;
use tidemark_wgpu::{DepthEncoding, HostRenderer, HostTarget, wgpu};

const WIDTH: u32 = 256;
const HEIGHT: u32 = 160;

/// The triangle is in view space, and leans back from in front of the scan to behind it.
const SHADER: &str = "
    const CORNERS = array(vec3f(-0.8, -0.3, 2), vec3f(1.6, -0.4, 4), vec3f(0, 0.7, 3.6));
    // The cotangent of half the field of view, over the aspect ratio and alone.
    const FOCAL = vec2f(1.3403, 2.1445);
    const NEAR = 0.1;

    // Reversed Z, with no far plane.
    @vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        return vec4(CORNERS[index].xy * FOCAL, NEAR, CORNERS[index].z);
    }

    @fragment fn shade() -> @location(0) vec4f { return vec4(1, 0, 1, 1); }";

fn main() -> Result<(), Box<dyn Error>> {
    let (device, queue) = open_device()?;
    let colour = texture(&device, wgpu::TextureFormat::Rgba8Unorm);
    let depth = texture(&device, wgpu::TextureFormat::Depth32Float);
    draw_triangles(&device, &queue, &colour, &depth, 1);

    let mut engine = engine()?;
    let mut renderer = HostRenderer::new(&device, &queue);
    let target = HostTarget {
        depth_in: Some(&depth),
        depth_encoding: DepthEncoding::Perspective([f32::INFINITY, 0.1]),
        ..HostTarget::new(&colour)
    };
    engine.with_graph(target.readback(), |graph| renderer.draw(graph, &target))?;

    let bytes = read(&device, &queue, &colour)?;
    let png = formats::png_bytes([WIDTH, HEIGHT], bytes.as_chunks().0)?;
    Ok(std::fs::write("on_wgpu.png", png)?)
}

/// Its camera has the host's field of view. Its own backend draws nothing.
pub(crate) fn engine() -> Result<Engine, Box<dyn Error>> {
    let runtime = Runtime::native(0)?;
    let mut scene = apps::named("splat")?;
    scene.size = Size::new(WIDTH, HEIGHT)?;
    scene.camera.eye = Some(dvec3(0.0, 1.2, 3.0));
    scene.camera.target = Some(dvec3(0.0, 0.3, 0.0));
    scene.camera.fov = Some(50.0);
    let world = scene.spawn(&mut Library::without_files(&runtime), true)?;
    let backend = Box::new(CpuBackend::new(runtime.clone()));
    Ok(Engine::new(world, scene.size, backend, runtime))
}

// The rest is what any wgpu program has.

pub(crate) fn open_device() -> Result<(wgpu::Device, wgpu::Queue), Box<dyn Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    Ok(pollster::block_on(
        adapter.request_device(&Default::default()),
    )?)
}

pub(crate) fn texture(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::Texture {
    use wgpu::TextureUsages as Usages;
    let size = wgpu::Extent3d {
        width: WIDTH,
        height: HEIGHT,
        depth_or_array_layers: 1,
    };
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: Usages::RENDER_ATTACHMENT | Usages::COPY_SRC | Usages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

/// Clears both textures, and draws the triangle `count` times.
pub(crate) fn draw_triangles(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    colour: &wgpu::Texture,
    depth: &wgpu::Texture,
    count: u32,
) {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source,
    });
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(colour.format().into())],
        }),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: depth.format(),
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        primitive: Default::default(),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &colour.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth.create_view(&Default::default()),
            depth_ops: Some(Default::default()),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.draw(0..3, 0..count);
    drop(pass);
    queue.submit([encoder.finish()]);
}

/// It stands for presenting the texture.
pub(crate) fn read(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    texture: &wgpu::Texture,
) -> Result<Vec<u8>, Box<dyn Error>> {
    let row_bytes = WIDTH * texture.format().block_copy_size(None).unwrap_or(4);
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (row_bytes * HEIGHT).into(),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout {
        bytes_per_row: Some(row_bytes),
        ..Default::default()
    };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(buffer.get_mapped_range(..)?.to_vec())
}
