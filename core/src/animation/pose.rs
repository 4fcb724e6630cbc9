//! The transform of every node and the weight of every morph target, at one time.

use glam::DAffine3;

use super::tracks::Sample;
use crate::formats::model::{Clip, Property, Rig, Trs};

#[derive(Default)]
pub(super) struct Pose {
    /// In the model's frame.
    pub(super) globals: Vec<DAffine3>,
    pub(super) weights: Vec<f32>,
    /// The local transforms of the nodes that tracks have moved.
    moved: Vec<Option<Trs>>,
}

impl Pose {
    pub(super) fn set(&mut self, rig: &Rig, clip: Option<&Clip>, seconds: f64) {
        self.weights.clone_from(&rig.weights);
        self.moved.clear();
        self.moved.resize(rig.nodes.len(), None);
        if let Some(clip) = clip {
            self.play(rig, clip, seconds);
        }
        self.globals.clear();
        for (node, moved) in rig.nodes.iter().zip(&self.moved) {
            let local = match (moved, node.matrix) {
                (Some(moved), _) => moved.affine(),
                (None, Some(matrix)) => matrix,
                (None, None) => node.rest.affine(),
            };
            let global = node.parent.map_or(local, |it| self.globals[it] * local);
            self.globals.push(global);
        }
    }

    fn play(&mut self, rig: &Rig, clip: &Clip, seconds: f64) {
        // A remainder is exact.
        let time = if clip.duration > 0.0 {
            seconds % clip.duration
        } else {
            0.0
        };
        for track in &clip.tracks {
            let sample = Sample::new(track, time);
            let rest = |node: usize| rig.nodes[node].rest;
            match track.property {
                Property::Translation(node) => {
                    self.moved[node].get_or_insert(rest(node)).translation = sample.vector();
                }
                Property::Rotation(node) => {
                    self.moved[node].get_or_insert(rest(node)).rotation = sample.rotation();
                }
                Property::Scale(node) => {
                    self.moved[node].get_or_insert(rest(node)).scale = sample.vector();
                }
                Property::Weights(ref range) => {
                    for (index, weight) in self.weights[range.clone()].iter_mut().enumerate() {
                        *weight = sample.number(index) as f32;
                    }
                }
            }
        }
    }
}
