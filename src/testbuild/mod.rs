//! The switches for test builds, which `docs/test-builds.md` describes.
//!
//! The floors above test a switch inline, and all that follows from one being on is out of line.

#![allow(dead_code)]

pub mod clock;
pub mod faults;
mod settings;
mod text;

pub(crate) use text::say;
pub use text::{Piece, say_line};

use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use crate::abi::Loop;
use crate::raw::Ptr;
use crate::sys::poller::Readiness;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Switch: u8 {
        const CHECK = 1;
        const CLOCK = 2;
        const FAULTS = 4;
        const TRACE = 8;
    }
}

/// Written only while the library loads.
static SWITCHES: AtomicU8 = AtomicU8::new(0);

/// Whether any of `switches` is on.
#[inline(always)]
pub fn is_on(switches: Switch) -> bool {
    let is_on = SWITCHES.load(Relaxed) & switches.bits() != 0;
    if is_on {
        core::hint::cold_path();
    }
    is_on
}

fn turn_on(switch: Switch) {
    SWITCHES.fetch_or(switch.bits(), Relaxed);
}

/// Sees what the kernel has told a loop, before the loop acts on it.
#[cold]
pub fn after_wait(event_loop: Ptr<Loop>, batch: &mut [Readiness]) {
    if is_on(Switch::CLOCK) {
        clock::get_up(event_loop, batch.iter().any(|readiness| readiness.token().is_some()));
    }
    if is_on(Switch::FAULTS) {
        faults::shuffle_ready(&event_loop, batch);
    }
}
