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
/// What `atoi` makes of a text.
pub use platform::atoi;
/// Monotonic time.
pub use platform::clock;
/// Environment variables.
pub use platform::env;
/// Descriptors: flags, pipes, reading and writing.
pub use platform::fd;
/// Files and directories, and hearing of changes to them.
pub use platform::file;
/// Sleeping on a word of memory.
pub use platform::futex;
/// Network interfaces.
pub use platform::interface;
/// The file that a trace goes to.
pub use platform::journal;
/// Running as the library loads and unloads.
pub use platform::loader;
/// CPUs, memory and their limits, random bytes, and the program's path.
pub use platform::machine;
/// Memory from the kernel, and reading what may have been freed.
pub use platform::memory;
/// Waiting for descriptors, and waking a thread that waits.
pub use platform::poller;
/// Starting, signalling and reaping processes.
pub use platform::process;
/// Looking up names and addresses.
pub use platform::resolver;
/// The sanitizers that a program may be built with.
pub use platform::sanitizer;
/// Priorities and affinity.
pub use platform::schedule;
/// Signal handlers and masks.
pub use platform::signal;
/// Sockets, their addresses and options, datagrams, and passing descriptors.
pub use platform::socket;
/// Names for addresses in code.
pub use platform::symbols;
/// Terminals.
pub use platform::terminal;
/// Threads, and hooks for `fork()`.
pub use platform::thread;
/// A word for each thread.
pub use platform::thread_local;
/// Walking the stack.
pub use platform::unwind;
/// Files that the switches read or extend in one go.
pub use platform::whole_file;
/// Errors, for exports that are one portable call of libc.
pub use platform::{check, check_code, last_error, retry};
