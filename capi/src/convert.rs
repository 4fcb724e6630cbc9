//! Values as C spells them, to and from the core's.

use glam::{DMat3, DVec3, Quat, Vec2, Vec3, Vec4};
use tidemark_core::colour::{Srgb, root_bytes};
use tidemark_core::components::{Float, Transform, Water, single};
use tidemark_core::hecs::World;
use tidemark_core::memory::claim;
use tidemark_core::mesh::{Material, Mesh, Vertex};
use tidemark_core::scan::UpAxis;

use crate::failure::{Result, argument};
use crate::memory;
use crate::structs::*;

/// The numbers of [`UpAxis::ALL`].
const UP_AXES: [i32; 4] = [2, -2, 3, -3];

/// The choice that a number stands for, counting from 0.
pub(crate) fn nth<T: Copy>(choices: &[T], number: i32, what: &str) -> Result<T> {
    let choice = usize::try_from(number).ok().and_then(|it| choices.get(it));
    choice
        .copied()
        .ok_or_else(|| argument(format_args!("{number} is not {what}")))
}

/// The reverse of [`nth`].
pub(crate) fn number_of<T: PartialEq>(choices: &[T], choice: T) -> i32 {
    choices.iter().position(|it| *it == choice).unwrap_or(0) as i32
}

/// 0 is white.
pub(crate) fn to_colour(word: u32) -> Srgb {
    let [_, red, green, blue] = if word == 0 {
        [255; 4]
    } else {
        word.to_be_bytes()
    };
    Srgb([red, green, blue])
}

pub(crate) fn of_colour(Srgb([red, green, blue]): Srgb) -> u32 {
    u32::from_be_bytes([255, red, green, blue])
}

pub(crate) fn to_up_axis(number: i32) -> Result<Option<UpAxis>> {
    match UP_AXES.iter().position(|&it| it == number) {
        None if number != 0 => Err(argument(format_args!("{number} is not an up axis"))),
        index => Ok(index.map(|index| UpAxis::ALL[index])),
    }
}

pub(crate) fn of_upright(upright: DMat3) -> i32 {
    let is_it = |axis: &UpAxis| axis.upright().abs_diff_eq(upright, 1e-9);
    UpAxis::ALL
        .iter()
        .position(is_it)
        .map_or(0, |index| UP_AXES[index])
}

/// `None` for 0.
pub(crate) fn to_density(density: f32, world: &World) -> Result<Option<f32>> {
    let may_float = single::<Water>(world).is_some() && Float::DENSITIES.contains(&density);
    if density != 0.0 && !may_float {
        return Err(argument(format_args!(
            "density needs water, and must be within {:?}",
            Float::DENSITIES
        )));
    }
    Ok(may_float.then_some(density))
}

pub(crate) fn to_transform(given: &tm_transform) -> Result<Transform> {
    let rotation = if given.rotation == [0.0; 4] {
        Some(Vec4::W)
    } else {
        Vec4::from(given.rotation).try_normalize()
    };
    let transform = Transform {
        rotation: Quat::from_vec4(rotation.ok_or_else(|| argument("rotation must be finite"))?),
        scale: Vec3::from(given.scale.map(|it| if it == 0.0 { 1.0 } else { it })),
        ..as_given(given)
    };
    transform.check().map_err(argument)?;
    Ok(transform)
}

/// Whether [`to_transform`] would take it [`as_given`], to within rounding. This is the fast path of
/// a host that moves thousands.
#[inline]
pub(crate) fn is_normalised(given: &tm_transform) -> bool {
    let length_squared = Vec4::from(given.rotation).length_squared();
    (length_squared - 1.0).abs() <= 4.0 * f32::EPSILON && as_given(given).check().is_ok()
}

#[inline]
pub(crate) fn as_given(given: &tm_transform) -> Transform {
    Transform {
        position: given.position.into(),
        rotation: Quat::from_array(given.rotation),
        scale: given.scale.into(),
    }
}

pub(crate) fn of_transform(transform: &Transform) -> tm_transform {
    tm_transform {
        size: 0,
        scale: transform.scale.into(),
        rotation: transform.rotation.into(),
        position: transform.position.into(),
    }
}

/// `None` for NULL.
pub(crate) unsafe fn to_vector(given: *const f64) -> Result<Option<DVec3>> {
    if given.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller's promise.
    let vector = DVec3::from_slice(unsafe { memory::array(given, 3) }?);
    let is_sound = vector.abs().cmple(DVec3::splat(1e12)).all();
    is_sound
        .then_some(Some(vector))
        .ok_or_else(|| argument("a vector must be within 1e12 of zero"))
}

pub(crate) unsafe fn to_mesh(given: &tm_mesh) -> Result<Mesh> {
    /// It is empty for NULL.
    unsafe fn attribute<'a, const N: usize>(
        start: *const f32,
        count: i32,
    ) -> Result<&'a [[f32; N]]> {
        if start.is_null() {
            return Ok(&[]);
        }
        // SAFETY: the caller's promise.
        unsafe { memory::array(start.cast(), count) }
    }
    if given.indices.is_null() {
        return Err(argument("a mesh needs indices"));
    }
    let triangle_count = given.triangle_count.try_into().unwrap_or(-1);
    // SAFETY: the caller's promise, here and below.
    let triangles = unsafe { memory::array(given.indices.cast::<[u32; 3]>(), triangle_count) }?;
    // SAFETY: likewise.
    let (positions, normals, uvs, colours) = unsafe {
        (
            attribute::<3>(given.positions, given.vertex_count)?,
            attribute::<3>(given.normals, given.vertex_count)?,
            attribute::<2>(given.uvs, given.vertex_count)?,
            attribute::<4>(given.colours, given.vertex_count)?,
        )
    };
    let vertex = |(index, &position): (usize, &[f32; 3])| Vertex {
        position: position.into(),
        normal: normals
            .get(index)
            .map_or(Vec3::ZERO, |&it| Vec3::from(it).normalize_or_zero()),
        uv: uvs.get(index).map_or(Vec2::ZERO, |&it| it.into()),
        colour: colours
            .get(index)
            .map_or([255; 4], |&it| root_bytes(it.into())),
        ..Vertex::default()
    };
    let vertex_bytes = positions.len().saturating_mul(size_of::<Vertex>());
    claim(vertex_bytes.saturating_add(size_of_val(triangles)))?;
    let vertices = positions.iter().enumerate().map(vertex).collect();
    let mesh = Mesh::new(vertices, triangles.to_vec(), Material::default());
    let is_sound = !triangles.is_empty() && uvs.as_flattened().iter().all(|it| it.is_finite());
    mesh.filter(|_| is_sound).ok_or_else(|| {
        argument(
            "a mesh needs triangles, finite positions and UVs, and indices within its vertices",
        )
    })
}
