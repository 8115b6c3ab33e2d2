//! System calls, as safe functions that return `Result`.
//!
//! The list below is what a platform must supply. `cfg` picks the folder; there is no trait.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as platform;

mod lock;
pub mod metadata;

pub use lock::Lock;

/// Monotonic time.
pub use platform::clock;
/// Descriptors: flags, pipes, reading and writing.
pub use platform::fd;
/// Files and directories, and hearing of changes to them.
pub use platform::file;
/// Sleeping on a word of memory.
pub use platform::futex;
/// Network interfaces.
pub use platform::interface;
/// Running as the library loads, and naming addresses.
pub use platform::loader;
/// CPUs, memory and their limits, random bytes, and the program's path.
pub use platform::machine;
/// Waiting for descriptors, and waking a thread that waits.
pub use platform::poller;
/// Starting, signalling and reaping processes.
pub use platform::process;
/// Looking up names and addresses.
pub use platform::resolver;
/// Priorities and affinity.
pub use platform::schedule;
/// Signal handlers and masks.
pub use platform::signal;
/// Sockets, their addresses and options, datagrams, and passing descriptors.
pub use platform::socket;
/// Terminals.
pub use platform::terminal;
/// Threads, and hooks for `fork()`.
pub use platform::thread;
/// Errors, for exports that are one portable call of libc.
pub use platform::{check, check_code, last_error, retry};
