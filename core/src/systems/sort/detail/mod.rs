//! Cuts the world's scans to its budget, for each of a frame's views.
//!
//! A place is cut twice: over its file's levels, to [choose] those that should be resident; and,
//! with every other scan, over the chunks of those that [are](resident).

mod choose;
mod resident;
mod subject;

use choose::{Allowance, Chooser, Limit, Sight};
use hecs::World;
use resident::Shown;
use subject::Subject;
use tidemark_layout::optics::PROJECTION_PINHOLE;
use tidemark_layout::splats::ScanView;
use tidemark_lod::{Cut, Instance, Occluder, Root, Visibility};

use super::Viewpoint;
use super::scans::{Draws, Scans, scan_view};
use crate::components::{Budget, single};
use crate::graph::ScanDraw;
use crate::streaming::{Demand, Drawn, Levels, Streaming, finest_slots};

/// Small enough that a step moves the cut by a small part of a cross-fade.
const CAUTION_STEP: f32 = 0.125;

/// What a view is for, which decides its share of the budget.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It gets what the others leave, so it must be cut last.
    Camera,
    /// The water's reflection or refraction.
    Water,
    /// One cascade of the shadows on the water.
    Shadow,
}

impl Role {
    fn share(self, budget: u64, used: u64) -> u64 {
        match self {
            Self::Camera => budget.saturating_sub(used),
            Self::Water => budget / 8,
            Self::Shadow => budget / 32,
        }
    }
}

/// Some groups of a resident scan, in the second cut.
struct Piece {
    levels: Levels,
    view: ScanView,
    subject: usize,
    unit: usize,
}

/// The memory that cuts reuse, and what the frame's have spent.
#[derive(Default)]
pub(super) struct Detail {
    subjects: Vec<Subject>,
    /// `None` if every view fits whole.
    budget: Option<u64>,
    used: u64,
    chooser: Chooser,
    /// For each subject.
    shown: Vec<Shown>,
    pieces: Vec<Piece>,
    cut: Cut,
    visibility: Visibility,
}

impl Detail {
    /// Starts a frame of this many views. False if it needs no cut: every scan is resident, and fits.
    pub(super) fn begin(&mut self, world: &World, streaming: &mut Streaming, views: u64) -> bool {
        streaming.begin_frame(world);
        let mut total = 0;
        for (splats, _) in &mut world.query::<Scans<'_>>() {
            for (scan, place) in splats.resident() {
                total += finest_slots(scan, place);
                streaming.keep(scan, place);
            }
        }
        let budget = single::<Budget>(world).filter(|&it| it != Budget::UNLIMITED);
        let budget = budget.map(|it| u64::from(it.splats));
        self.budget = budget.filter(|&budget| total * views > budget);
        self.used = 0;
        streaming.drawn = Drawn {
            finest_splats: total,
            ..Drawn::default()
        };

