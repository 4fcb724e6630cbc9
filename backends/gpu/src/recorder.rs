//! Builds a [`Recording`], and finds its barriers.

use std::borrow::Cow;

use bytemuck::Pod;
use glam::UVec2;
use tidemark_graph::RenderError;
use tidemark_layout::dispatch::{ITEM_GROUP_THREADS, ListCounts, PIXEL_GROUP_SIDE};
use tidemark_shaders::{Kernel, Launch};

use crate::tally::ListBytes;
use crate::{
    BufferId, Dispatch, Groups, MAX_ZONES, Pool, Recording, ScreenLayout, Shown, Tally, Tuning,
    Upload, Zone,
};

/// The largest alignment that any device asks of a uniform's offset.
const PARAMS_ALIGNMENT: usize = 256;
/// Slices whose counts share a buffer.
const COUNTS_IN_BUFFER: usize = 256;

/// Records the commands that passes are lowered to.
pub struct Recorder<'p, 'a> {
    pub(crate) tuning: Tuning,
    pub(crate) screen_layout: Option<ScreenLayout>,
    pub(crate) shown: Option<Shown>,
    pool: &'p mut Pool,
    uploads: Vec<Upload<'a>>,
    zones: Vec<Zone>,
    zone_name: &'static str,
    downloads: Vec<(BufferId, u64)>,
    params: Vec<u8>,
    /// The buffers in use since the last barrier, and whether each use writes.
    unfenced: Vec<(BufferId, bool)>,
    tally: Tally,
}

impl<'p, 'a> Recorder<'p, 'a> {
    /// Starts a frame.
    pub fn new(pool: &'p mut Pool, tuning: Tuning) -> Self {
        Self {
            tuning: Tuning {
                page_bytes: tuning.page_bytes.min(pool.max_bytes),
                ..tuning
            },
            screen_layout: None,
            shown: None,
            pool,
            uploads: Vec::new(),
            zones: Vec::new(),
            zone_name: "",
            downloads: Vec::new(),
            params: Vec::new(),
            unfenced: Vec::new(),
            tally: Tally::default(),
        }
    }

    /// The most values of `T` that one buffer of the device holds.
    pub(crate) fn max_len<T>(&self) -> u32 {
        u32::try_from(self.pool.max_bytes / size_of::<T>() as u64).unwrap_or(u32::MAX)
    }

    /// Room for `len` values of `T`. Within a frame, equal names give the same buffer unless it has
    /// to grow.
    pub fn buffer<T>(&mut self, name: &'static str, len: usize) -> Result<BufferId, RenderError> {
        self.nth_buffer::<T>(name, 0, len)
    }

    /// One of several buffers that share a name.
    pub fn nth_buffer<T>(
        &mut self,
        name: &'static str,
        index: usize,
        len: usize,
    ) -> Result<BufferId, RenderError> {
        Ok(self
            .pool
            .get(
                (name, [index as u64, 0]),
                len as u64 * size_of::<T>() as u64,
            )?
            .id)
    }

    /// A buffer that holds `values`, which are uploaded only if it does not hold this generation of
    /// them already.
    pub fn cached<T: Pod>(
        &mut self,
        name: &'static str,
        index: [u64; 2],
        generation: u64,
        values: &'a [T],
    ) -> Result<BufferId, RenderError> {
        let (id, is_stale) = self.holding::<T>(name, index, generation, values.len())?;
        if is_stale {
            self.upload(id, 0, values);
        }
        Ok(id)
    }

    /// A buffer for one generation of `len` values, and whether the caller has to upload them.
    pub(crate) fn holding<T>(
        &mut self,
        name: &'static str,
        index: [u64; 2],
        generation: u64,
        len: usize,
    ) -> Result<(BufferId, bool), RenderError> {
        let buffer = self
            .pool
            .get((name, index), len as u64 * size_of::<T>() as u64)?;
        Ok((
            buffer.id,
            buffer.holds.replace(generation) != Some(generation),
        ))
    }

    /// Uploads bytes to the start of a buffer.
    pub(crate) fn upload_owned(&mut self, buffer: BufferId, bytes: Vec<u8>) {
        self.uploads.push(Upload {
            buffer,
            offset: 0,
            bytes: Cow::Owned(bytes),
        });
    }

    /// Uploads `values` to a buffer, from the index `first` on, before any dispatch of the frame
    /// runs.
    pub fn upload<T: Pod>(&mut self, buffer: BufferId, first: usize, values: &'a [T]) {
        if !values.is_empty() {
            let bytes = Cow::Borrowed(bytemuck::cast_slice(values));
            self.uploads.push(Upload {
                buffer,
                offset: (first * size_of::<T>()) as u64,
                bytes,
            });
        }
    }

    /// Reads the first `len` values of a buffer back, after all dispatches.
    pub fn download<T>(&mut self, buffer: BufferId, len: usize) {
        self.downloads.push((buffer, (len * size_of::<T>()) as u64));
    }

    /// Times the dispatches that follow under this name.
    pub fn zone(&mut self, name: &'static str) {
        self.zone_name = name;
    }

    /// Adds to the frame's count of bytes moved.
    pub(crate) fn count_bytes(&mut self, bytes: usize) {
        self.tally.known.bytes_moved += bytes as u64;
    }

