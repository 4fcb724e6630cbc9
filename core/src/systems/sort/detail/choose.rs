//! The first cut: which level of each of a place's leaves a view should draw.

use tidemark_lod::{Budget, Choice, Cut, Instance, Root, Tree, Visibility};

use super::subject::Subject;
use crate::formats::Home;
use crate::place::{Place, slots};
use crate::scan::Frustum;
use crate::streaming::{Asset, finest_slots};

/// Levels that their file has not measured are chosen with this many times the budget, and are then
/// merged down to it.
const OVERSAMPLING: u64 = 8;
/// Where parts do not fit in memory, the budget shrinks by some power of this.
const SHRINK_RATIO: f64 = 0.85;
const MAX_SHRINK_STEPS: i32 = 63;

/// What a view may use.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub(super) splats: u64,
    /// For its parts together with those of the frame's earlier views.
    pub(super) bytes: u64,
}

/// What held a choice back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Limit {
    Nothing,
    Budget,
    Memory,
}

#[derive(Default)]
pub(super) struct Chooser {
    /// For each subject, in ascending order of leaf. A leaf that is out of view has none.
    pub(super) choices: Vec<Vec<Choice>>,
    /// At 0, a leaf counts only as far as it is likely to be in view, which spends the budget better
    /// but may exceed it. At 1 it counts in full.
    pub(super) caution: f32,
    /// For each subject, its leaves.
    roots: Vec<Vec<Root>>,
    cut: Cut,
    /// For each asset, which of its parts are counted.
    counted: Vec<Vec<bool>>,
}

/// The frame's scans, and what hides them from this view.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    pub(super) subjects: &'a [Subject],
    pub(super) assets: &'a [Asset],
    pub(super) visibility: &'a Visibility,
}

impl Chooser {
    pub(super) fn choose(&mut self, sight: Sight<'_>, allowance: Allowance) -> Limit {
        self.choices.resize_with(sight.subjects.len(), Vec::new);
        let exact_splats = self.choose_finest(sight.subjects);
        let fits_budget = exact_splats <= allowance.splats;
        let has_places = sight.subjects.iter().any(|it| it.place.is_some());
        if !has_places || (fits_budget && self.bytes(sight) <= allowance.bytes) {
            return Limit::Nothing;
        }

        self.gather_roots(sight.subjects);
        // Beyond this, a larger budget changes nothing.
        let most = allowance.splats.min(2 * exact_splats) as f64;
        let mut fits = |steps: i32| {
            let shrunk = most * SHRINK_RATIO.powi(steps);
            self.cut_levels(sight, shrunk as u64, allowance.splats);
            self.bytes(sight) <= allowance.bytes
        };
        if fits(0) && !fits_budget {
            return Limit::Budget;
        }
        let mut steps = 0..MAX_SHRINK_STEPS;
        while !steps.is_empty() {
            let middle = steps.start.midpoint(steps.end);
            if fits(middle) {
                steps.end = middle;
            } else {
                steps.start = middle + 1;
            }
        }
        if !fits(steps.end) {
            self.choices.iter_mut().for_each(Vec::clear);
        }
        Limit::Memory
    }

    /// Chooses every leaf that may show at its finest level, and returns the splats of that and of
    /// the other scans.
    fn choose_finest(&mut self, subjects: &[Subject]) -> u64 {
        let mut splats = 0;
        for (subject, choices) in subjects.iter().zip(&mut self.choices) {
            choices.clear();
            let Some(place) = &subject.place else {
                splats += finest_slots(&subject.scan, None);
                continue;
            };
            let frustum = Frustum::new(&subject.view);
            let leaves = place.leaves().iter().zip(&place.outer_bounds);
            for (index, (leaf, bounds)) in (0..).zip(leaves) {
                if frustum.sees(bounds) {
                    splats += slots(leaf.levels[0].count) as u64;
                    let middle = bounds.min.midpoint(bounds.max);
                    let distance = middle.distance(subject.view.eye).max(bounds.reach / 4.0);
                    choices.push(Choice {
                        root: Root::whole(index),
                        priority: 2.0 * (bounds.reach / distance).log2(),
                    });
                }
            }
        }
        splats
    }

