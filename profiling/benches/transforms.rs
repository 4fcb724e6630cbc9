//! Times moving 10,000 boxes and stepping: `cargo bench -p tidemark-profiling --bench transforms`.
//! `transforms.c` does the same through the C ABI.

use std::time::{Duration, Instant};

use tidemark_core::components::{MeshInstance, Transform};
use tidemark_core::glam::{Vec3, dvec3};
use tidemark_core::hecs::World;
use tidemark_core::mesh::Mesh;
use tidemark_core::{Runtime, systems};

const BOXES: usize = 10_000;
const FRAMES: u32 = 2_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = Runtime::native(0)?;
    let mut world = World::new();
    let cube = MeshInstance::new(Mesh::cube(), Vec3::ONE);
    let mut transforms = vec![Transform::default(); BOXES];
    let spawn = |_| world.spawn((cube.clone(), Transform::default()));
    let boxes: Vec<_> = (0..BOXES).map(spawn).collect();

    let began = Instant::now();
    for frame in 0..FRAMES {
        for (index, transform) in transforms.iter_mut().enumerate() {
            transform.position = dvec3(index as f64, frame.into(), 0.0);
        }
        let mut view = world.view_mut::<&mut Transform>();
        for (&id, &transform) in boxes.iter().zip(&transforms) {
            *view.get_mut(id).ok_or("a box is gone")? = transform;
        }
        drop(view);
        systems::step(&mut world, Duration::from_micros(16_667), &runtime);
    }
    println!("{:.0?} a frame", began.elapsed() / FRAMES);
    Ok(())
}
