//! Where an animated model goes, so that the default view holds all of its animation.

use glam::DAffine3;

use crate::Runtime;
use crate::animation::Puppet;
use crate::boxes::{around, moved};
use crate::components::Model;
use crate::formats::model::Clip;
use crate::scan::Sphere;

/// A prime, so that the poses do not all fall on the same beat of a cycle.
const POSES: u32 = 17;

/// A bounding sphere of each of several poses through a clip.
pub(super) fn spheres(model: &Model, clip: &Clip, world_from_model: DAffine3) -> Vec<Sphere> {
    let rig = model.rig();
    let mut puppet = Puppet::new(rig);
    let sphere = |pose: u32| {
        // At its very end a clip would loop back to its start.
        let seconds = (clip.duration * f64::from(pose) / f64::from(POSES)).next_down();
        puppet.pose(rig, Some(clip), seconds, &Runtime::default());
        let boxes = rig.attachments.iter().map(|attachment| {
            let (mesh, place) = puppet.part(attachment);
            let bounds = mesh.bounds().map(|corner| corner.as_dvec3());
            let (centre, half) = moved(world_from_model * model.turn * place, bounds);
            [centre - half, centre + half]
        });
        let [low, high] = around(boxes)?;
        Some(Sphere {
            centre: low.midpoint(high),
            radius: low.distance(high) / 2.0,
        })
    };
    (1..=POSES).filter_map(sphere).collect()
}
