//! One frame in flight: its commands, fence, timestamps and staging memory.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use gpu_allocator::MemoryLocation;
use tidemark_gpu::{Finished, Groups, MAX_ZONES, Recording, Shown};
use tidemark_graph::Wait;

use crate::context::{Context, Owned};
use crate::host::Exchange;
use crate::swapchain::Swapchain;
use crate::{Buffer, Buffers, Kernels, Result};

/// A frame keeps this much staging memory, or as much as it has needed up to the limit: the
/// instances of half a million meshes. Larger uploads are scans, and pass in parts through a buffer
/// of that size, which lasts for one frame.
const STAGING_BYTES: u64 = 2 << 20;
const MAX_STAGING_BYTES: u64 = 32 << 20;

pub(crate) struct FrameSlot {
    context: Arc<Context>,
    commands: vk::CommandBuffer,
    /// The copy to a window. It is submitted apart, so that the rest does not wait for the display.
    showing: vk::CommandBuffer,
    acquired: Owned<vk::Semaphore>,
    command_pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    /// The frame's start, then the end of each zone.
    timestamps: Option<Owned<vk::QueryPool>>,
    staging: Buffer,
    readback: Buffer,
    zones: usize,
    download_bytes: usize,
    kept: Vec<Box<dyn Any + Send>>,
}

/// Where a frame goes, besides its downloads.
pub(crate) enum Output<'a> {
    Window(Option<&'a mut Swapchain>),
    Host(&'a Exchange),
}

fn once() -> vk::CommandBufferBeginInfo<'static> {
    vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
}

