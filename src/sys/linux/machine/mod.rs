//! The machine's CPUs and memory, and this process's share of them.
//!
//! /proc comes first, because containers put their own figures there. `sysinfo` serves where it
//! is not mounted or no descriptor is left.

mod cgroup;
mod cpu;
mod procfs;
mod random;
#[cfg(test)]
mod tests;

use core::mem;

use cgroup::{Groups, UNLIMITED};
pub use cpu::{Cpu, with_cpus};
use procfs::{fields, integer, number, read_start, words};
pub use random::fill_random;

use super::{check, retry_len, retry_out};
use crate::raw::{Buf, Error, Result};

#[derive(Clone, Copy)]
pub enum Rlimit {
    AddressSpace = libc::RLIMIT_AS as isize,
    Data = libc::RLIMIT_DATA as isize,
    Stack = libc::RLIMIT_STACK as isize,
}

impl Rlimit {
    /// In bytes, if one is set.
    pub fn get(self) -> Option<u64> {
        // SAFETY: a successful call fills the struct.
        let limit = unsafe { retry_out(|out| libc::getrlimit(self as _, out)) }.ok()?;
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
    with_groups(|groups| groups.cpu_limit())
}

/// How many bytes this process's group may use: `u64::MAX` if it could have a limit, but has none.
pub fn memory_limit() -> Option<u64> {
    with_groups(|groups| groups.memory_limit().map(|(_, limit)| limit))
}

/// The bytes left under that limit, if it is one that the machine could reach.
pub fn memory_left_to_group() -> Option<u64> {
    with_groups(|groups| {
        let (group, limit) = groups.memory_limit()?;
        (limit != UNLIMITED && limit <= total_memory())
            .then(|| limit.saturating_sub(group.memory_in_use().unwrap_or(0)))
    })
}

fn with_groups<T>(query: fn(Groups) -> Option<T>) -> Option<T> {
    const PATH: &[u8] = b"/proc/self/cgroup";
    const USUAL_SIZE: usize = 1024;
    let read = |membership: &[u8]| query(Groups { mounts: b"/sys/fs/cgroup/", membership });
    match read_start(&[PATH], &mut [0; USUAL_SIZE]).ok()? {
        start if start.len() < USUAL_SIZE => read(start),
        start => read(procfs::read_whole(PATH).as_deref().unwrap_or(start)),
    }
}

pub fn total_memory() -> u64 {
    meminfo_bytes(b"MemTotal", |info| info.totalram)
}

/// What could be used without swapping.
pub fn free_memory() -> u64 {
    meminfo_bytes(b"MemAvailable", |info| info.freeram)
}

/// Some emulations of /proc put a zero for what they do not know.
fn meminfo_bytes(name: &[u8], in_sysinfo: fn(&libc::sysinfo) -> u64) -> u64 {
    let listed = read_start(&[b"/proc/meminfo"], &mut [0; 1024]).map(|it| parse_bytes(it, name));
    let fallback = || sysinfo().map(|info| in_sysinfo(&info) * u64::from(info.mem_unit));
    listed.ok().flatten().filter(|bytes| *bytes > 0).unwrap_or_else(|| fallback().unwrap_or(0))
}

fn parse_bytes(meminfo: &[u8], name: &[u8]) -> Option<u64> {
    let (_, value) = fields(meminfo).find(|field| field.0 == name)?;
    integer(value.strip_suffix(b" kB")?)?.checked_mul(1024)
}

/// The bytes of this process that are in memory.
pub fn resident_memory() -> Result<usize> {
    let pages = parse_resident_pages(read_start(&[b"/proc/self/stat"], &mut [0; 1024])?);
    Ok(pages.ok_or(Error::EINVAL)? as usize * page_size())
}

/// It is the 24th field. The second is the program's name, in brackets, which may hold anything.
fn parse_resident_pages(stat: &[u8]) -> Option<u64> {
    integer(words(stat.rsplit(|byte| *byte == b')').next()?).nth(21)?)
}

/// Seconds since boot.
pub fn uptime() -> Result<f64> {
    match read_start(&[b"/proc/uptime"], &mut [0; 64]).map(parse_decimals) {
        Ok(Some([seconds])) => Ok(seconds),
        // SAFETY: a successful call fills the struct.
        _ => unsafe { retry_out(|out| libc::clock_gettime(libc::CLOCK_BOOTTIME, out)) }
            .map(|now| now.tv_sec as f64),
    }
}

/// Over 1, 5 and 15 minutes.
pub fn load_averages() -> Result<[f64; 3]> {
    const ONE: f64 = (1 << libc::SI_LOAD_SHIFT) as f64;
    match read_start(&[b"/proc/loadavg"], &mut [0; 64]).map(parse_decimals) {
        Ok(Some(loads)) => Ok(loads),
        _ => sysinfo().map(|info| info.loads.map(|load| load as f64 / ONE)),
    }
}

/// Such as "12.05". The parser of `f64` would add 16 KiB to the library.
fn parse_decimals<const COUNT: usize>(text: &[u8]) -> Option<[f64; COUNT]> {
    let (mut words, mut numbers) = (words(text), [0.0; COUNT]);
    for slot in &mut numbers {
        let mut parts = words.next()?.splitn(2, |byte| *byte == b'.');
        let (whole, fraction) = (number::<u64>(parts.next()?)?, parts.next().unwrap_or(b"0"));
        let scale = 10_u64.checked_pow(fraction.len() as u32)?;
        *slot = whole.checked_mul(scale)?.checked_add(number(fraction)?)? as f64 / scale as f64;
    }
    Some(numbers)
}

fn sysinfo() -> Result<libc::sysinfo> {
    // SAFETY: all zeros is a valid `sysinfo`.
    unsafe {
        let mut info = mem::zeroed();
        check(libc::sysinfo(&mut info)).map(|_| info)
    }
}

/// Stores as much of the program's path as fits, unterminated, and returns that length.
pub fn executable_path(buf: Buf) -> Result<usize> {
    // The kernel takes the size as an `int`.
    let size = buf.len().min(i32::MAX as usize);
    // SAFETY: a `Buf` is valid memory.
    retry_len(|| unsafe { libc::readlink(c"/proc/self/exe".as_ptr(), buf.base(), size) })
}

/// What `getrusage` calls the calling thread.
pub const THIS_THREAD: core::ffi::c_int = libc::RUSAGE_THREAD;
