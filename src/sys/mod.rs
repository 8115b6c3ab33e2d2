//! System calls, as safe functions that return `Result`.
//!
//! The list below is what a platform must supply. `cfg` picks the folder; there is no trait.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as platform;

mod lock;
pub mod metadata;

pub use lock::{Guard, Lock};
/// For exports that are one portable call of libc.
pub use platform::{atoi, check, check_code, last_error, retry};
/// The machine, and what the program was started and built with.
pub use platform::{clock, env, loader, machine, sanitizer};
/// Descriptors, and waiting for them.
pub use platform::{fd, file, poller, socket, terminal};
/// Processes and threads.
pub use platform::{futex, process, schedule, signal, thread};
/// Only for the switches of test builds.
pub use platform::{inspect, locked_file, memory, symbols, thread_local, unwind, whole_file};
/// The network's names and interfaces.
pub use platform::{interface, resolver};
