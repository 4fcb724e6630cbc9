//! Materials, alpha masks, transparent layers, lines and points, against values worked by hand.

use glam::{Affine2, DVec3, Quat, UVec2, Vec2, Vec3, Vec4, dvec3, vec2, vec3, vec4};
use tidemark_core::components::{MeshInstance, Splats, Transform};
use tidemark_core::hecs::World;
use tidemark_core::mesh::{AlphaMode, Bitmap, Filter, Map, Material, Mesh, Shading, Vertex, Wrap};
use tidemark_core::random::Random;
use tidemark_core::scan::{ScanBuilder, Splat};
use tidemark_core::{DepthKinds, Engine, Frame, Readback, Size, Versioned};
use tidemark_cpu::CpuBackend;
use tidemark_layout::materials::{MAP_COLOUR, MAPS};
use tidemark_tests::{Rig, assert_psnr, draw, on_every_backend, runtime, world_of};

on_every_backend!([
    a_white_surface_vanishes_in_even_light,
    transparent_surfaces_and_splats_blend_in_order,
    a_mask_cuts_the_surface_and_its_shadow,
    a_texture_keeps_its_shape,
    lines_and_points_are_a_pixel_wide,
    every_map_and_lobe_matches_the_cpu,
]);

const SIDE: u32 = 48;
/// The plane z = 0 fills the frame from −1 to 1.
const FRONT_VIEW: &str =
    "background = '000000'\ncamera = { eye = [0, 0, 1], target = [0, 0, 0], fov = 90, near = 0.1 }";

fn size() -> Size {
    Size::square(SIDE)
}

fn pixel(frame: &Frame, x: u32, y: u32) -> [u8; 4] {
    frame.pixels[(y * frame.size.width() + x) as usize]
}

fn unlit(colour: Vec4, alpha_mode: AlphaMode) -> Material {
    let mut material = Material {
        shading: Shading::Unlit,
        alpha_mode,
        ..Material::default()
    };
    material.factors.colour = colour;
    material
}

fn with_material(mut mesh: Mesh, material: Material) -> MeshInstance {
    mesh.material = material;
    MeshInstance::new(mesh, Vec3::ONE)
}

/// A square from −1 to 1 that faces +z.
fn card(material: Material, z: f64) -> (MeshInstance, Transform) {
    let place = Transform {
        position: DVec3::Z * z,
        rotation: Quat::from_rotation_x(90f32.to_radians()),
        scale: Vec3::splat(2.0),
    };
    (with_material(Mesh::plane(), material), place)
}

fn colour_map(size: UVec2, pixels: &[[u8; 4]]) -> Option<Map> {
    let bitmap = Bitmap::of_colours(size, |index| pixels[index], &runtime()).unwrap();
    Some(Map {
        filter: Filter::Nearest,
        wrap: [Wrap::Clamp; 2],
        ..Map::new(Versioned::new(bitmap))
    })
}

/// The white furnace test: a surface that absorbs nothing sends back the light that surrounds it.
fn a_white_surface_vanishes_in_even_light(rig: &Rig) {
    let light = "light = { sun = 0, ambient = 1.5707963, shadows = false }";
    let mut world = world_of(&format!("{FRONT_VIEW}\n{light}"));
    let spheres = [(0.0, 0.1), (0.0, 0.9), (1.0, 0.3), (1.0, 1.0)];
    let centres = [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)];
    for ((metallic, roughness), (x, y)) in spheres.into_iter().zip(centres) {
        let mut material = Material {
            shading: Shading::Physical,
            ..Material::default()
        };
        material.factors.metallic = metallic;
        material.factors.roughness = roughness;
        let place = Transform::from_position(dvec3(x, y, -0.3));
        world.spawn((with_material(Mesh::sphere(), material), place));
    }
    let frame = draw(world, size(), rig.backend());
    for (x, y) in [(15, 15), (32, 15), (15, 32), (32, 32), (10, 15), (37, 33)] {
        // A radiance of a half.
        let [red, ..] = pixel(&frame, x, y);
        assert!(red.abs_diff(188) <= 1, "({x}, {y}) is {red}");
    }
}

