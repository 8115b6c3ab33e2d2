//! The switches for test builds, which `docs/test-builds.md` describes.
//!
//! The floors above test a switch inline, and all that follows from one being on is out of line.

pub mod check;
pub mod clock;
pub mod faults;
mod hooks;
mod settings;
mod text;
pub mod trace;

pub use hooks::*;
pub use settings::read_environment;
pub(crate) use text::say;
pub use text::{Piece, say_line};

use crate::raw::{LoadTime, Ptr};
use crate::reactor::Loop;
use crate::sys::poller::Readiness;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Switch: u8 {
        const CHECK = 1;
        const CLOCK = 2;
        const FAULTS = 4;
        const TRACE = 8;
        /// The program was built with ThreadSanitizer.
        const SANITIZER = 16;
    }
}

static SWITCHES: LoadTime<Switch> = LoadTime::new(Switch::empty());

/// Whether any of `switches` is on.
#[inline(always)]
pub fn is_on(switches: Switch) -> bool {
    let is_on = SWITCHES.get().intersects(switches);
    if is_on {
        core::hint::cold_path();
    }
    is_on
}

fn turn_on(switch: Switch) {
    SWITCHES.set_while_loading(SWITCHES.get() | switch);
    if is_on(OBSERVERS) {
        hooks::GATE.set_while_loading(core::ptr::without_provenance(usize::MAX));
    }
}

/// Surrounds `wait`, which asks the kernel for news and may take that many milliseconds.
#[cold]
#[inline(never)]
pub fn around_wait<'a>(
    event_loop: Ptr<Loop>,
    timeout: Option<u64>,
    wait: impl FnOnce(Option<u64>) -> &'a mut [Readiness],
) -> &'a [Readiness] {
    let is_sleep = is_on(Switch::CLOCK) && timeout != Some(0);
    let batch = wait(if is_sleep { clock::lie_down(event_loop, timeout) } else { timeout });
    if is_on(Switch::CLOCK) {
        clock::get_up(event_loop, batch.iter().any(|readiness| readiness.token().is_some()));
    }
    if is_on(Switch::FAULTS) {
        faults::shuffle_ready(&event_loop, batch);
    }
    batch
}