    /// The leaves that [`choose_finest`](Self::choose_finest) has found.
    fn gather_roots(&mut self, subjects: &[Subject]) {
        self.roots.resize_with(subjects.len(), Vec::new);
        for ((subject, choices), roots) in subjects.iter().zip(&self.choices).zip(&mut self.roots) {
            roots.clear();
            roots.extend(choices.iter().map(|choice| choice.root));
            let place = subject.place.as_ref();
            if let Some(place) = place.filter(|it| it.is_measured) {
                let frustum = Frustum::new(&subject.view);
                for root in roots {
                    let likely = place.fraction_in_view(root.group as usize, &frustum);
                    root.in_view = likely + self.caution * (1.0 - likely);
                }
            }
        }
    }

    /// Other scans take part in the cut, so that the budget is shared by error on screen.
    /// `frame_splats` is the view's own budget.
    fn cut_levels(&mut self, sight: Sight<'_>, splats: u64, frame_splats: u64) {
        let empty = Tree::default();
        let instance = |index: usize| {
            let subject = &sight.subjects[index];
            let tree = match (&subject.place, &subject.levels) {
                (Some(place), _) => &place.chains,
                (None, Some(levels)) => levels.hierarchy.tree(),
                (None, None) => &empty,
            };
            Instance {
                tree,
                view: &subject.view,
                roots: subject.place.as_ref().map(|_| &*self.roots[index]),
            }
        };
        for (is_measured, factor) in [(true, 1), (false, OVERSAMPLING)] {
            let places = sight.subjects.iter().enumerate().filter_map(|(index, it)| {
                let place = it.place.as_ref()?;
                (place.is_measured == is_measured).then_some((index, place))
            });
            if places.clone().next().is_none() {
                continue;
            }
            let budget = Budget {
                splats: usize::try_from(splats * factor).unwrap_or(usize::MAX),
                cross_fade: true,
            };
            let count = sight.subjects.len();
            self.cut.choose(count, &instance, budget, sight.visibility);
            for (index, place) in places {
                let levels = self.cut.levels(index).iter();
                self.choices[index].clear();
                self.choices[index].extend(levels.map(|&it| within(it, place, frame_splats)));
            }
        }
    }

    /// The memory of the chosen parts, and of those that the frame already needs.
    fn bytes(&mut self, sight: Sight<'_>) -> u64 {
        self.counted.resize_with(sight.assets.len(), Vec::new);
        for (counted, asset) in self.counted.iter_mut().zip(sight.assets) {
            counted.clear();
            counted.extend(asset.units[1..].iter().map(|unit| unit.is_needed()));
        }
        for (subject, choices) in sight.subjects.iter().zip(&self.choices) {
            let Some(place) = &subject.place else {
                continue;
            };
            for Choice { root, .. } in choices {
                let level = &place.leaves()[root.group as usize].levels[root.level as usize];
                if let Home::Part { part, .. } = level.home {
                    self.counted[subject.asset][part] = true;
                }
            }
        }
        let mut bytes = 0;
        for (counted, asset) in self.counted.iter().zip(sight.assets) {
            let parts = (0..counted.len()).filter(|&part| counted[part]);
            bytes += parts.map(|part| asset.part_bytes(part)).sum::<u64>();
        }
        bytes
    }
}

/// A level that alone is larger than a frame's budget is not worth reading.
fn within(mut choice: Choice, place: &Place, frame_splats: u64) -> Choice {
    let levels = &place.leaves()[choice.root.group as usize].levels;
    while choice.root.level as usize + 1 < levels.len()
        && levels[choice.root.level as usize].count as u64 > frame_splats
    {
        choice.root.level += 1;
    }
    choice
}
