//! Reads and writes what an entity is like: a `tm_entity_info`, and its materials.

use glam::{DMat3, Vec3, Vec4};
use tidemark_core::colour::{Srgb, display_from_linear};
use tidemark_core::components::{Animation, Float, MeshInstance, Model, ModelLights, Spin, Splats};
use tidemark_core::hecs::{Component, Entity, World};
use tidemark_core::mesh::{AlphaMode, Material, Shading};
use tidemark_core::scan::Crop;
use tidemark_core::scene::{self, Scene};
use tidemark_layout::materials::MAP_COLOUR;

use crate::convert::*;
use crate::failure::{Result, absent, argument};
use crate::memory::Extensible;
use crate::numbers::*;
use crate::resources::Resources;
use crate::structs::*;

const SHADINGS: [Shading; 3] = [Shading::Matt, Shading::Physical, Shading::Unlit];
const ALPHA_MODES: [AlphaMode; 3] = [AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend];

fn of_linear(colour: Vec3) -> u32 {
    let encoded = colour.map(|it| display_from_linear(it) * 255.0 + 0.5);
    of_colour(Srgb(encoded.as_u8vec3().into()))
}

/// Gives an entity a component, or takes it away.
pub(crate) fn set_optional<C: Component>(world: &mut World, id: Entity, value: Option<C>) {
    match value {
        Some(value) => _ = world.insert_one(id, value),
        None => _ = world.remove_one::<C>(id),
    }
}

/// All but its parent.
pub(crate) fn info(world: &World, id: Entity) -> tm_entity_info {
    let mut info = tm_entity_info {
        colour: u32::MAX,
        animation: -1,
        density: world.get::<&Float>(id).map_or(0.0, |it| it.density),
        lights: world.satisfies::<&ModelLights>(id).into(),
        ..tm_entity_info::zeroed()
    };
    if let Ok(spin) = world.get::<&Spin>(id) {
        info.spin = (spin.axis * (spin.turns_per_second * 360.0) as f32).into();
    }
    if let Ok(splats) = world.get::<&Splats>(id) {
        info.kind = TM_KIND_SCAN;
        info.colour = of_colour(splats.tint);
        info.up_axis = of_upright(splats.upright);
        info.sh_degree = splats.sh_degree as i32;
        info.crop = bytemuck::cast(splats.crop.corners.unwrap_or_default());
        let sphere = splats.crop.sphere.map(|it| it.centre.extend(it.radius));
        info.crop_sphere = sphere.unwrap_or_default().into();
    }
    if let Ok(model) = world.get::<&Model>(id) {
        let playing = model.playing(world.get::<&Animation>(id).ok().as_deref());
        info.kind = TM_KIND_MODEL;
        info.colour = of_linear(model.parts.first().map_or(Vec3::ONE, |it| it.colour));
        info.up_axis = of_upright(model.turn());
        info.material_count = model.parts.len() as i32;
        info.animation_count = model.rig().clips.len() as i32;
        info.animation = playing.map_or(-1, |index| index as i32);
    }
    if let Ok(instance) = world.get::<&MeshInstance>(id) {
        info.kind = TM_KIND_MESH;
        info.colour = of_linear(instance.colour);
        info.material_count = 1;
    }
    info
}

