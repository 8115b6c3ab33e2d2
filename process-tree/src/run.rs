//! What the processes under a launcher tell it, for its summary.

use crate::check::{Findings, Timeout};
use crate::faults::Log;
use crate::usage::Usage;
use crate::{Segment, Shared};
use core::ffi::CStr;
use core::sync::atomic::AtomicI32;

/// One for each start of the program, while any switch is on.
#[repr(C)]
pub struct Run {
    /// The `errno` with which the program could not be started.
    pub exec_error: AtomicI32,
    pub usage: Usage,
    pub faults: Log,
    pub findings: Findings,
    pub timeout: Timeout,
}

// SAFETY: each field is made of atomic integers.
unsafe impl Shared for Run {}

impl Run {
    pub const VARIABLE: &CStr = c"UVRS_RUN";

    /// The run that this process is a part of. Each call maps it anew, so keep the result.
    pub fn attach() -> Option<&'static Self> {
        Some(Segment::attach(Self::VARIABLE)?.get())
    }
}