impl FrameSlot {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        let device = &context.device;
        let staging = Buffer::new(context, "staging", STAGING_BYTES, MemoryLocation::CpuToGpu)?;
        let readback = Buffer::new(context, "readback", 16, MemoryLocation::GpuToCpu)?;
        // SAFETY: the descriptions are valid and alive. A slot is dropped only while the GPU is not
        // using it.
        unsafe {
            let info =
                vk::CommandPoolCreateInfo::default().queue_family_index(context.queue_family);
            let command_pool = Owned::new(context, device.create_command_pool(&info, None)?);
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(command_pool.raw)
                .command_buffer_count(2);
            let buffers = device.allocate_command_buffers(&info)?;
            let acquired = Owned::semaphore(context)?;
            let fence = Owned::new(context, device.create_fence(&Default::default(), None)?);
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(MAX_ZONES as u32 + 1);
            let timestamps = (context.timestamp_bits > 0)
                .then(|| device.create_query_pool(&info, None))
                .transpose()?;
            let timestamps = timestamps.map(|raw| Owned::new(context, raw));
            let context = Arc::clone(context);
            let (zones, download_bytes, kept) = Default::default();
            Ok(Self {
                context,
                commands: buffers[0],
                showing: buffers[1],
                acquired,
                command_pool,
                fence,
                timestamps,
                staging,
                readback,
                zones,
                download_bytes,
                kept,
            })
        }
    }

    pub(crate) fn keep_until_finished(&mut self, objects: impl Any + Send) {
        self.kept.push(Box::new(objects));
    }

    /// The slot must not be in flight.
    pub(crate) fn submit(
        &mut self,
        recording: &Recording<'_>,
        buffers: &Buffers,
        kernels: &mut Kernels,
        output: Output<'_>,
    ) -> Result<()> {
        self.begin()?;
        self.upload(recording, buffers)?;
        if let Output::Host(exchange) = output {
            // SAFETY: the commands are being recorded.
            unsafe { exchange.read_images(&self.context.device, self.commands, buffers) };
        }
        self.barrier(Stage::TRANSFER, Stage::COMPUTE_SHADER);
        self.dispatch(recording, buffers, kernels)?;
        self.download(recording, buffers)?;
        match (output, recording.shown) {
            (Output::Host(exchange), _) => {
                // SAFETY: likewise. The barrier before the downloads also covers these copies.
                unsafe { exchange.write_images(&self.context.device, self.commands, buffers) };
                self.end(self.fence.raw, exchange.semaphores())
            }
            (Output::Window(Some(swapchain)), Some(shown)) => {
                self.end(vk::Fence::null(), Default::default())?;
                self.show(swapchain, &buffers[&shown.buffer], shown)
            }
            _ => self.end(self.fence.raw, Default::default()),
        }
    }

    /// The slot must be in flight.
    pub(crate) fn wait(&self) {
        let device = &self.context.device;
        // SAFETY: the fence is alive, and was submitted. If the wait fails the device is lost.
        _ = unsafe { device.wait_for_fences(&[self.fence.raw], true, u64::MAX) };
    }

    /// Starts recording. The slot must not be in flight.
    fn begin(&self) -> Result<()> {
        let device = &self.context.device;
        // SAFETY: the GPU has finished with this slot's commands and fence.
        unsafe {
            device.reset_command_pool(self.command_pool.raw, vk::CommandPoolResetFlags::empty())?;
            device.reset_fences(&[self.fence.raw])?;
            device.begin_command_buffer(self.commands, &once())?;
        }
        // Submissions share their buffers, so each waits for the one before.
        self.barrier(
            Stage::COMPUTE_SHADER | Stage::TRANSFER,
            Stage::COMPUTE_SHADER | Stage::TRANSFER,
        );
        Ok(())
    }

    /// Submits what has been recorded, with a semaphore to wait for and one to signal.
    fn end(&self, fence: vk::Fence, [wait, signal]: [Option<vk::Semaphore>; 2]) -> Result<()> {
        let Context { device, queue, .. } = &*self.context;
        let stages = wait.map(|_| Stage::ALL_COMMANDS);
        let submit = vk::SubmitInfo::default()
            .wait_semaphores(wait.as_slice())
            .wait_dst_stage_mask(stages.as_slice())
            .command_buffers(std::slice::from_ref(&self.commands))
            .signal_semaphores(signal.as_slice());
        // SAFETY: the commands are complete, and all that they name lasts until the slot's fence is
        // signalled.
        unsafe {
            device.end_command_buffer(self.commands)?;
            device.queue_submit(*queue, &[submit], fence)?;
        }
        Ok(())
    }

    /// Ends a frame by presenting it. The fence covers all that was submitted before.
    fn show(&self, swapchain: &mut Swapchain, screen: &Buffer, shown: Shown) -> Result<()> {
        let Context { device, queue, .. } = &*self.context;
        let Some(target) = swapchain.acquire(shown.size, self.acquired.raw)? else {
            // SAFETY: the fence was reset.
            return Ok(unsafe { device.queue_submit(*queue, &[], self.fence.raw) }?);
        };
        let waits = [self.acquired.raw];
        let commands = [self.showing];
        let signals = [target.filled];
        let submit = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&[Stage::TRANSFER])
            .command_buffers(&commands)
            .signal_semaphores(&signals);
        // SAFETY: the commands were reset with their pool. The barrier before the downloads also
        // covers the screen.
        unsafe {
            device.begin_command_buffer(self.showing, &once())?;
            target.fill(device, self.showing, screen.raw(), shown);
            device.end_command_buffer(self.showing)?;
            device.queue_submit(*queue, &[submit], self.fence.raw)?;
        }
        swapchain.present(target)
    }

    /// One global barrier: what `before` wrote, `after` may read or write.
    fn barrier(&self, before: Stage, after: Stage) {
        let access = |stages: Stage, table: &[(Stage, Access)]| {
            table
                .iter()
                .filter(|(stage, _)| stages.contains(*stage))
                .fold(Access::empty(), |all, (_, it)| all | *it)
        };
        let writes = [
            (Stage::COMPUTE_SHADER, Access::SHADER_WRITE),
            (Stage::TRANSFER, Access::TRANSFER_WRITE),
        ];
        let reads = [
            (
                Stage::COMPUTE_SHADER,
                Access::SHADER_READ | Access::UNIFORM_READ,
            ),
            (Stage::TRANSFER, Access::TRANSFER_READ),
            (Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ),
            (Stage::HOST, Access::HOST_READ),
        ];
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(access(before, &writes))
            .dst_access_mask(access(after, &reads) | access(after, &writes));
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the commands are being recorded, and each access belongs to its stage.
        unsafe {
            self.context.device.cmd_pipeline_barrier(
                self.commands,
                before,
                after,
                flags,
                &[barrier],
                &[],
                &[],
            )
        };
    }

    fn copy(&self, from: &Buffer, src_offset: u64, to: &Buffer, dst_offset: u64, size: u64) {
        assert!(
            size > 0 && src_offset + size <= from.bytes && dst_offset + size <= to.bytes,
            "a copy within its buffers"
        );
        let region = vk::BufferCopy {
            src_offset,
            dst_offset,
            size,
        };
        // SAFETY: the commands are being recorded, and the region was just checked.
        unsafe {
            self.context
                .device
                .cmd_copy_buffer(self.commands, from.raw(), to.raw(), &[region])
        };
    }

    fn upload(&mut self, recording: &Recording<'_>, buffers: &Buffers) -> Result<()> {
        let total: u64 = recording
            .uploads
            .iter()
            .map(|upload| upload.bytes.len() as u64)
            .sum();
        if total > MAX_STAGING_BYTES {
            // Not `CpuToGpu`, which would take it from the GPU's own memory where that can be
            // mapped.
            let large = Buffer::new(
                &self.context,
                "staging",
                MAX_STAGING_BYTES,
                MemoryLocation::GpuToCpu,
            )?;
            let usual = std::mem::replace(&mut self.staging, large);
            let staged = self.stage(recording, buffers);
            let large = std::mem::replace(&mut self.staging, usual);
            self.keep_until_finished(large);
            return staged;
        }
        if total > self.staging.bytes {
            self.staging = Buffer::new(
                &self.context,
                "staging",
                total.next_power_of_two(),
                MemoryLocation::CpuToGpu,
            )?;
        }
        self.stage(recording, buffers)
    }

    /// Passes every upload through the staging buffer.
    fn stage(&mut self, recording: &Recording<'_>, buffers: &Buffers) -> Result<()> {
        let mut used = 0;
        for upload in &recording.uploads {
            let mut offset = upload.offset;
            for part in upload.bytes.chunks(self.staging.bytes as usize) {
                let size = part.len() as u64;
                if used + size > self.staging.bytes {
                    self.flush_uploads()?;
                    used = 0;
                }
                self.staging.mapped()?[used as usize..][..part.len()].copy_from_slice(part);
                self.copy(&self.staging, used, &buffers[&upload.buffer], offset, size);
                used += size;
                offset += size;
            }
        }
        Ok(())
    }

    /// Runs the copies that have been recorded, after which the staging buffer may be filled again.
    fn flush_uploads(&self) -> Result<()> {
        self.end(self.fence.raw, Default::default())?;
        // SAFETY: the fence is alive, and was submitted.
        unsafe {
            self.context
                .device
                .wait_for_fences(&[self.fence.raw], true, u64::MAX)
        }?;
        self.begin()
    }

    fn timestamp(&self, index: usize) {
        let (Some(pool), device) = (&self.timestamps, &self.context.device) else {
            return;
        };
        // SAFETY: the commands are being recorded, and the pool has a query for the start and for
        // each zone.
        unsafe {
            if index == 0 {
                device.cmd_reset_query_pool(self.commands, pool.raw, 0, self.zones as u32 + 1);
            }
            device.cmd_write_timestamp(
                self.commands,
                Stage::BOTTOM_OF_PIPE,
                pool.raw,
                index as u32,
            );
        }
    }

    fn dispatch(
        &mut self,
        recording: &Recording<'_>,
        buffers: &Buffers,
        kernels: &mut Kernels,
    ) -> Result<()> {
        assert!(recording.zones.len() <= MAX_ZONES, "a query for every zone");
        self.zones = recording.zones.len();
        self.timestamp(0);
        let device = &self.context.device;
        let compute = vk::PipelineBindPoint::COMPUTE;
        for (index, zone) in recording.zones.iter().enumerate() {
            for dispatch in &zone.dispatches {
                // An earlier barrier does not cover the reading of an indirect dispatch's
                // arguments.
                if matches!(dispatch.groups, Groups::Indirect(_)) {
                    self.barrier(
                        Stage::COMPUTE_SHADER,
                        Stage::COMPUTE_SHADER | Stage::DRAW_INDIRECT,
                    );
                } else if dispatch.after_barrier {
                    self.barrier(Stage::COMPUTE_SHADER, Stage::COMPUTE_SHADER);
                }
                let (pipeline, layout, set) =
                    kernels.get(&self.context, buffers, recording.config, dispatch)?;
                // SAFETY: the commands are being recorded, the set suits the pipeline, and robust
                // buffer access keeps the kernel within its buffers. The kernels keep an indirect
                // dispatch within the device's limits.
                unsafe {
                    device.cmd_bind_pipeline(self.commands, compute, pipeline);
                    device.cmd_bind_descriptor_sets(
                        self.commands,
                        compute,
                        layout,
                        0,
                        &[set],
                        &[dispatch.params_offset],
                    );
                    match dispatch.groups {
                        Groups::Direct([x, y, z]) => device.cmd_dispatch(self.commands, x, y, z),
                        Groups::Indirect(id) => {
                            device.cmd_dispatch_indirect(self.commands, buffers[&id].raw(), 0)
                        }
                    }
                }
            }
            self.timestamp(index + 1);
        }
        Ok(())
    }

    fn download(&mut self, recording: &Recording<'_>, buffers: &Buffers) -> Result<()> {
        self.download_bytes = recording.download_bytes() as usize;
        if self.readback.bytes < recording.download_bytes() {
            self.readback = Buffer::new(
                &self.context,
                "readback",
                recording.download_bytes(),
                MemoryLocation::GpuToCpu,
            )?;
        }
        self.barrier(Stage::COMPUTE_SHADER, Stage::TRANSFER);
        let mut end = 0;
        for (id, bytes) in &recording.downloads {
            self.copy(&buffers[id], 0, &self.readback, end, *bytes);
            end += bytes;
        }
        self.barrier(Stage::TRANSFER, Stage::HOST);
        Ok(())
    }

    /// If the frame is finished, passes its results to `read` and returns true.
    pub(crate) fn collect(
        &mut self,
        wait: Wait,
        read: &mut dyn FnMut(Finished<'_>),
    ) -> Result<bool> {
        let timeout = if wait == Wait::Yes { u64::MAX } else { 0 };
        // SAFETY: the fence is alive, and was submitted.
        match unsafe {
            self.context
                .device
                .wait_for_fences(&[self.fence.raw], true, timeout)
        } {
            Err(vk::Result::TIMEOUT) => return Ok(false),
            other => other?,
        }
        self.kept.clear();
        let zone_times = self.zone_times()?;
        read(Finished {
            downloaded: &self.readback.mapped()?[..self.download_bytes],
            zone_times: &zone_times,
        });
        Ok(true)
    }

    fn zone_times(&self) -> Result<Vec<Range<Duration>>> {
        let Some(pool) = &self.timestamps else {
            return Ok(Vec::new());
        };
        let mut ticks = vec![0u64; self.zones + 1];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the finished frame wrote these queries.
        unsafe {
            self.context
                .device
                .get_query_pool_results(pool.raw, 0, &mut ticks, flags)
        }?;
        // The counter may wrap in mid-frame.
        let unwrapped = |count: u64| {
            ticks[0].saturating_add(
                count.wrapping_sub(ticks[0]) & (u64::MAX >> (64 - self.context.timestamp_bits)),
            )
        };
        let time = |count| tidemark_gpu::ticks(unwrapped(count), self.context.tick_ns);
        Ok(ticks
            .array_windows()
            .map(|&[start, end]| time(start)..time(end))
            .collect())
    }
}