        let has_places = streaming.assets.iter().any(|it| it.place.is_some());
        if self.budget.is_none() && !has_places {
            return false;
        }
        for (splats, global) in &mut world.query::<Scans<'_>>() {
            for (scan, place) in splats.resident() {
                let (Ok(asset) | Err(asset)) = streaming.find(scan.generation());
                let own = &mut streaming.assets[asset].units[0];
                if self.budget.is_some() {
                    own.want(Demand::Needed, f32::INFINITY, true);
                }
                self.subjects.push(Subject {
                    splats: splats.clone(),
                    scan: scan.clone(),
                    place: place.cloned(),
                    world_from_scan: splats.world_from_scan(global),
                    asset,
                    levels: own.levels.clone(),
                    view: ScanView::default(),
                });
            }
        }
        self.shown.resize_with(self.subjects.len(), Shown::default);
        true
    }

    /// Lets go of the frame's scans.
    pub(super) fn end(&mut self) {
        self.subjects.clear();
        self.pieces.clear();
    }

    /// Finds what a viewpoint draws of every scan.
    pub(super) fn cull(
        &mut self,
        world: &World,
        streaming: &mut Streaming,
        (role, viewpoint): (Role, &Viewpoint),
        draws: &mut Vec<ScanDraw>,
    ) {
        for it in &mut self.subjects {
            it.view = scan_view(&it.splats, &it.scan, it.world_from_scan, viewpoint);
        }
        let splats = self.budget.map_or(u64::MAX, |it| role.share(it, self.used));
        self.estimate_visibility(role);
        let is_measured = |it: &Subject| it.place.as_ref().is_some_and(|it| it.is_measured);
        self.chooser.caution = 0.0;
        let (limit, unmerged) = loop {
            let outcome = self.cut_twice(streaming, (role, viewpoint), splats);
            // If more of the chosen levels is in view than was expected, it would leave holes.
            let can_retry = self.chooser.caution < 1.0 && self.subjects.iter().any(is_measured);
            if self.cut.has_all_roots() || !can_retry {
                break outcome;
            }
            self.chooser.caution += CAUTION_STEP;
        };
        self.used += self.cut.splats() as u64;
        streaming.drawn.is_limited |= limit != Limit::Nothing || !self.cut.is_exact();
        streaming.drawn.is_over_budget |= unmerged > 0;

        let mut draws = Draws::new(world, viewpoint, draws);
        for (index, piece) in self.pieces.iter().enumerate() {
            let scans = piece.levels.hierarchy.scans();
            for (scan, chunks) in scans.into_iter().zip(self.cut.chunks(index)) {
                // A backend keeps its copy of any scan that is listed.
                if !scan.is_empty() && (piece.unit == 0 || !chunks.is_empty()) {
                    draws.add(scan, piece.view, chunks.iter().copied());
                }
            }
        }
        draws.finish();
    }

    /// Returns what held the first cut back, and the splats of scans that are not yet merged.
    fn cut_twice(
        &mut self,
        streaming: &mut Streaming,
        (role, viewpoint): (Role, &Viewpoint),
        splats: u64,
    ) -> (Limit, u64) {
        let limit = self.choose_levels(streaming, role, splats);
        let (fading, unmerged) = self.gather_pieces(streaming, viewpoint, limit);

        let instance = |index: usize| {
            let piece = &self.pieces[index];
            let roots: &[Vec<Root>] = &self.shown[piece.subject].roots;
            let is_place = self.subjects[piece.subject].place.is_some();
            Instance {
                tree: piece.levels.hierarchy.tree(),
                view: &piece.view,
                roots: is_place.then(|| &*roots[piece.unit]),
            }
        };
        let splats = splats.saturating_add(fading + unmerged);
        let budget = tidemark_lod::Budget {
            splats: splats.try_into().unwrap_or(usize::MAX),
            cross_fade: true,
        };
        self.cut
            .choose(self.pieces.len(), &instance, budget, &self.visibility);
        (limit, unmerged)
    }

    /// Only the resident scans occlude, so that the estimate does not depend on what has loaded.
    fn estimate_visibility(&mut self, role: Role) {
        self.pieces.clear();
        for (subject, it) in self.subjects.iter().enumerate() {
            let levels = it.levels.clone().filter(|levels| levels.is_merged);
            self.pieces.extend(levels.map(|levels| Piece {
                levels,
                view: it.view,
                subject,
                unit: 0,
            }));
        }
        let occluder = |index: usize| Occluder {
            hierarchy: &self.pieces[index].levels.hierarchy,
            view: &self.pieces[index].view,
            roots: None,
        };
        let is_worthwhile = role == Role::Camera && self.budget.is_some();
        // The estimate is drawn through a pinhole.
        let is_pinhole = |it: &Piece| it.view.optics.projection == PROJECTION_PINHOLE;
        let is_possible = self.pieces.iter().all(is_pinhole);
        let count = if is_worthwhile && is_possible {
            self.pieces.len()
        } else {
            0
        };
        self.visibility.estimate(count, &occluder);
    }

    /// The first cut, which also requests the parts.
    fn choose_levels(&mut self, streaming: &mut Streaming, role: Role, splats: u64) -> Limit {
        let all_bytes: u64 = streaming.assets.iter().map(|it| it.all_bytes()).sum();
        let mut bytes = streaming.memory_limit;
        if role != Role::Camera && all_bytes > bytes {
            bytes /= 4;
        }
        let mut choose = |streaming: &mut Streaming, splats, requests| {
            let sight = Sight {
                subjects: &self.subjects,
                assets: &streaming.assets,
                visibility: &self.visibility,
            };
            // What is only drawn takes no more memory.
            let bytes = if requests { bytes } else { u64::MAX };
            let limit = self.chooser.choose(sight, Allowance { splats, bytes });
            if limit == Limit::Memory && role == Role::Camera {
                streaming.meet_limit();
            }
            let in_background = streaming.in_background;
            for (subject, choices) in self.subjects.iter().zip(&self.chooser.choices) {
                if let Some(place) = subject.place.as_ref().filter(|_| requests) {
                    let merges = !place.is_measured && (in_background || self.budget.is_some());
                    let asset = &mut streaming.assets[subject.asset];
                    resident::request(place, choices, asset, in_background, merges);
                }
            }
            limit
        };
        let prefetches = streaming.prefetches && splats < u64::MAX;
        if prefetches {
            choose(streaming, u64::MAX, true);
        }
        choose(streaming, splats, !prefetches)
    }

    /// Lists what is resident of the choice. Returns the splats that may be drawn beyond the budget
    /// for now: those of levels that are fading out, and of scans that are not yet merged.
    fn gather_pieces(
        &mut self,
        streaming: &mut Streaming,
        viewpoint: &Viewpoint,
        limit: Limit,
    ) -> (u64, u64) {
        let clock = streaming.in_background.then_some(streaming.now);
        let mut fading = 0;
        let mut unmerged = 0;
        self.pieces.clear();
        for (subject, it) in self.subjects.iter().enumerate() {
            let asset = &mut streaming.assets[it.asset];
            let shown = &mut self.shown[subject];
            if let Some(place) = &it.place {
                let choices = &self.chooser.choices[subject];
                shown.gather(place, choices, limit == Limit::Nothing, asset, clock);
                fading += shown.fading_splats;
            }
            for (unit, state) in asset.units.iter().enumerate() {
                let is_drawn = unit == 0 || !shown.roots[unit].is_empty();
                let Some(levels) = state.levels.clone().filter(|_| is_drawn) else {
                    continue;
                };
                if unit == 0 && !levels.is_merged && self.budget.is_some() {
                    unmerged += finest_slots(levels.scan(), None);
                }
                self.pieces.push(Piece {
                    view: scan_view(&it.splats, levels.scan(), it.world_from_scan, viewpoint),
                    levels,
                    subject,
                    unit,
                });
            }
        }
        (fading, unmerged)
    }
}
