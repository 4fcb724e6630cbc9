//! Turns a choice of levels into requests, and into the resident groups that are drawn for it.

use std::time::Duration;

use tidemark_lod::{Choice, Root};

use crate::formats::{Home, Leaf, Level};
use crate::place::{Place, slots};
use crate::streaming::{Asset, Demand};

/// A load's priority is a sum of powers of two, whose exponents are clamped to this magnitude.
const EXPONENT_LIMIT: f32 = 40.0;

/// Marks the parts that the choices need. In the background their coarser levels are wanted too,
/// and sooner, since each stands in for the next.
pub(super) fn request(
    place: &Place,
    choices: &[Choice],
    asset: &mut Asset,
    in_background: bool,
    merges: bool,
) {
    for Choice { root, priority } in choices {
        let levels = &place.leaves()[root.group as usize].levels;
        let mut priority = priority.clamp(-EXPONENT_LIMIT, EXPONENT_LIMIT).exp2();
        let mut demand = Demand::Needed;
        for level in &levels[root.level as usize..] {
            let Home::Part { part, .. } = level.home else {
                break;
            };
            let unit = &mut asset.units[1 + part];
            unit.want(demand, priority, merges);
            if !unit.has_failed() {
                demand = Demand::Spare;
            }
            if demand == Demand::Spare && !in_background {
                break;
            }
            priority *= 2.0;
        }
    }
}

/// The groups that a view draws of one place.
#[derive(Default)]
pub(super) struct Shown {
    /// For each of the asset's units.
    pub(super) roots: Vec<Vec<Root>>,
    /// The splats that are drawn only until a part has faded in.
    pub(super) fading_splats: u64,
}

impl Shown {
    /// If the choice `is_exact`, it has every leaf that can show.
    pub(super) fn gather(
        &mut self,
        place: &Place,
        mut choices: &[Choice],
        is_exact: bool,
        asset: &mut Asset,
        clock: Option<Duration>,
    ) {
        self.roots.resize_with(asset.units.len(), Vec::new);
        self.roots.iter_mut().for_each(Vec::clear);
        self.fading_splats = 0;
        for (index, leaf) in (0..).zip(place.leaves()) {
            let count = choices
                .iter()
                .take_while(|it| it.root.group == index)
                .count();
            let (own, rest) = choices.split_at(count);
            choices = rest;
            for choice in own {
                self.add_choice(leaf, choice.root, asset, clock);
            }
            // Its large splats may reach into the view.
            if own.is_empty() && !is_exact {
                self.add(leaf, leaf.levels.len() - 1, Root::whole(index));
            }
        }
    }

    /// Draws the chosen level as far as it has arrived, and the nearest resident ones for the rest.
    /// `clock` is given in the background.
    fn add_choice(&mut self, leaf: &Leaf, root: Root, asset: &mut Asset, clock: Option<Duration>) {
        let chosen = root.level as usize;
        // A finer level can stand in only if it can be cut down to the budget.
        let finer = (0..chosen).rev().filter(|_| clock.is_some());
        let mut rest = root.fade;
        for index in [chosen].into_iter().chain(finer).chain(chosen + 1..) {
            let Some(Level { home, count, .. }) = leaf.levels.get(index) else {
                break;
            };
            let presence = match *home {
                Home::Part { part, .. } => {
                    let unit = &mut asset.units[1 + part];
                    match &unit.levels {
                        Some(levels) if index >= chosen || levels.is_merged => {
                            clock.map_or(1.0, |now| unit.presence(now))
                        }
                        _ => continue,
                    }
                }
                Home::Overview(_) | Home::Nowhere => 1.0,
            };
            if rest < root.fade {
                self.fading_splats += slots(*count) as u64;
            }
            let fade = rest * presence;
            self.add(leaf, index, Root { fade, ..root });
            rest -= fade;
            if presence >= 1.0 {
                break;
            }
        }
    }

    fn add(&mut self, leaf: &Leaf, level: usize, root: Root) {
        let (unit, group) = match leaf.levels[level].home {
            Home::Part { part, group } => (1 + part, group as u32),
            Home::Overview(group) => (0, group as u32),
            Home::Nowhere => return,
        };
        // Both ends of a cross-fade may have fallen back on one level.
        let mut recent = self.roots[unit].iter_mut().rev().take(leaf.levels.len());
        match recent.find(|other| other.group == group) {
            Some(other) => other.fade = (other.fade + root.fade).min(1.0),
            None => self.roots[unit].push(Root {
                group,
                in_view: 1.0,
                level: level as u32,
                ..root
            }),
        }
    }
}
