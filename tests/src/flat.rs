//! A made-up flat: three rows of furnished rooms, joined by doorways. Up is y, and a unit is a metre.

use glam::{DVec3, Mat3, Quat, Vec2, Vec3};
use tidemark_core::random::Random;
use tidemark_core::scan::Splat;

/// Rooms along x and along z. The first room's corner is the origin.
pub const ROOMS: [u32; 2] = [4, 3];
/// A room's width, height and depth.
pub const ROOM: Vec3 = Vec3::new(4.0, 2.6, 4.0);
/// A standing person's eye, in the first room.
pub const EYE: DVec3 = DVec3::new(0.8, 1.5, 1.0);
/// A point to look at from there. Most of the flat is then in view, behind the walls.
pub const TARGET: DVec3 = DVec3::new(8.0, 1.1, 5.0);

const DOOR: Vec2 = Vec2::new(0.9, 2.05);
const WALL_THICKNESS: f32 = 0.12;
/// A splat's standard deviation, over the mean spacing. Trained scans overlap about this much.
const OVERLAP: f32 = 1.1;

/// A rectangle of one material.
struct Panel {
    corner: Vec3,
    sides: [Vec3; 2],
    colour: Vec3,
}

impl Panel {
    fn area(&self) -> f32 {
        self.sides[0].cross(self.sides[1]).length()
    }

    fn splat(&self, spacing: f32, random: &mut Random) -> Splat {
        let [across, along] = self.sides.map(Vec3::normalize);
        let normal = across.cross(along);
        let centre = self.corner
            + self.sides[0] * random.between(0.0, 1.0)
            + self.sides[1] * random.between(0.0, 1.0)
            + normal * spacing * 0.3 * random.normal() as f32;
        let is_dark_tile = (centre * 4.0).floor().element_sum().rem_euclid(2.0) > 0.5;
        let shade = if is_dark_tile { 0.8 } else { 1.0 } * random.between(0.94, 1.06);
        let mut side = || OVERLAP * spacing * random.between(-0.7, 0.5).exp();
        Splat {
            centre: centre.as_dvec3(),
            scale: Vec3::new(side(), side(), 0.1 * spacing),
            rotation: Quat::from_mat3(&Mat3::from_cols(across, along, normal))
                * Quat::from_rotation_z(random.between(0.0, std::f32::consts::PI)),
            opacity: random.between(0.4, 1.0),
            colour: self.colour * shade,
            ..Splat::default()
        }
    }
}

/// About `count` splats, spread evenly over every surface.
pub fn flat(seed: u32, count: usize) -> Vec<Splat> {
    let mut random = Random::new(seed);
    let mut panels = Vec::new();
    for x in 0..ROOMS[0] {
        for z in 0..ROOMS[1] {
            room([x, z], &mut random, &mut panels);
        }
    }
    let per_area = count as f32 / panels.iter().map(Panel::area).sum::<f32>();
    let spacing = per_area.recip().sqrt();
    let mut splats = Vec::with_capacity(count);
    for panel in &panels {
        let own = (panel.area() * per_area) as usize;
        splats.extend((0..own).map(|_| panel.splat(spacing, &mut random)));
    }
    splats
}

fn room(at: [u32; 2], random: &mut Random, panels: &mut Vec<Panel>) {
    let corner = Vec3::new(at[0] as f32, 0.0, at[1] as f32) * ROOM;
    let inner = ROOM - Vec3::new(WALL_THICKNESS, 0.0, WALL_THICKNESS);
    let mut colour = |low, high| Vec3::from([(); 3].map(|()| random.between(low, high)));
    let paint = colour(0.6, 0.9);
    let plan = [Vec3::X * ROOM.x, Vec3::Z * ROOM.z];
    for (height, colour) in [
        (0.0, Vec3::new(0.55, 0.4, 0.25)),
        (ROOM.y, Vec3::splat(0.9)),
    ] {
        panels.push(Panel {
            corner: corner + Vec3::Y * height,
            sides: plan,
            colour,
        });
    }

    for (index, (normal, along)) in [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::X)]
        .into_iter()
        .enumerate()
    {
        let far_corner = corner + normal * inner;
        wall(corner, along * inner, at[index] > 0, paint, panels);
        wall(
            far_corner,
            along * inner,
            at[index] + 1 < ROOMS[index],
            paint,
            panels,
        );
    }

    for place in [
        Vec3::new(2.7, 0.0, 0.1),
        Vec3::new(0.1, 0.0, 2.7),
        Vec3::new(2.7, 0.0, 2.7),
    ] {
        let size = colour(0.5, 1.1) * Vec3::new(1.0, 1.3, 1.0);
        furniture(corner + place, size, colour(0.1, 0.9), panels);
    }
}

fn wall(corner: Vec3, length: Vec3, has_door: bool, colour: Vec3, panels: &mut Vec<Panel>) {
    let mut panel = |corner, length, height: f32| {
        panels.push(Panel {
            corner,
            sides: [length, Vec3::Y * height],
            colour,
        })
    };
    if !has_door {
        return panel(corner, length, ROOM.y);
    }
    let door = length.normalize() * DOOR.x;
    let beside = (length - door) / 2.0;
    panel(corner, beside, ROOM.y);
    panel(corner + beside + door, beside, ROOM.y);
    panel(corner + beside + Vec3::Y * DOOR.y, door, ROOM.y - DOOR.y);
}

/// A box's top and four sides.
fn furniture(corner: Vec3, size: Vec3, colour: Vec3, panels: &mut Vec<Panel>) {
    let [x, y, z] = Vec3::AXES.map(|axis| axis * size);
    let faces = [
        (y, [x, z], 1.0),
        (Vec3::ZERO, [x, y], 0.8),
        (z, [x, y], 0.8),
        (Vec3::ZERO, [z, y], 0.65),
        (x, [z, y], 0.65),
    ];
    panels.extend(faces.map(|(offset, sides, shade)| Panel {
        corner: corner + offset,
        sides,
        colour: colour * shade,
    }));
}