fn transparent_surfaces_and_splats_blend_in_order(rig: &Rig) {
    // From the front: a splat, two panes, a splat, a wall, and a pane and a splat that it hides.
    let splat = |z: f64, colour: Vec3| Splat {
        centre: DVec3::Z * z,
        scale: vec3(50.0, 50.0, 0.001),
        opacity: 0.25,
        colour,
        ..Splat::default()
    };
    let splats = [
        splat(0.5, Vec3::ONE),
        splat(-0.4, Vec3::Z),
        splat(-0.9, Vec3::ONE),
    ];
    let world = || {
        let mut world = world_of(FRONT_VIEW);
        world.spawn(card(
            unlit(vec4(0.0, 1.0, 0.0, 0.5), AlphaMode::Blend),
            -0.2,
        ));
        world.spawn(card(
            unlit(vec4(1.0, 0.0, 1.0, 0.0), AlphaMode::Opaque),
            -0.6,
        ));
        world.spawn(card(
            unlit(vec4(1.0, 1.0, 1.0, 0.9), AlphaMode::Blend),
            -0.8,
        ));
        world.spawn(card(
            unlit(vec4(1.0, 0.0, 0.0, 0.2), AlphaMode::Blend),
            -0.199,
        ));
        let runtime = runtime();
        let mut scan = ScanBuilder::new(0, &runtime);
        scan.extend(splats.len(), |index| splats[index]).unwrap();
        let scan = Versioned::new(scan.finish(Default::default()).unwrap());
        world.spawn((Splats::new(scan),));
        world
    };
    let layers = [
        (vec4(1.0, 1.0, 1.0, 0.5), 0.25),
        (vec4(1.0, 0.0, 0.0, 1.199), 0.2),
        (vec4(0.0, 1.0, 0.0, 1.2), 0.5),
        (vec4(0.0, 0.0, 1.0, 1.4), 0.25),
        (vec4(1.0, 0.0, 1.0, 1.6), 1.0),
    ];
    let over = |behind: Vec4, &(own, alpha): &(Vec4, f32)| behind.lerp(own, alpha);
    let expected = layers.iter().rev().fold(Vec4::ZERO, over);

    for (name, backend) in rig.variants() {
        let mut frame = Frame::default();
        let mut engine = Engine::new(world(), size(), backend, runtime());
        engine
            .draw(Readback::Floats(DepthKinds::BOTH), &mut frame)
            .unwrap();
        // The cards' own diagonal runs through the second.
        for index in [20 * SIDE + 22, 23 * SIDE + 24].map(|it| it as usize) {
            let found = Vec4::from(frame.colour[index]).with_w(frame.expected_depth[index]);
            assert!(
                found.abs_diff_eq(expected, 0.008),
                "{name}: {found}, not {expected}"
            );
            assert!(
                (frame.depth[index] - 1.2).abs() < 0.002,
                "{name}: {}",
                frame.depth[index]
            );
        }
    }
}

fn a_mask_cuts_the_surface_and_its_shadow(rig: &Rig) {
    let scene = "background = '000000'
        camera = { eye = [0, 0, 1], target = [0, 0, 0], fov = 90, near = 0.1 }
        light = { elevation = 5, azimuth = 180, sun = 3.2, ambient = 0 }";
    for (name, backend) in rig.variants() {
        let mut world = world_of(scene);
        let mut leaf = unlit(Vec4::ONE, AlphaMode::Mask);
        leaf.maps[MAP_COLOUR as usize] =
            colour_map(UVec2::new(2, 1), &[[0, 255, 0, 140], [0, 255, 0, 110]]);
        let (instance, mut place) = card(leaf, 0.0);
        place.scale /= 2.0;
        world.spawn((instance, place));
        let (instance, mut place) = card(Material::default(), -0.1);
        place.scale *= 2.0;
        world.spawn((instance, place));
        // Behind the camera, it shows only by its shadow.
        let mut blind = unlit(Vec4::ONE, AlphaMode::Mask);
        blind.maps[MAP_COLOUR as usize] = colour_map(UVec2::new(1, 2), &[[255; 4], [0; 4]]);
        let (instance, mut place) = card(blind, 1.5);
        place.position.y = 0.14;
        world.spawn((instance, place));

        let frame = draw(world, size(), backend);
        assert_eq!(pixel(&frame, 18, 30), [0, 255, 0, 255], "{name}");
        assert!(
            pixel(&frame, 30, 30)[0] > 250,
            "{name}: the cut half hides or shades the wall"
        );
        assert_eq!(pixel(&frame, 30, 16), [0, 0, 0, 255], "{name}");
    }
}

fn a_texture_keeps_its_shape(rig: &Rig) {
    let texel = |x: u32, y: u32| {
        [
            255 * (x % 2) as u8,
            255 * (y % 2) as u8,
            255 * u8::from(x == 5),
            255,
        ]
    };
    let texels = Vec::from_iter((0..18).map(|index| texel(index % 6, index / 6)));
    let mut material = unlit(Vec4::ONE, AlphaMode::Opaque);
    material.maps[MAP_COLOUR as usize] = colour_map(UVec2::new(6, 3), &texels);
    let mut world = world_of(FRONT_VIEW);
    world.spawn(card(material, 0.0));
    let frame = draw(world, size(), rig.backend());
    for (x, y) in (0..SIDE * SIDE).map(|index| (index % SIDE, index / SIDE)) {
        assert_eq!(pixel(&frame, x, y), texel(x / 8, y / 16), "({x}, {y})");
    }
}

