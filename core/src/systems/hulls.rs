//! Fits each floating body's box and hull to what its entity draws.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use hecs::{Entity, World};

use crate::boxes::around;
use crate::components::{Float, Transform};
use crate::fnv1a;
use crate::physics::hull::{BOX, Hull};
use crate::physics::pieces::{Drawn, Piece, pieces};
use crate::physics::{Bounds, placed};

/// The hull of a body that has `Float::with_density`.
#[derive(Clone)]
pub(super) struct FittedHull {
    /// Stands for what it was measured from.
    key: u64,
    /// The axis that was up then.
    up: DVec3,
    pub(super) hull: Arc<Hull>,
}

/// Returns true if any has changed.
pub(super) fn fit_floats(world: &mut World) -> bool {
    let mut has_changed = false;
    let mut outdated = Vec::new();
    let floats = world.query_mut::<(Entity, &mut Float, Drawn<'_>, Option<&FittedHull>)>();
    for (entity, float, drawn, fitted) in floats.into_iter().filter(|it| it.1.is_fitted) {
        let Some([low, high]) = bounds(drawn) else {
            continue;
        };
        let measured = [low.midpoint(high).as_vec3(), (high - low).as_vec3() / 2.0];
        if float.measured.replace(measured) != Some(measured) {
            [float.centre, float.half_size] = measured;
            has_changed = true;
        }
        match fitted.filter(|it| it.key == key(drawn)) {
            Some(fitted) => float.moments = fitted.hull.moments,
            None if float.is_round => {}
            None => outdated.push(entity),
        }
    }
    if outdated.is_empty() {
        return has_changed;
    }
    let mut known: Vec<FittedHull> = Vec::new();
    for fitted in world.query_mut::<&FittedHull>() {
        if !known.iter().any(|it| Arc::ptr_eq(&it.hull, &fitted.hull)) {
            known.push(fitted.clone());
        }
    }
    for entity in outdated {
        type Parts<'a> = (&'a mut Float, Drawn<'a>, Option<&'a Transform>);
        if let Ok((float, drawn, transform)) = world.query_one_mut::<Parts<'_>>(entity) {
            let fitted = find_or_measure(&mut known, drawn, up_axis(transform));
            float.moments = fitted.hull.moments;
            _ = world.insert_one(entity, fitted);
        }
    }
    true
}

/// A scan's outliers are left out.
fn bounds(drawn: Drawn<'_>) -> Option<Bounds> {
    around(pieces(drawn).map(|(place, piece)| {
        let mut corners = piece.bounds();
        if let Piece::Scan(scan, _) = &piece {
            let robust = scan.robust_bounds();
            let centre = robust.centre - scan.origin();
            corners[0] = corners[0].max(centre - robust.radius);
            corners[1] = corners[1].min(centre + robust.radius);
        }
        placed(place, corners)
    }))
}

fn key(drawn: Drawn<'_>) -> u64 {
    pieces(drawn).fold(0, |key, (place, piece)| {
        let place = fnv1a(bytemuck::cast_slice(&place.to_cols_array()));
        fnv1a(bytemuck::cast_slice(&[key, place, piece.key()]))
    })
}

/// The entity's own axis that is nearest to up.
fn up_axis(transform: Option<&Transform>) -> DVec3 {
    let up = transform.map_or(DVec3::Y, |it| {
        it.rotation.as_dquat().inverse() * DVec3::Y * it.scale.signum().as_dvec3()
    });
    let axis = up.abs().max_position();
    DVec3::AXES[axis] * up[axis].signum()
}

fn find_or_measure(known: &mut Vec<FittedHull>, drawn: Drawn<'_>, up: DVec3) -> FittedHull {
    let key = key(drawn);
    if let Some(fitted) = known.iter().find(|it| it.key == key && it.up == up) {
        return fitted.clone();
    }
    let [low, high] = bounds(drawn).unwrap_or_default();
    let half_size = (high - low) / 2.0;
    let hull = if half_size.min_element() > 1e-3 * half_size.max_element() {
        let box_from_entity = DAffine3::from_scale(half_size.recip())
            * DAffine3::from_translation(-low.midpoint(high));
        let in_box = |(place, piece): (DAffine3, Piece)| (box_from_entity * place, piece);
        Hull::measure(pieces(drawn).map(in_box), up)
    } else {
        BOX.clone()
    };
    let hull = Arc::new(hull);
    let fitted = FittedHull { key, up, hull };
    known.push(fitted.clone());
    fitted
}
