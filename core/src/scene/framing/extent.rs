//! Bounding spheres of a world's objects, over all of their motion.

use glam::{DAffine3, DVec3};
use hecs::{Entity, World};

use super::motion;
use super::sample::{kept, quantile, quantile_point};
use crate::boxes::{around, moved};
use crate::components::{
    Animation, Float, GlobalTransform, MeshInstance, Model, Parent, Spin, Splats,
};
use crate::scan::{Crop, Sphere};

/// A bounding sphere of every mesh and every scan's subject, swept over their falls, spins and
/// animations.
pub(super) fn subject(world: &World) -> Option<Sphere> {
    let mut spheres = Vec::new();
    for (entity, splats, global) in &mut world.query::<(Entity, &Splats, &GlobalTransform)>() {
        spheres.extend(swept(
            world,
            entity,
            placed(of_scan(splats), splats.world_from_scan(Some(global))),
        ));
    }
    for (entity, instance, global) in
        &mut world.query::<(Entity, &MeshInstance, &GlobalTransform)>()
    {
        let (centre, half) = moved(
            global.affine(),
            instance.mesh.bounds().map(|corner| corner.as_dvec3()),
        );
        if half != DVec3::ZERO {
            spheres.extend(swept(
                world,
                entity,
                Sphere {
                    centre,
                    radius: half.length(),
                },
            ));
        }
    }
    let mut models = world.query::<(Entity, &Model, Option<&Animation>, &GlobalTransform)>();
    for (entity, model, choice, global) in &mut models {
        if let Some(clip) = model.clip(choice) {
            let poses = motion::spheres(model, clip, global.affine());
            spheres.extend(poses.into_iter().flat_map(|it| swept(world, entity, it)));
        }
    }
    let [low, high] = around(
        spheres
            .iter()
            .map(|it| [it.centre - it.radius, it.centre + it.radius]),
    )?;
    let centre = low.midpoint(high);
    Some(Sphere {
        centre,
        radius: spheres
            .iter()
            .map(|it| it.centre.distance(centre) + it.radius)
            .fold(1e-9, f64::max),
    })
}

/// A bounding sphere of a scan's subject, in its own frame, or of what its crop keeps.
pub(super) fn of_scan(splats: &Splats) -> Sphere {
    let whole = splats.overview().robust_bounds().whole;
    if splats.crop == Crop::default() {
        return whole;
    }
    // A crop that is wider than the subject keeps floaters and sky too.
    cropped(splats)
        .filter(|it| it.radius < whole.radius || it.centre.distance(whole.centre) > whole.radius)
        .unwrap_or(whole)
}

/// `None` if the crop keeps nothing.
fn cropped(splats: &Splats) -> Option<Sphere> {
    const SAMPLES: usize = 4096;
    const OUTLIERS: f64 = 0.002;
    let (sampled, _) = kept(splats.overview(), splats.crop, SAMPLES);
    let centres = Vec::from_iter(sampled.map(|splat| splat.centre));
    let corner = |part| quantile_point(&centres, part);
    let centre = corner(OUTLIERS).midpoint(corner(1.0 - OUTLIERS));
    let distances = centres.iter().map(|at| at.distance(centre)).collect();
    let radius =
        quantile(distances, 1.0 - OUTLIERS) + 2.0 * splats.overview().robust_bounds().splat_size;
    (!centres.is_empty()).then_some(Sphere { centre, radius })
}

/// The sky of every scan that has one and is not cropped.
pub(super) fn skies(world: &World) -> Vec<Sphere> {
    let sky = |(splats, global): (&Splats, &GlobalTransform)| {
        Some(placed(
            splats
                .overview()
                .robust_bounds()
                .sky
                .filter(|_| splats.crop == Crop::default())?,
            splats.world_from_scan(Some(global)),
        ))
    };
    world
        .query::<(&Splats, &GlobalTransform)>()
        .iter()
        .filter_map(sky)
        .collect()
}

fn placed(sphere: Sphere, place: DAffine3) -> Sphere {
    let longest = (0..3)
        .map(|axis| place.matrix3.col(axis).length())
        .fold(0.0, f64::max);
    Sphere {
        centre: place.transform_point3(sphere.centre),
        radius: sphere.radius * longest,
    }
}

/// Where an entity's sphere starts and where it comes to rest, each widened by the spins of its
/// ancestors and its own.
fn swept(world: &World, entity: Entity, mut sphere: Sphere) -> [Sphere; 2] {
    let mut fall = None;
    for link in Parent::lineage(world, entity) {
        let mut query = world.query_one::<(&GlobalTransform, Option<&Spin>, Option<&Float>)>(link);
        let Ok((global, spin, float)) = query.get() else {
            continue;
        };
        if let Some(spin) = spin {
            // A transform scales before it spins, so the axis is rotated but not stretched.
            let turn = [0, 1, 2].map(|axis| {
                global
                    .axes
                    .col(axis)
                    .as_dvec3()
                    .normalize_or_zero()
                    .to_array()
            });
            let axis =
                (glam::DMat3::from_cols_array_2d(&turn) * spin.axis.as_dvec3()).normalize_or_zero();
            let arm = (sphere.centre - global.origin).reject_from_normalized(axis);
            sphere = Sphere {
                centre: sphere.centre - arm,
                radius: sphere.radius + arm.length(),
            };
        }
        fall = fall.or(float.map(|float| float.fall(global)));
    }
    [
        sphere,
        Sphere {
            centre: sphere.centre - DVec3::Y * fall.unwrap_or(0.0),
            ..sphere
        },
    ]
}
