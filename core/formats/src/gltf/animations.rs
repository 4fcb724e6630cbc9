//! Animations. One that is at fault loses its tracks, and the model still opens.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::buffers::Buffers;
use super::container::{as_index, items, required};
use super::extensions::LeftOut;
use super::hierarchy::Hierarchy;
use crate::model::{Clip, Interpolation, Property, Track};
use crate::{Cause, corrupt};

/// A channel's node, as the file numbers it, and the name of the property. `KHR_animation_pointer`
/// can name the same ones.
fn target(channel: &Value) -> Option<(Value, &str)> {
    let target = &channel["target"];
    match target["extensions"]["KHR_animation_pointer"]["pointer"].as_str() {
        Some(pointer) => {
            let (node, property) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
            Some((node.parse::<u64>().ok()?.into(), property))
        }
        None => Some((target.get("node")?.clone(), target["path"].as_str()?)),
    }
}

/// The nodes whose morph weights any animation moves.
pub(super) fn morphed_nodes(root: &Value, hierarchy: &Hierarchy<'_>) -> Vec<usize> {
    let channels = items(&root["animations"]).flat_map(|it| items(&it["channels"]));
    let targets = channels.filter_map(target).filter(|it| it.1 == "weights");
    targets.filter_map(|it| hierarchy.find(&it.0)).collect()
}

pub(super) struct Reader<'a> {
    hierarchy: &'a Hierarchy<'a>,
    buffers: &'a Buffers<'a>,
    /// The part of the rig's weights that each morphed node has.
    weights: &'a HashMap<usize, Range<usize>>,
    /// By accessor, since tracks often share their times.
    arrays: HashMap<Option<usize>, Arc<[f32]>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        hierarchy: &'a Hierarchy<'a>,
        buffers: &'a Buffers<'a>,
        weights: &'a HashMap<usize, Range<usize>>,
    ) -> Self {
        Self {
            hierarchy,
            buffers,
            weights,
            arrays: HashMap::new(),
        }
    }

    pub(super) fn clips(&mut self, left_out: &mut LeftOut) -> Result<Vec<Clip>, Cause> {
        let mut clips = Vec::new();
        for (index, json) in items(&self.buffers.json["animations"]).enumerate() {
            let tracks = items(&json["channels"]).map(|channel| self.track(channel, json));
            let tracks = match tracks.filter_map(Result::transpose).collect() {
                Ok(tracks) => tracks,
                Err(cause @ Cause::OutOfMemory(_)) => return Err(cause),
                Err(cause) => {
                    left_out.insert(format!("animation {index} ({cause})"));
                    Vec::new()
                }
            };
            let ends = tracks
                .iter()
                .filter_map(|it: &Track| it.times.last().copied());
            clips.push(Clip {
                name: json["name"].as_str().unwrap_or_default().into(),
                duration: ends.fold(0.0, f32::max).into(),
                tracks,
            });
        }
        Ok(clips)
    }

    /// `None` for a channel that moves nothing which is drawn.
    fn track(&mut self, channel: &Value, animation: &Value) -> Result<Option<Track>, Cause> {
        let Some((node, path)) = target(channel) else {
            return Ok(None);
        };
        let missing = || corrupt(format!("it moves node {node}, which is not there"));
        let node = self.hierarchy.find(&node).ok_or_else(missing)?;
        let property = match (path, self.weights.get(&node)) {
            ("translation", _) => Property::Translation(node),
            ("rotation", _) => Property::Rotation(node),
            ("scale", _) => Property::Scale(node),
            ("weights", Some(range)) if !range.is_empty() => Property::Weights(range.clone()),
            _ => return Ok(None),
        };
        let sampler = required(&animation["samplers"], &channel["sampler"], "sampler")?;
        let (interpolation, values_per_key) = match sampler["interpolation"].as_str() {
            None | Some("LINEAR") => (Interpolation::Linear, 1),
            Some("STEP") => (Interpolation::Step, 1),
            Some("CUBICSPLINE") => (Interpolation::CubicSpline, 3),
            Some(other) => return Err(corrupt(format!("its interpolation is {other:?}"))),
        };
        let times = self.array(&sampler["input"])?;
        let values = self.array(&sampler["output"])?;
        if times.is_empty() || !times.is_sorted() {
            return Err(corrupt("its times do not rise"));
        }
        if times.len().checked_mul(values_per_key * property.width()) != Some(values.len()) {
            return Err(corrupt("its times and values differ in number"));
        }
        Ok(Some(Track {
            property,
            interpolation,
            times,
            values,
        }))
    }

    fn array(&mut self, index: &Value) -> Result<Arc<[f32]>, Cause> {
        Ok(Arc::clone(match self.arrays.entry(as_index(index)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let numbers = self.buffers.numbers(index, &["SCALAR", "VEC3", "VEC4"])?;
                if !numbers.iter().all(|it| it.is_finite()) {
                    return Err(corrupt("it has a number that is not finite"));
                }
                new.insert(numbers.into())
            }
        }))
    }
}
