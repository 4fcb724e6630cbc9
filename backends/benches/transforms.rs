//! Times frames in which 10,000 boxes move: `cargo bench -p tidemark-backends`. `transforms.c` does
//! the same through the C ABI.

use std::time::{Duration, Instant};

use tidemark_core::components::{MeshInstance, Transform};
use tidemark_core::glam::{Vec3, dvec3};
use tidemark_core::mesh::Mesh;
use tidemark_core::scene::Library;
use tidemark_core::{Engine, Frame, Readback, Runtime, Size, apps};

const BOXES: usize = 10_000;
const FRAMES: u32 = 100;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = Runtime::native(0)?;
    let mut world = apps::named("scene")?.spawn(&mut Library::without_files(&runtime), false)?;
    let cube = MeshInstance::new(Mesh::cube(), Vec3::ONE);
    let small = Transform {
        scale: Vec3::splat(0.01),
        ..Transform::default()
    };
    let mut transforms = vec![small; BOXES];
    let spawn = |_| world.spawn((cube.clone(), small));
    let boxes: Vec<_> = (0..BOXES).map(spawn).collect();
    let backend = tidemark_backends::open(&Default::default(), &runtime)?;
    let mut engine = Engine::new(world, Size::new(640, 360)?, backend, runtime);

    let mut picture = Frame::default();
    let mut setting = Duration::ZERO;
    let began = Instant::now();
    for frame in 0..FRAMES {
        for (index, transform) in transforms.iter_mut().enumerate() {
            let cell = dvec3((index % 100) as f64, (index / 100) as f64, frame.into());
            transform.position = cell / 50.0 - 1.0;
        }
        let before = Instant::now();
        let mut view = engine.world.view_mut::<&mut Transform>();
        for (&id, &transform) in boxes.iter().zip(&transforms) {
            *view.get_mut(id).ok_or("a box is gone")? = transform;
        }
        drop(view);
        setting += before.elapsed();
        engine.step(Duration::from_micros(16_667));
        engine.draw(Readback::Pixels, &mut picture)?;
    }
    let [frame, setting] = [began.elapsed(), setting].map(|it| (it / FRAMES).as_micros());
    println!("{frame} µs a frame, of which {setting} to set the transforms");
    Ok(())
}
