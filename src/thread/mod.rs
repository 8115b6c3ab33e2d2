//! Threads of the program's own, and the means to synchronise them.

#[allow(unsafe_code)]
mod api;

use core::ffi::c_int;

use crate::abi::ThreadPriority;
use crate::raw::{CEnum, Error, Result};
use crate::sys::machine::{self, Limit};
use crate::sys::schedule;
use crate::sys::thread::{self, Thread};

/// For when the main thread's stack has no usable limit to copy.
const FALLBACK_STACK_SIZE: usize = 2 << 20;

/// Whole pages, and no fewer than a thread needs. Zero asks for as much as the main thread has.
fn stack_size(wanted: usize) -> Result<usize> {
    let (page, least) = (machine::page_size(), thread::least_stack_size());
    if wanted > 0 {
        return wanted.max(least).checked_next_multiple_of(page).ok_or(Error::EINVAL);
    }
    let inherited = Limit::Stack.get().map(|limit| limit as usize / page * page);
    Ok(inherited.filter(|size| *size >= least).unwrap_or(FALLBACK_STACK_SIZE))
}

fn priority(thread: Thread) -> Result<c_int> {
    let (policy, priority) = thread.scheduling()?;
    if thread.goes_by_niceness(policy) { schedule::niceness(0) } else { Ok(priority) }
}

/// Spreads the five levels evenly over what the thread's policy allows.
fn set_priority(thread: Thread, level: c_int) -> Result {
    const LOWEST: c_int = ThreadPriority::Lowest as c_int;
    const STEPS: c_int = ThreadPriority::Highest as c_int - LOWEST;
    ThreadPriority::from_c(level).ok_or(Error::EINVAL)?;
    let (policy, current) = thread.scheduling()?;
    if thread.goes_by_niceness(policy) {
        return schedule::set_niceness(0, -2 * level);
    }
    let (lowest, highest) = policy.priorities()?;
    let priority = lowest + (highest - lowest) * (level - LOWEST) / STEPS;
    if priority == current { Ok(()) } else { thread.set_scheduling(policy, priority) }
}
