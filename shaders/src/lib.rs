//! Every GPU kernel, validated when this crate is built, as WGSL and as SPIR-V.
//!
//! A kernel is a compute entry point with one uniform at binding 0 and up to eight storage buffers,
//! all in group 0. No kernel relies on zeroed memory, on a subgroup size, or on another workgroup's
//! progress.

#![forbid(unsafe_code)]

use tidemark_layout::dispatch::WorkgroupConfig;

/// One struct for each kernel, with a field for each thing that it binds.
pub mod launch {
    use super::{Kernel, Launch};

    include!(concat!(env!("OUT_DIR"), "/launches.rs"));
}

/// A kernel with its parameters, and with a `B` for each of its storage buffers.
pub trait Launch<B> {
    /// The kernel.
    const KERNEL: Kernel;
    /// The type of its uniform.
    type Params;
    /// The uniform, and the buffers in the order of [`Kernel::buffers`].
    fn into_parts(self) -> (Self::Params, Vec<B>);
}

/// Names a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kernel(usize);

/// One storage buffer of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// Its binding number in group 0.
    pub index: u32,
    /// Whether it is declared `read_write`.
    pub writable: bool,
    /// Whether this kernel does write it.
    pub written: bool,
}

/// A kernel's code for one [`WorkgroupConfig`].
#[derive(Clone, Copy, Debug)]
pub struct Code {
    /// The whole module, in two parts: what depends only on the workgroup configuration, and what
    /// depends only on the source file.
    pub wgsl: [&'static str; 2],
    /// SPIR-V 1.3, little-endian, which needs robust buffer access.
    pub spirv: &'static [u8],
    /// Threads in a workgroup.
    pub threads: u32,
}

struct Description {
    name: &'static str,
    params_bytes: u64,
    buffers: &'static [Binding],
    code: [Code; WorkgroupConfig::ALL.len()],
}

static KERNELS: &[Description] = include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

impl Kernel {
    /// Every kernel.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..KERNELS.len()).map(Self)
    }

    /// Its place in [`all`](Self::all).
    pub fn index(self) -> usize {
        self.0
    }

    /// The name of its entry point.
    pub fn name(self) -> &'static str {
        KERNELS[self.0].name
    }

    /// The size of its uniform.
    pub fn params_bytes(self) -> u64 {
        KERNELS[self.0].params_bytes
    }

    /// Its storage buffers.
    pub fn buffers(self) -> &'static [Binding] {
        KERNELS[self.0].buffers
    }

    /// The numbers of all its bindings: the uniform's, then those of [`buffers`](Self::buffers).
    pub fn binding_numbers(self) -> impl Iterator<Item = u32> {
        std::iter::once(0).chain(self.buffers().iter().map(|binding| binding.index))
    }

    /// Its code.
    ///
    /// # Panics
    /// If the workgroup configuration is not one of [`WorkgroupConfig::ALL`].
    pub fn code(self, config: WorkgroupConfig) -> Code {
        KERNELS[self.0].code[WorkgroupConfig::ALL
            .iter()
            .position(|&built| built == config)
            .expect("a configuration that is built")]
    }
}