/// Changes only what differs, so that setting one thing disturbs no other.
pub(crate) fn set_info(
    world: &mut World,
    id: Entity,
    new: &tm_entity_info,
    is_round: bool,
) -> Result<()> {
    let old = info(world, id);
    let crop = Some(new.crop).filter(|it| *it != [0.0; 6]);
    let crop_sphere = Some(new.crop_sphere).filter(|it| it[3] != 0.0);
    let as_in_a_file = scene::Entity {
        scan: Some(String::new()),
        spin: Some(new.spin.into()),
        sh_degree: Some(new.sh_degree as u32),
        crop,
        crop_sphere,
        ..Default::default()
    };
    let scene = Scene {
        entities: vec![as_in_a_file],
        ..Scene::default()
    };
    scene.check().map_err(argument)?;
    let upright = to_up_axis(new.up_axis)?
        .filter(|_| new.up_axis != old.up_axis)
        .map(|it| it.upright());
    let colour = (new.colour != old.colour).then(|| to_colour(new.colour));
    if old.kind == TM_KIND_MODEL && !(-1..old.animation_count).contains(&new.animation) {
        return Err(argument(format_args!(
            "there is no animation {}",
            new.animation
        )));
    }

    if new.density != old.density {
        let float = to_density(new.density, world)?.map(|density| {
            let mut anew = Float::with_density(density);
            anew.is_round = is_round;
            let mut float = world.get::<&Float>(id).map_or(anew, |it| *it);
            float.density = density;
            float
        });
        set_optional(world, id, float);
    }
    if new.spin != old.spin {
        let (axis, degrees) = Vec3::from(new.spin).normalize_and_length();
        let turns_per_second = f64::from(degrees) / 360.0;
        set_optional(
            world,
            id,
            (degrees > 0.0).then_some(Spin {
                axis,
                turns_per_second,
            }),
        );
    }
    if let Ok(mut splats) = world.get::<&mut Splats>(id) {
        splats.tint = colour.unwrap_or(splats.tint);
        splats.upright = upright.unwrap_or(splats.upright);
        splats.sh_degree = new.sh_degree as u32;
        splats.crop = Crop::new(crop, crop_sphere);
    }
    if let Ok(mut instance) = world.get::<&mut MeshInstance>(id) {
        instance.colour = colour.map_or(instance.colour, Srgb::linear);
    }
    if let Ok(mut model) = world.get::<&mut Model>(id) {
        restyle(&mut model, upright, colour);
    }
    if old.kind == TM_KIND_MODEL && (new.animation, new.lights) != (old.animation, old.lights) {
        let choice =
            usize::try_from(new.animation).map_or(Animation::Default(false), Animation::Index);
        set_optional(world, id, Some(choice));
        set_optional(world, id, (new.lights != 0).then_some(ModelLights));
    }
    Ok(())
}

fn restyle(model: &mut Model, upright: Option<DMat3>, colour: Option<Srgb>) {
    if let Some(upright) = upright {
        *model = model.adjusted(upright * model.turn().transpose(), Vec3::ONE);
    }
    if let Some(colour) = colour {
        for part in model.parts.edit() {
            part.colour = colour.linear();
        }
    }
}

fn own_material(world: &World, id: Entity, index: i32) -> Result<Material> {
    let of_mesh = world.get::<&MeshInstance>(id).ok().filter(|_| index == 0);
    let of_model = || {
        let model = world.get::<&Model>(id).ok()?;
        Some(model.parts.get(index as usize)?.mesh.material.clone())
    };
    let material = of_mesh.map(|it| it.mesh.material.clone()).or_else(of_model);
    material.ok_or_else(|| absent("such material"))
}

pub(crate) fn material(world: &World, id: Entity, index: i32) -> Result<tm_material> {
    let material = own_material(world, id, index)?;
    let map = &material.maps[MAP_COLOUR as usize];
    Ok(tm_material {
        size: 0,
        shading: number_of(&SHADINGS, material.shading),
        alpha_mode: number_of(&ALPHA_MODES, material.alpha_mode),
        double_sided: material.double_sided.into(),
        texture: if map.is_some() {
            TM_RESOURCE_CURRENT
        } else {
            0
        },
        colour: material.factors.colour.into(),
        emission: material.factors.emission.into(),
        metallic: material.factors.metallic,
        roughness: material.factors.roughness,
        alpha_cutoff: material.factors.alpha_cutoff,
    })
}

pub(crate) fn set_material(
    world: &World,
    resources: &Resources,
    id: Entity,
    index: i32,
    given: &tm_material,
) -> Result<()> {
    let mut material = own_material(world, id, index)?;
    let mut fractions = given
        .colour
        .into_iter()
        .chain([given.metallic, given.roughness]);
    let mut others = given.emission.into_iter().chain([given.alpha_cutoff]);
    if !fractions.all(|it| (0.0..=1.0).contains(&it))
        || !others.all(|it| (0.0..=1e12).contains(&it))
    {
        return Err(argument(
            "colour, metallic and roughness must be from 0 to 1, and emission and alpha_cutoff from 0 to 1e12",
        ));
    }
    if given.texture != TM_RESOURCE_CURRENT {
        material.maps[MAP_COLOUR as usize] = resources.texture(given.texture)?;
    }
    material.shading = nth(&SHADINGS, given.shading, "a shading")?;
    material.alpha_mode = nth(&ALPHA_MODES, given.alpha_mode, "an alpha mode")?;
    material.double_sided = given.double_sided != 0;
    material.factors.colour = Vec4::from(given.colour);
    material.factors.emission = given.emission.into();
    material.factors.metallic = given.metallic;
    material.factors.roughness = given.roughness;
    material.factors.alpha_cutoff = given.alpha_cutoff;
    if let Ok(mut instance) = world.get::<&mut MeshInstance>(id) {
        instance.mesh.edit().material = material;
    } else if let Ok(mut model) = world.get::<&mut Model>(id) {
        model.set_material(index as usize, material);
    }
    Ok(())
}
