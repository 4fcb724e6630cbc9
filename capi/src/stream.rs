//! A frame's recording as plain data, for a host to replay on any GPU API.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::CString;

use tidemark_core::RenderError;
use tidemark_core::graph::FrameGraph;
use tidemark_gpu::{BufferId, Dispatch, Groups, HostCopies, HostFormat, HostLowering, Recording};
use tidemark_shaders::Kernel;

use crate::memory::c_text;
use crate::numbers::*;
use crate::structs::{tm_command, tm_kernel};

pub(crate) struct Stream {
    lowering: HostLowering,
    pub(crate) commands: Vec<tm_command>,
    /// What the commands' uploads point into: the world's own arrays, and the frame's.
    graph: FrameGraph,
    owned_uploads: Vec<Vec<u8>>,
    /// The code that the host has asked for, as C needs it.
    code: HashMap<Kernel, (CString, Vec<u32>)>,
}

impl Stream {
    pub(crate) fn new(lowering: HostLowering) -> Self {
        Self {
            lowering,
            commands: Vec::new(),
            graph: FrameGraph::default(),
            owned_uploads: Vec::new(),
            code: HashMap::new(),
        }
    }

    /// Lets go of the last frame, so that the world may change its arrays in place.
    pub(crate) fn forget_frame(&mut self) {
        self.commands.clear();
        self.owned_uploads.clear();
        self.graph.clear();
    }

    pub(crate) fn record(
        &mut self,
        graph: &FrameGraph,
        format: &HostFormat,
    ) -> Result<(), RenderError> {
        self.graph.clone_from(graph);
        self.lowering
            .record(&self.graph, format, |recording, copies| {
                list(&recording, copies, &mut self.commands);
                for upload in recording.uploads {
                    if let Cow::Owned(bytes) = upload.bytes {
                        self.owned_uploads.push(bytes);
                    }
                }
                Ok(())
            })
    }

    pub(crate) fn kernel(&mut self, index: usize) -> Option<tm_kernel> {
        let kernel = Kernel::all().nth(index)?;
        let code = kernel.code(self.lowering.config());
        let (wgsl, spirv) = self.code.entry(kernel).or_insert_with(|| {
            let wgsl = CString::new(code.wgsl.concat()).unwrap_or_default();
            (wgsl, bytemuck::pod_collect_to_vec(code.spirv))
        });
        let mut found = tm_kernel {
            size: 0,
            uniform_bytes: kernel.params_bytes() as u32,
            storage_count: kernel.buffers().len() as u32,
            writable: 0,
            storage_bindings: [0; 8],
            entry_point: c_text(kernel.name()),
            wgsl_bytes: wgsl.count_bytes() as u32,
            spirv_bytes: code.spirv.len() as u32,
            wgsl: wgsl.as_ptr(),
            spirv: spirv.as_ptr(),
        };
        for (slot, binding) in kernel.buffers().iter().enumerate() {
            found.storage_bindings[slot] = binding.index;
            found.writable |= u32::from(binding.writable) << slot;
        }
        Some(found)
    }
}

fn number(buffer: BufferId) -> u32 {
    buffer.number() as u32 + 1
}

fn command(kind: i32, buffer: Option<BufferId>, bytes: u64) -> tm_command {
    tm_command {
        kind,
        buffer: buffer.map_or(0, number),
        kernel: 0,
        after_barrier: 0,
        groups: [0; 3],
        bindings: [0; 9],
        offset: 0,
        bytes,
        data: 0,
    }
}

fn list(recording: &Recording<'_>, copies: HostCopies, out: &mut Vec<tm_command>) {
    for &buffer in &recording.released {
        out.push(command(TM_COMMAND_RELEASE, Some(buffer), 0));
    }
    for new in &recording.created {
        out.push(command(TM_COMMAND_CREATE, Some(new.id), new.bytes));
    }
    for upload in &recording.uploads {
        out.push(tm_command {
            offset: upload.offset,
            data: upload.bytes.as_ptr().expose_provenance() as u64,
            ..command(
                TM_COMMAND_UPLOAD,
                Some(upload.buffer),
                upload.bytes.len() as u64,
            )
        });
    }
    for (kind, image) in [
        (TM_COMMAND_READ_COLOUR, copies.colour),
        (TM_COMMAND_READ_DEPTH, copies.depth),
    ] {
        out.extend(
            image
                .is_read
                .then(|| command(kind, Some(image.buffer), image.row_bytes.into())),
        );
    }
    out.extend(
        recording
            .zones
            .iter()
            .flat_map(|zone| &zone.dispatches)
            .map(dispatch),
    );
    for (kind, image) in [
        (TM_COMMAND_WRITE_COLOUR, copies.colour),
        (TM_COMMAND_WRITE_DEPTH, copies.depth),
    ] {
        out.extend(
            image
                .is_written
                .then(|| command(kind, Some(image.buffer), image.row_bytes.into())),
        );
    }
}

fn dispatch(dispatch: &Dispatch) -> tm_command {
    let mut command = match dispatch.groups {
        Groups::Direct(groups) => tm_command {
            groups,
            after_barrier: dispatch.after_barrier.into(),
            ..command(TM_COMMAND_DISPATCH, None, 0)
        },
        Groups::Indirect(buffer) => tm_command {
            after_barrier: 1,
            ..command(TM_COMMAND_DISPATCH_INDIRECT, Some(buffer), 0)
        },
    };
    command.kernel = dispatch.kernel.index() as u32;
    command.offset = dispatch.params_offset.into();
    for (binding, &buffer) in command.bindings.iter_mut().zip(&dispatch.buffers) {
        *binding = number(buffer);
    }
    command
}
