//! The features' state inside a loop and a request.
//!
//! Every handle points at its loop, and the loop, which C allocates, holds every feature's state.
//! This file admits that cycle: it is the only one that imports from a higher layer. The reactor
//! only stores these types, whose fields are private to their features.

use crate::{fs, phase, pool, process, stream, timer};

#[derive(Default)]
pub struct Features {
    pub timers: timer::TimerQueue,
    pub phase_handles: phase::Started,
    pub children: process::Children,
    pub fs_events: fs::event::LoopState,
    pub spare_fd: stream::SpareFd,
    #[cfg(feature = "diag")]
    pub diag: crate::diag::LoopState,
}

pub type RequestState = pool::JobHeader;