fn lines_and_points_are_a_pixel_wide(rig: &Rig) {
    // The point of the frame, at a depth.
    let at = |x: f32, y: f32, depth: f32| Vertex {
        position: vec3(x / 24.0 - 1.0, 1.0 - y / 24.0, -1.0) * depth + Vec3::Z,
        ..Vertex::default()
    };
    let white = || unlit(Vec4::ONE, AlphaMode::Opaque);
    let line = Mesh::lines(
        vec![at(4.0, 10.5, 0.5), at(40.0, 10.5, 7.0)],
        &[[0, 1]],
        white(),
    );
    let points = Mesh::points(
        vec![at(7.5, 30.5, 0.3), at(20.5, 30.5, 9.0)],
        &[0, 1],
        white(),
    );
    let mut world = world_of(FRONT_VIEW);
    for mesh in [line, points] {
        world.spawn((MeshInstance::new(mesh.unwrap(), Vec3::ONE),));
    }
    let frame = draw(world, size(), rig.backend());
    for (x, y) in (0..SIDE * SIDE).map(|index| (index % SIDE, index / SIDE)) {
        let is_drawn = (y == 10 && (4..40).contains(&x)) || (y == 30 && [7, 20].contains(&x));
        assert_eq!(
            pixel(&frame, x, y)[0],
            255 * u8::from(is_drawn),
            "({x}, {y})"
        );
    }
}

fn random_map(random: &mut Random, kind: u32) -> Map {
    let size = UVec2::new(5 + 3 * kind, 16);
    let mut byte = || random.between(90.0, 255.0) as u8;
    let texels =
        Vec::from_iter((0..size.element_product()).map(|_| [byte(), byte(), byte(), byte()]));
    let bitmap = match kind % 2 {
        0 => Bitmap::of_colours(size, |index| texels[index], &runtime()),
        _ => Bitmap::of_data(size, |index| texels[index], &runtime()),
    };
    let wraps = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];
    Map {
        transform: Affine2::from_scale_angle_translation(vec2(2.0, 1.5), 0.3, Vec2::splat(-0.4)),
        wrap: [kind, kind / 3].map(|it| wraps[it as usize % 3]),
        filter: [Filter::Trilinear, Filter::Anisotropic][kind as usize / 2 % 2],
        ..Map::new(Versioned::new(bitmap.unwrap()))
    }
}

/// Six that overlap, whose maps fill several small pages.
fn assorted(mesh: &Mesh) -> World {
    let mut world = world_of(
        "camera = { eye = [0.3, 0.8, 3], target = [0, 0, 0], fov = 40 }
        light = { elevation = 40, azimuth = 150 }",
    );
    let mut random = Random::new(7);
    for index in 0..6u32 {
        let mut material = Material {
            shading: Shading::Physical,
            alpha_mode: [AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend][index as usize % 3],
            double_sided: index > 0,
            ..Material::default()
        };
        for kind in (0..MAPS).filter(|kind| (kind + index) % 4 != 3) {
            material.maps[kind as usize] = Some(random_map(&mut random, kind));
        }
        let factors = &mut material.factors;
        factors.metallic = random.between(0.0, 1.0);
        factors.roughness = random.between(0.3, 1.0);
        factors.emission = Vec3::X * 0.05;
        factors.clear_coat = (index % 2) as f32;
        factors.clear_coat_roughness = 0.3;
        factors.sheen_colour = Vec3::Z * (index / 4) as f32;
        factors.sheen_roughness = 0.5;
        factors.transmission = if index == 3 { 0.9 } else { 0.0 };
        let place = dvec3(
            f64::from(index % 3) * 0.7 - 0.7,
            f64::from(index / 3) * 0.7 - 0.35,
            0.0,
        );
        // Coplanar faces would fight.
        let place = place + dvec3(0.01, 0.02, -0.05) * f64::from(index);
        world.spawn((
            with_material(mesh.clone(), material),
            Transform::from_position(place),
        ));
    }
    world
}

fn every_map_and_lobe_matches_the_cpu(rig: &Rig) {
    let compare = |name: &str, mesh: &Mesh, size, backend| {
        let expected = draw(assorted(mesh), size, Box::new(CpuBackend::new(runtime())));
        let found = draw(assorted(mesh), size, backend);
        assert_psnr(
            &format!("materials-{name}"),
            size,
            &found.pixels,
            &expected.pixels,
            45.0,
        );
    };
    compare(
        rig.kind.name(),
        &Mesh::sphere(),
        Size::new(160, 120).unwrap(),
        rig.backend(),
    );
    // Dispatches multiply by bands, layers, pages and slices, of which a cramped variant has many.
    for (name, backend) in rig.variants() {
        compare(&name, &Mesh::cube(), Size::new(40, 30).unwrap(), backend);
    }
}
