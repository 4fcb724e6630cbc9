//! The buffers and kernels on one device, and the commands that use them.

use tidemark_gpu::{Groups, Recording};
use wgpu::BufferUsages as Usages;

use crate::kernels::Kernels;
use crate::{Buffers, create_buffer};

#[derive(Default)]
pub(crate) struct Replay {
    pub(crate) buffers: Buffers,
    kernels: Kernels,
}

impl Replay {
    pub(crate) fn release_buffers(&mut self, recording: &Recording<'_>) {
        for id in &recording.released {
            self.buffers.remove(id);
            self.kernels.forget(*id);
        }
    }

    pub(crate) fn create_buffers(&mut self, device: &wgpu::Device, recording: &Recording<'_>) {
        let usage = Usages::STORAGE
            | Usages::UNIFORM
            | Usages::INDIRECT
            | Usages::COPY_SRC
            | Usages::COPY_DST;
        for new in &recording.created {
            let buffer = create_buffer(device, new.label, new.bytes, usage);
            self.buffers.insert(new.id, buffer);
        }
    }

    /// Encodes a compute pass for each zone. wgpu inserts its own barriers.
    pub(crate) fn dispatch<'a>(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        recording: &Recording<'_>,
        timestamps: impl Fn(u32) -> Option<wgpu::ComputePassTimestampWrites<'a>>,
    ) {
        for (index, zone) in (0..).zip(&recording.zones) {
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: Some(zone.name),
                timestamp_writes: timestamps(index),
            });
            for dispatch in &zone.dispatches {
                self.kernels
                    .bind(device, &self.buffers, recording.config, dispatch, &mut pass);
                match dispatch.groups {
                    Groups::Direct([x, y, z]) => pass.dispatch_workgroups(x, y, z),
                    Groups::Indirect(buffer) => {
                        pass.dispatch_workgroups_indirect(&self.buffers[&buffer], 0)
                    }
                }
            }
        }
    }
}

/// The largest storage buffer that a kernel can bind.
pub(crate) fn max_buffer_bytes(device: &wgpu::Device) -> u64 {
    let limits = device.limits();
    limits
        .max_buffer_size
        .min(limits.max_storage_buffer_binding_size)
}
