//! What the system offers beside I/O: facts about the machine, its users and this process,
//! clocks, random bytes and shared libraries.

#[allow(unsafe_code)]
mod api;
mod random;
mod types;

use core::ffi::CStr;

pub use api::title::free_arguments;
pub use random::Random;
pub use types::*;

use crate::sys::machine::{self, Limit};
use crate::sys::{env, thread};

fn available_parallelism() -> u64 {
    let cores = thread::usable_cores().or_else(|_| machine::online_cpus()).unwrap_or(1) as u64;
    cores.min(machine::cpu_limit().unwrap_or(cores)).max(1)
}

fn constrained_memory() -> Option<u64> {
    let of_group = machine::memory_limit();
    [of_group, Limit::AddressSpace.get(), Limit::Data.get()].into_iter().flatten().min()
}

fn available_memory() -> u64 {
    machine::memory_left_to_group().unwrap_or_else(machine::free_memory)
}

fn with_temporary_directory<T>(read: impl FnOnce(&[u8]) -> T) -> T {
    env::with_first_var(&[c"TMPDIR", c"TMP", c"TEMP", c"TEMPDIR"], |path| {
        let path = path.map_or(b"/tmp".as_slice(), CStr::to_bytes);
        read(path.strip_suffix(b"/").filter(|path| !path.is_empty()).unwrap_or(path))
    })
}
