//! Frames on a host's own wgpu device, with the example as the host.

#[path = "../../../backends/examples/on_wgpu.rs"]
#[expect(dead_code, reason = "its `main` writes a file")]
mod example;

mod wgpu {
    use std::time::Duration;

    use half::f16;
    use tidemark_core::colour::linear_from_display;
    use tidemark_core::{Engine, Frame, Readback, RenderError};
    use tidemark_tests::{assert_psnr, world_of};
    use tidemark_wgpu::wgpu::{Device, Queue, TextureFormat as Format};
    use tidemark_wgpu::{DepthEncoding, HostRenderer, HostTarget};

    use super::example::{draw_triangles, engine, open_device, read, texture};

    const MAGENTA: [u8; 4] = [255, 0, 255, 255];
    const VIEW: &str = "camera = { eye = [0, 1.2, 3], target = [0, 0.3, 0], fov = 50 }\n";

    struct Host {
        device: Device,
        queue: Queue,
        renderer: HostRenderer,
    }

    impl Host {
        fn new() -> Self {
            let (device, queue) = open_device().unwrap();
            let renderer = HostRenderer::new(&device, &queue);
            Self {
                device,
                queue,
                renderer,
            }
        }

        /// The colour's bytes, and the view depths.
        fn draw(
            &mut self,
            engine: &mut Engine,
            format: Format,
            triangles: u32,
        ) -> (Vec<u8>, Vec<f32>) {
            let Self {
                device,
                queue,
                renderer,
            } = self;
            let [colour, depth, out] =
                [format, Format::Depth32Float, Format::R32Float].map(|it| texture(device, it));
            draw_triangles(device, queue, &colour, &depth, triangles);
            let target = HostTarget {
                colour: &colour,
                depth_in: Some(&depth),
                depth_out: Some(&out),
                depth_encoding: DepthEncoding::Perspective([f32::INFINITY, 0.1]),
            };
            engine
                .with_graph(target.readback(), |graph| renderer.draw(graph, &target))
                .unwrap();
            let depths =
                bytemuck::pod_collect_to_vec::<u8, f32>(&read(device, queue, &out).unwrap());
            (
                read(device, queue, &colour).unwrap(),
                depths.iter().map(|it| 0.1 / it).collect(),
            )
        }
    }

    fn own_frame(engine: &mut Engine) -> Frame {
        let mut frame = Frame::default();
        engine.draw(Readback::PixelsAndDepth, &mut frame).unwrap();
        frame
    }

    #[test]
    #[ignore = "needs a wgpu adapter"]
    fn the_hosts_geometry_and_ours_hide_each_other() {
        let mut host = Host::new();
        let mut engine = engine().unwrap();
        let ball = "entity = [{ shape = 'sphere', position = [0, 0.4, 0], scale = 0.8 }]";
        let panorama = "light = { environment = 'builtin:studio', environment_background = true }";
        let scan = std::mem::replace(&mut engine.world, world_of(VIEW));
        let (_, triangle) = host.draw(&mut engine, Format::Rgba8Unorm, 1);
        for (name, world) in [
            ("scan", scan),
            ("panorama", world_of(&format!("{VIEW}{panorama}\n{ball}"))),
            ("water", world_of(&format!("{VIEW}water = {{}}\n{ball}"))),
        ] {
            engine.world = world;
            engine.seek(Duration::from_secs(1));
            let own = own_frame(&mut engine);
            let (alone, _) = host.draw(&mut engine, Format::Rgba8Unorm, 0);
            assert_psnr(
                &format!("host-{name}"),
                own.size,
                alone.as_chunks().0,
                &own.pixels,
                45.0,
            );

            let (both, depths) = host.draw(&mut engine, Format::Bgra8Unorm, 1);
            // Pixels that are right and wrong: where the triangle is well in front, and well behind.
            let mut counts = [[0; 2]; 2];
            for (index, pixel) in both.as_chunks::<4>().0.iter().enumerate() {
                let [hosts, ours] = [triangle[index], own.depth[index]];
                let is_nearest = (depths[index] / hosts.min(ours) - 1.0).abs() < 0.02;
                if hosts < ours - 0.3 && ours.is_finite() || hosts < 2.3 {
                    counts[0][usize::from(*pixel != MAGENTA || !is_nearest)] += 1;
                } else if hosts > ours + 0.2 && hosts.is_finite() {
                    counts[1][usize::from(
                        pixel[2].abs_diff(own.pixels[index][0]) > 12 || !is_nearest,
                    )] += 1;
                }
            }
            assert!(
                counts
                    .iter()
                    .all(|&[right, wrong]| right > 100 && wrong < right / 10),
                "{name}: {counts:?}"
            );
        }
    }

    #[test]
    #[ignore = "needs a wgpu adapter"]
    fn half_floats_are_linear_and_the_water_is_hdr() {
        let mut host = Host::new();
        let mut engine = engine().unwrap();
        let mut floats = |engine: &mut Engine| {
            let (bytes, _) = host.draw(engine, Format::Rgba16Float, 0);
            Vec::from_iter(
                bytemuck::pod_collect_to_vec::<u8, f16>(&bytes)
                    .iter()
                    .map(|it| it.to_f32()),
            )
        };
        let own = own_frame(&mut engine);
        for (found, &byte) in floats(&mut engine).iter().zip(own.pixels.as_flattened()) {
            assert!((found - linear_from_display(f32::from(byte) / 255.0)).abs() < 0.03);
        }
        engine.world = world_of(&format!("{VIEW}water = {{}}"));
        assert!(
            floats(&mut engine).iter().any(|&it| it > 10.0),
            "the sun glints"
        );
    }

    #[test]
    #[ignore = "needs a wgpu adapter"]
    fn a_wrong_texture_is_refused_and_the_next_frame_is_whole() {
        let mut host = Host::new();
        let mut engine = engine().unwrap();
        let colour = texture(&host.device, Format::Rgba8Unorm);
        let target = HostTarget {
            depth_out: Some(&colour),
            ..HostTarget::new(&colour)
        };
        let outcome = engine.with_graph(target.readback(), |graph| {
            host.renderer.draw(graph, &target)
        });
        assert!(
            matches!(outcome, Err(RenderError::Unsupported(cause)) if cause.contains("depth_out"))
        );
        let own = own_frame(&mut engine);
        let (found, _) = host.draw(&mut engine, Format::Rgba8UnormSrgb, 0);
        assert_psnr(
            "host-again",
            own.size,
            found.as_chunks().0,
            &own.pixels,
            45.0,
        );
    }
}
