//! The machine's CPUs and memory, and this process's share of them.
//!
//! /proc comes first, because containers put their own figures there. `sysinfo` serves where it
//! is not mounted or no descriptor is left.

mod activity;
mod cgroup;
mod cpu;
mod procfs;
#[cfg(test)]
mod tests;

pub use activity::has_other_busy_thread;
pub use cgroup::MemoryLimit;
pub use cpu::{Cpu, with_cpus};

use core::mem;

use super::{check, transfer};
use crate::raw::{Buf, Error, Result};
use cgroup::Groups;
use procfs::{decimal, fields, integer, read_start, words};

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Limit {
    AddressSpace = libc::RLIMIT_AS,
    Data = libc::RLIMIT_DATA,
    Stack = libc::RLIMIT_STACK,
}

impl Limit {
    /// In bytes, if one is set.
    pub fn get(self) -> Option<u64> {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: there is room for the result.
        check(unsafe { libc::getrlimit(self as _, &mut limit) }).ok()?;
        Some(limit.rlim_cur).filter(|bytes| *bytes != libc::RLIM_INFINITY)
    }
}

pub fn page_size() -> usize {
    // SAFETY: takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn online_cpus() -> Result<usize> {
    // SAFETY: takes no pointer.
    check(unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }).map(|count| count as usize)
}

/// How many CPUs' worth of time this process's group may use.
pub fn cpu_limit() -> Option<u64> {
    ask_groups(|groups| groups.cpu_limit())
}

/// How much memory this process's group may use.
pub fn memory_limit() -> Option<MemoryLimit> {
    ask_groups(|groups| groups.memory_limit())
}

fn ask_groups<T>(question: fn(Groups) -> Option<T>) -> Option<T> {
    let membership = procfs::read_whole(b"/proc/self/cgroup").ok()?;
    question(Groups { mounts: b"/sys/fs/cgroup/", membership: &membership })
}

pub fn total_memory() -> u64 {
    memory_figure(b"MemTotal", |summary| summary.totalram)
}

/// What could be used without swapping.
pub fn free_memory() -> u64 {
    memory_figure(b"MemAvailable", |summary| summary.freeram)
}

fn memory_figure(name: &[u8], in_summary: fn(&libc::sysinfo) -> u64) -> u64 {
    let listed = read_start(&[b"/proc/meminfo"], &mut [0; 1024]).map(|it| parse_bytes(it, name));
    let summarised = || summary().map(|summary| in_summary(&summary) * u64::from(summary.mem_unit));
    listed.ok().flatten().unwrap_or_else(|| summarised().unwrap_or(0))
}

fn parse_bytes(meminfo: &[u8], name: &[u8]) -> Option<u64> {
    let (_, value) = fields(meminfo).find(|field| field.0 == name)?;
    integer(value.strip_suffix(b" kB")?)?.checked_mul(1024)
}

/// The bytes of this process that are in memory.
pub fn resident_memory() -> Result<usize> {
    let pages = parse_resident_pages(read_start(&[b"/proc/self/statm"], &mut [0; 64])?);
    Ok(pages.ok_or(Error::EINVAL)? as usize * page_size())
}

fn parse_resident_pages(statm: &[u8]) -> Option<u64> {
    integer(words(statm).nth(1)?)
}

/// Seconds since boot.
pub fn uptime() -> Result<f64> {
    match read_start(&[b"/proc/uptime"], &mut [0; 64]).map(parse_decimals) {
        Ok(Some([seconds])) => Ok(seconds),
        _ => summary().map(|summary| summary.uptime as f64),
    }
}

/// Over 1, 5 and 15 minutes.
pub fn load_averages() -> Result<[f64; 3]> {
    const ONE: f64 = (1 << libc::SI_LOAD_SHIFT) as f64;
    match read_start(&[b"/proc/loadavg"], &mut [0; 64]).map(parse_decimals) {
        Ok(Some(loads)) => Ok(loads),
        _ => summary().map(|summary| summary.loads.map(|load| load as f64 / ONE)),
    }
}

fn parse_decimals<const COUNT: usize>(text: &[u8]) -> Option<[f64; COUNT]> {
    let (mut words, mut numbers) = (words(text), [0.0; COUNT]);
    for number in &mut numbers {
        *number = decimal(words.next()?)?;
    }
    Some(numbers)
}

fn summary() -> Result<libc::sysinfo> {
    // SAFETY: all zeros is a valid summary.
    unsafe {
        let mut summary = mem::zeroed();
        check(libc::sysinfo(&mut summary)).map(|_| summary)
    }
}

/// Stores as much of the program's path as fits, unterminated, and returns that length.
pub fn executable_path(buf: Buf) -> Result<usize> {
    // The kernel takes the size as an `int`.
    let size = buf.len.min(i32::MAX as usize);
    // SAFETY: a `Buf` is valid memory.
    transfer(|| unsafe { libc::readlink(c"/proc/self/exe".as_ptr(), buf.base, size) })
}

/// Fills all of `buf` from the kernel's generator.
pub fn fill_randomly(buf: Buf) -> Result {
    let mut filled = 0;
    while filled < buf.len {
        // SAFETY: a `Buf` is valid memory, and this is the rest of it.
        let call = || unsafe { libc::getrandom(buf.base.add(filled).cast(), buf.len - filled, 0) };
        filled += match transfer(call)? {
            0 => return Err(Error::EIO),
            count => count,
        };
    }
    Ok(())
}

/// What `getrusage` calls the calling thread.
pub const THIS_THREAD: core::ffi::c_int = libc::RUSAGE_THREAD;
