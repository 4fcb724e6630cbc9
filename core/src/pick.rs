//! Finds what shows at a point of the frame, by casting a ray. It needs no backend.

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use hecs::{Entity, World};
use tidemark_layout::splats::CHUNK_SPLATS;

use crate::Size;
use crate::components::{Camera, GlobalTransform, MeshInstance, Parent, Splats, single};
use crate::mesh::Mesh;
use crate::physics::Bounds;
use crate::physics::pieces::corners;
use crate::systems::PartOf;
use crate::water::Surface;

/// What a ray meets first.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// A mesh, a model or a scan; or `None` for the water's surface.
    pub entity: Option<Entity>,
    /// In the world.
    pub point: DVec3,
    /// Along the view axis, as a frame's depth is.
    pub depth: f64,
}

/// Its parameter is the view depth.
#[derive(Clone, Copy)]
struct Ray {
    origin: DVec3,
    direction: DVec3,
    near: f64,
}

/// What shows at a point of a frame of this size, in pixels from its top left corner. A scan is met
/// where it hides half of what is behind it, and a mesh wherever it has a triangle, whatever its
/// alpha.
pub fn pick(world: &World, size: Size, at_px: DVec2) -> Option<Hit> {
    let camera = single::<Camera>(world).unwrap_or_default();
    let start = camera.offset_at(size, at_px, 0.0);
    let ray = Ray {
        origin: camera.eye + start,
        direction: camera.offset_at(size, at_px, 1.0) - start,
        near: camera.near,
    };
    let mut nearest = (ray.to_water(world), None);
    let mut offer = |depth: f64, entity| {
        if depth < nearest.0 {
            nearest = (depth, Some(entity));
        }
    };
    type Owner<'a> = Option<(&'a Parent, &'a PartOf)>;
    for (entity, instance, global, owner) in
        &mut world.query::<(Entity, &MeshInstance, &GlobalTransform, Owner<'_>)>()
    {
        let depth = ray.within(global.affine()).to_mesh(&instance.mesh);
        offer(depth, owner.map_or(entity, |(model, _)| model.0));
    }
    for (entity, splats, global) in
        &mut world.query::<(Entity, &Splats, Option<&GlobalTransform>)>()
    {
        offer(
            ray.within(splats.world_from_scan(global)).to_scan(splats),
            entity,
        );
    }
    let (depth, entity) = nearest;
    depth.is_finite().then(|| Hit {
        entity,
        point: ray.at(depth),
        depth,
    })
}

/// Each `to_` method gives infinity for a miss.
impl Ray {
    fn at(&self, depth: f64) -> DVec3 {
        self.origin + self.direction * depth
    }

    /// The same ray in a frame of which this is the transform to the world.
    fn within(&self, world_from_own: DAffine3) -> Self {
        let inverse = world_from_own.matrix3.inverse();
        Self {
            origin: inverse * (self.origin - world_from_own.translation),
            direction: inverse * self.direction,
            near: self.near,
        }
    }

    fn meets(&self, bounds: Bounds) -> bool {
        let [a, b] = bounds.map(|corner| (corner - self.origin) / self.direction);
        a.min(b).max_element().max(self.near) <= a.max(b).min_element()
    }

    /// By Möller and Trumbore's test.
    fn to_mesh(self, mesh: &Mesh) -> f64 {
        if !self.meets(mesh.bounds().map(|corner| corner.as_dvec3())) {
            return f64::INFINITY;
        }
        let to_triangle = |index| {
            let [a, b, c] = corners(mesh, index, &DAffine3::IDENTITY);
            let across = self.direction.cross(c - a);
            let area = across.dot(b - a);
            let along = (self.origin - a).cross(b - a);
            let u = across.dot(self.origin - a) / area;
            let v = along.dot(self.direction) / area;
            let depth = along.dot(c - a) / area;
            let is_seen = area > 0.0 || mesh.material.double_sided;
            (is_seen && u >= 0.0 && v >= 0.0 && u + v <= 1.0 && depth > self.near).then_some(depth)
        };
        let depths = (0..mesh.triangles().len()).filter_map(to_triangle);
        depths.fold(f64::INFINITY, f64::min)
    }

    /// Each splat counts where it is densest along the ray.
    fn to_scan(self, splats: &Splats) -> f64 {
        let scan = &splats.scan;
        let mut crossed = Vec::new();
        for (index, chunk) in scan.chunks().iter().enumerate() {
            let bounds = [chunk.min - chunk.reach, chunk.max + chunk.reach];
            if !self.meets(bounds.map(|corner| scan.origin() + corner.as_dvec3())) {
                continue;
            }
            let first = index * CHUNK_SPLATS as usize;
            for splat in
                (first..scan.len().min(first + CHUNK_SPLATS as usize)).map(|it| scan.stored(it))
            {
                // A flat splat's covariance has no inverse.
                let thickness = DVec3::splat(1e-6 * f64::from(chunk.reach * chunk.reach));
                let precision =
                    (splat.covariance.as_dmat3() + glam::DMat3::from_diagonal(thickness)).inverse();
                let weighted = precision * self.direction;
                let depth = weighted.dot(splat.centre - self.origin) / weighted.dot(self.direction);
                let miss = self.at(depth) - splat.centre;
                let alpha = f64::from(splat.opacity) * (-0.5 * miss.dot(precision * miss)).exp();
                if alpha > 1.0 / 255.0 && depth > self.near && splats.crop.contains(splat.centre) {
                    crossed.push((depth, alpha));
                }
            }
        }
        crossed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut transmittance = 1.0;
        let is_half_hidden = |&(_, alpha): &(f64, f64)| {
            transmittance *= 1.0 - alpha;
            transmittance < 0.5
        };
        crossed
            .into_iter()
            .find(is_half_hidden)
            .map_or(f64::INFINITY, |it| it.0)
    }

    /// By steps through the layer that waves can reach, and then by bisection.
    fn to_water(self, world: &World) -> f64 {
        const STEPS: u32 = 32;
        let Some(surface) = Surface::of(world) else {
            return f64::INFINITY;
        };
        let is_above = |depth| {
            let point = self.at(depth);
            point.y > surface.at(point.xz()).height.into()
        };
        let starts_above = is_above(0.0);
        let reach = surface.reach();
        let [first, last] = [reach, -reach].map(|y| (y - self.origin.y) / self.direction.y);
        let [start, end] = [first.min(last).max(0.0), first.max(last).clamp(0.0, 1e6)];
        let step = (end - start).max(0.0) / f64::from(STEPS);
        let mut samples = (1..=STEPS).map(|index| start + step * f64::from(index));
        let Some(mut depth) = samples.find(|&depth| is_above(depth) != starts_above) else {
            return f64::INFINITY;
        };
        for halvings in 1..16 {
            let earlier = depth - step / f64::from(1 << halvings);
            if is_above(earlier) != starts_above {
                depth = earlier;
            }
        }
        depth
    }
}
