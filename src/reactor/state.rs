//! The features' state inside a loop.

use core::cell::Cell;

use super::handle::Handle;
use crate::diag::clock::Runner;
use crate::diag::faults::Rolls;
use crate::fs::Notifier;
use crate::process::Process;
use crate::raw::{List, Ptr};
use crate::signal::Signal;
use crate::sys::fd::OwnedFd;
use crate::timer::TimerQueue;

#[derive(Default)]
pub struct Features {
    pub timers: TimerQueue,
    /// The started idle, prepare and check handles.
    pub phase_handles: [List<Handle>; 3],
    pub children: List<Process>,
    /// Watches for SIGCHLD on behalf of `children`.
    pub child_signal: Cell<Option<Ptr<Signal>>>,
    /// Made for the first fs_event handle that starts.
    pub notifier: Cell<Option<Ptr<Notifier>>>,
    /// Given up to turn connections away when descriptors run out.
    pub spare_fd: Cell<Option<OwnedFd>>,
    pub runner: Runner,
    pub rolls: Rolls,
}
