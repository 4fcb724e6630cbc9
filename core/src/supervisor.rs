//! Decides how to recover when a backend fails. The host asks, and opens backends itself.

use std::time::Duration;

use crate::{BackendKind, RenderError};

/// What a host does about a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Open the same backend again.
    Reopen,
    /// Carry on with the CPU backend.
    FallBack,
    /// Report the error, and change no backend.
    GiveUp,
}

/// When a backend that has failed is opened again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reopen {
    /// It never is.
    Never,
    /// After a GPU's [`RenderError::Device`], unless it was last reopened less than this long ago.
    WithProbation(Duration),
    /// After every error but [`RenderError::OutOfMemory`] and [`RenderError::Unavailable`], which a
    /// new backend would not cure.
    Always,
}

/// All that differs between hosts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// When a backend is opened again.
    pub reopen: Reopen,
    /// Whether the CPU may replace a GPU that fails to draw.
    pub falls_back: bool,
}

impl Policy {
    /// A window rides out a driver's reset, but not a device that keeps failing.
    pub const WINDOW: Self = Self {
        reopen: Reopen::WithProbation(Duration::from_secs(10)),
        falls_back: true,
    };

    /// A library's caller hears of every failure, and decides for itself when to stop.
    pub const LIBRARY: Self = Self {
        reopen: Reopen::Always,
        falls_back: false,
    };

    /// A browser may bar a site from the GPU if it loses device after device.
    pub const PAGE: Self = Self {
        reopen: Reopen::Never,
        falls_back: true,
    };
}

/// Applies a [`Policy`] to one failure after another. Times are on any one clock of the host's.
///
/// ```
/// use std::time::Duration;
/// use tidemark_core::supervisor::{Policy, Recovery, Supervisor};
/// use tidemark_core::{BackendKind, RenderError};
///
/// let mut supervisor = Supervisor::new(Policy::WINDOW);
/// let lost = RenderError::Device("the device was lost".into());
/// let now = Duration::from_secs(60);
/// assert_eq!(supervisor.frame_failed(BackendKind::Wgpu, &lost, now), Recovery::Reopen);
/// supervisor.reopened(now);
/// assert_eq!(supervisor.frame_failed(BackendKind::Wgpu, &lost, now), Recovery::FallBack);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Supervisor {
    policy: Policy,
    is_pinned: bool,
    last_reopened: Option<Duration>,
}

impl Supervisor {
    /// Nothing has failed yet, and the backend is not pinned.
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            is_pinned: false,
            last_reopened: None,
        }
    }

    /// A backend that the user has named is pinned: the CPU never takes its place.
    pub fn set_pinned(&mut self, is_pinned: bool) {
        self.is_pinned = is_pinned;
    }

    /// The recovery for when a backend fails to submit or collect a frame.
    pub fn frame_failed(
        &self,
        backend: BackendKind,
        error: &RenderError,
        now: Duration,
    ) -> Recovery {
        if self.reopens(backend, error, now) {
            Recovery::Reopen
        } else if self.policy.falls_back {
            self.open_failed(backend)
        } else {
            Recovery::GiveUp
        }
    }

    /// The recovery for when a backend fails to open, or to attach to a window. It is never
    /// [`Recovery::Reopen`].
    pub fn open_failed(&self, backend: BackendKind) -> Recovery {
        if backend == BackendKind::Cpu || self.is_pinned {
            Recovery::GiveUp
        } else {
            Recovery::FallBack
        }
    }

    /// Starts the probation. Call it once a [`Recovery::Reopen`] is carried out, since opening a
    /// device can itself take seconds.
    pub fn reopened(&mut self, now: Duration) {
        self.last_reopened = Some(now);
    }

    fn reopens(&self, backend: BackendKind, error: &RenderError, now: Duration) -> bool {
        match self.policy.reopen {
            Reopen::Never => false,
            Reopen::WithProbation(probation) => {
                let is_on_probation = self
                    .last_reopened
                    .is_some_and(|then| now.saturating_sub(then) < probation);
                backend != BackendKind::Cpu
                    && matches!(error, RenderError::Device(_))
                    && !is_on_probation
            }
            Reopen::Always => !matches!(
                error,
                RenderError::OutOfMemory
                    | RenderError::Unavailable(..)
                    | RenderError::Unreadable(_)
                    | RenderError::Unsupported(_)
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BackendKind::{Cpu, Vulkan};

    const LOST: RenderError = RenderError::Device(String::new());
    const TOO_LARGE: RenderError = RenderError::TooLarge {
        what: String::new(),
        needed: 2,
        limit: 1,
    };

    fn after_loss(supervisor: &Supervisor, seconds: u64) -> Recovery {
        supervisor.frame_failed(Vulkan, &LOST, Duration::from_secs(seconds))
    }

    #[test]
    fn each_policy_answers_a_first_failure() {
        use Recovery::{FallBack, GiveUp, Reopen};

        for (backend, error, expected) in [
            (Vulkan, LOST, [Reopen, Reopen, FallBack]),
            (Vulkan, TOO_LARGE, [FallBack, Reopen, FallBack]),
            (
                Vulkan,
                RenderError::OutOfMemory,
                [FallBack, GiveUp, FallBack],
            ),
            (Cpu, LOST, [GiveUp, Reopen, GiveUp]),
            (Cpu, RenderError::OutOfMemory, [GiveUp; 3]),
        ] {
            let answers = [Policy::WINDOW, Policy::LIBRARY, Policy::PAGE].map(|policy| {
                Supervisor::new(policy).frame_failed(backend, &error, Duration::ZERO)
            });
            assert_eq!(answers, expected, "{backend}: {error:?}");
        }
    }

    #[test]
    fn probation_runs_from_the_last_reopening() {
        let mut supervisor = Supervisor::new(Policy::WINDOW);
        for start in [5, 100] {
            supervisor.reopened(Duration::from_secs(start));
            assert_eq!(after_loss(&supervisor, start + 9), Recovery::FallBack);
            assert_eq!(after_loss(&supervisor, start + 10), Recovery::Reopen);
        }
    }

    #[test]
    fn a_library_has_no_probation() {
        let mut supervisor = Supervisor::new(Policy::LIBRARY);
        supervisor.reopened(Duration::ZERO);
        assert_eq!(after_loss(&supervisor, 0), Recovery::Reopen);
    }

    #[test]
    fn a_pinned_backend_is_reopened_but_never_replaced() {
        let mut supervisor = Supervisor::new(Policy::WINDOW);
        supervisor.set_pinned(true);
        assert_eq!(after_loss(&supervisor, 0), Recovery::Reopen);
        supervisor.reopened(Duration::ZERO);
        assert_eq!(after_loss(&supervisor, 1), Recovery::GiveUp);
        assert_eq!(supervisor.open_failed(Vulkan), Recovery::GiveUp);

        supervisor.set_pinned(false);
        assert_eq!(after_loss(&supervisor, 1), Recovery::FallBack);
        assert_eq!(supervisor.open_failed(Vulkan), Recovery::FallBack);
        assert_eq!(supervisor.open_failed(Cpu), Recovery::GiveUp);
    }
}