    /// Returns the buffer for a slice's [`ListCounts`], and its index there.
    pub(crate) fn count_lists(&mut self, bytes: ListBytes) -> Result<(BufferId, u32), RenderError> {
        let number = self.tally.slices.len();
        self.tally.slices.push(bytes);
        Ok((
            self.list_counts(number / COUNTS_IN_BUFFER)?,
            (number % COUNTS_IN_BUFFER) as u32,
        ))
    }

    /// The first word of `counter` will hold a number of occluded chunks, each of which saves moving
    /// `chunk_bytes`.
    pub(crate) fn count_occluded(&mut self, counter: BufferId, chunk_bytes: usize) {
        self.tally.occlusion.push((counter, chunk_bytes as u64));
    }

    fn list_counts(&mut self, index: usize) -> Result<BufferId, RenderError> {
        self.nth_buffer::<ListCounts>("list counts", index, COUNTS_IN_BUFFER)
    }

    /// Runs a kernel in a row of workgroups.
    pub fn dispatch<L: Launch<BufferId, Params: Pod>>(&mut self, groups: u32, launch: L) {
        self.dispatch_grid(UVec2::new(groups, 1), launch);
    }

    /// Runs a kernel with one thread for each splat or triangle.
    pub(crate) fn dispatch_items<L: Launch<BufferId, Params: Pod>>(
        &mut self,
        items: u32,
        launch: L,
    ) {
        self.dispatch(items.div_ceil(ITEM_GROUP_THREADS), launch);
    }

    /// Runs a kernel with one thread for each pixel. It counts as moving each of its buffers once.
    pub fn dispatch_pixels<L: Launch<BufferId, Params: Pod>>(&mut self, size: UVec2, launch: L) {
        let (params, buffers) = launch.into_parts();
        self.tally.known.bytes_moved +=
            buffers.iter().map(|&id| self.pool.size_of(id)).sum::<u64>();
        let groups = size.map(|side| side.div_ceil(PIXEL_GROUP_SIDE));
        self.record(
            L::KERNEL,
            bytemuck::bytes_of(&params),
            buffers,
            Groups::Direct([groups.x, groups.y, 1]),
        );
    }

    /// Runs a kernel in a grid of workgroups.
    pub fn dispatch_grid<L: Launch<BufferId, Params: Pod>>(&mut self, groups: UVec2, launch: L) {
        self.dispatch_groups(Groups::Direct([groups.x, groups.y, 1]), launch);
    }

    /// Runs a kernel.
    pub(crate) fn dispatch_groups<L: Launch<BufferId, Params: Pod>>(
        &mut self,
        groups: Groups,
        launch: L,
    ) {
        let (params, buffers) = launch.into_parts();
        self.record(L::KERNEL, bytemuck::bytes_of(&params), buffers, groups);
    }

    fn record(&mut self, kernel: Kernel, params: &[u8], buffers: Vec<BufferId>, groups: Groups) {
        let params_offset = self.params.len() as u32;
        self.params.extend_from_slice(params);
        self.params
            .resize(self.params.len().next_multiple_of(PARAMS_ALIGNMENT), 0);

        let group_threads = u64::from(kernel.code(self.tuning.config).threads);
        let (threads, arguments) = match groups {
            Groups::Direct(sides) => (
                Some(sides.map(u64::from).iter().product::<u64>() * group_threads),
                None,
            ),
            Groups::Indirect(buffer) => (None, Some((buffer, false))),
        };
        self.tally.add_dispatch(threads);

        let uses = buffers
            .iter()
            .copied()
            .zip(kernel.buffers().iter().map(|binding| binding.written))
            .chain(arguments);
        let conflicts = |(id, writes)| {
            self.unfenced
                .iter()
                .any(|&(other, wrote)| other == id && (writes || wrote))
        };
        let after_barrier = uses.clone().any(conflicts);
        if after_barrier {
            self.unfenced.clear();
        }
        self.unfenced.extend(uses);

        let dispatch = Dispatch {
            kernel,
            buffers,
            params_offset,
            groups,
            after_barrier,
        };
        let is_full = self.zones.len() == MAX_ZONES;
        match self.zones.last_mut() {
            Some(zone) if zone.name == self.zone_name || is_full => zone.dispatches.push(dispatch),
            _ => self.zones.push(Zone {
                name: self.zone_name,
                dispatches: vec![dispatch],
            }),
        }
    }

    /// Ends the frame.
    pub fn finish(mut self) -> Result<Recording<'a>, RenderError> {
        let counters = self.tally.occlusion.iter();
        self.downloads
            .extend(counters.map(|&(counter, _)| (counter, size_of::<u32>() as u64)));
        let slices = self.tally.slices.len();
        for first in (0..slices).step_by(COUNTS_IN_BUFFER) {
            let counts = self.list_counts(first / COUNTS_IN_BUFFER)?;
            self.download::<ListCounts>(counts, COUNTS_IN_BUFFER.min(slices - first));
        }
        let buffer = self.buffer::<u8>("parameters", self.params.len())?;
        self.zones
            .iter_mut()
            .flat_map(|zone| &mut zone.dispatches)
            .for_each(|it| it.buffers.insert(0, buffer));
        let params = std::mem::take(&mut self.params);
        self.upload_owned(buffer, params);
        let Self {
            pool,
            uploads,
            zones,
            downloads,
            tuning,
            shown,
            tally,
            ..
        } = self;
        let frees_first = pool.make_room();
        let released = pool.released.clone();
        let created = pool.created.clone();
        Ok(Recording {
            config: tuning.config,
            released,
            frees_first,
            created,
            uploads,
            zones,
            downloads,
            shown,
            tally,
        })
    }
}
