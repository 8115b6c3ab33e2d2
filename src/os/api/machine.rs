//! The machine: its names, CPUs, memory and random bytes.

use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::mem;

use crate::os::random::{Random, RandomCb};
use crate::os::{CpuInfo, CpuTimes, SystemName};
use crate::raw::{Buf, Error, Out, Packer, Result, TextOut, deliver, deliver_array, heap};
use crate::reactor::{In, Loop, Uninit};
use crate::sys::machine::{self, Cpu, Rlimit};
use crate::sys::{check, thread};

fn names() -> Result<libc::utsname> {
    // SAFETY: all zeros is a valid set of names.
    unsafe {
        let mut names = mem::zeroed();
        check(libc::uname(&mut names)).map(|_| names)
    }
}

/// Stores the machine's name. `size` works as for uv_cwd(); UV_MAXHOSTNAMESIZE is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_gethostname(
    buffer: *mut c_char,
    size: Option<&mut usize>,
) -> Result {
    // SAFETY: the caller vouches for the buffer.
    let out = unsafe { TextOut::new(buffer, size) }?;
    let name = names()?.nodename.map(|byte| byte as u8);
    out.put(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_bytes())
}

/// Stores the names of the kernel and the hardware.
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_uname(buffer: Option<Out<SystemName>>) -> Result {
    let widen = |name: &[c_char]| {
        let mut wide = [0; _];
        wide[..name.len()].copy_from_slice(name);
        wide
    };
    deliver(buffer, || {
        names().map(|names| SystemName {
            sysname: widen(&names.sysname),
            release: widen(&names.release),
            version: widen(&names.version),
            machine: widen(&names.machine),
        })
    })
}

/// Stores the seconds since the machine started.
#[unsafe(no_mangle)]
pub extern "C" fn uv_uptime(uptime: Option<Out<f64>>) -> Result {
    deliver(uptime, machine::uptime)
}

/// Stores three load averages: over 1, 5 and 15 minutes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loadavg(avg: *mut f64) {
    // SAFETY: the caller vouches for the buffer.
    unsafe { avg.cast::<[f64; 3]>().write(machine::load_averages().unwrap_or_default()) }
}

/// How many threads can run at once, given affinity and control groups. At least 1.
#[unsafe(no_mangle)]
pub extern "C" fn uv_available_parallelism() -> c_uint {
    let cores = thread::usable_cores().or_else(|_| machine::online_cpus()).unwrap_or(1) as u64;
    cores.min(machine::cpu_limit().unwrap_or(cores)).max(1) as c_uint
}

/// Describes each CPU that is online. Free the result with uv_free_cpu_info().
#[unsafe(no_mangle)]
pub extern "C" fn uv_cpu_info(cpu_infos: Out<*mut CpuInfo>, count: Out<c_int>) -> Result {
    let add = |block: &mut Packer<CpuInfo>, cpu: &Cpu| {
        let Cpu { user, nice, system: sys, idle, interrupts: irq, .. } = *cpu;
        let cpu_times = CpuTimes { user, nice, sys, idle, irq };
        let model = block.text(cpu.model);
        block.item(CpuInfo { model, speed: cpu.megahertz as c_int, cpu_times });
    };
    let pack = |cpus: &[Cpu]| Packer::pack(|block| cpus.iter().for_each(|cpu| add(block, cpu)));
    deliver_array(machine::with_cpus(pack), cpu_infos, count)
}

/// Frees what uv_cpu_info() returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_free_cpu_info(cpu_infos: *mut CpuInfo, _count: c_int) {
    // SAFETY: the array and its strings are one block, which the caller gives up.
    unsafe { heap::free(cpu_infos) }
}

/// The machine's memory, in bytes.
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_total_memory() -> u64 {
    machine::total_memory()
}

/// The bytes that the machine could give out without swapping.
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_free_memory() -> u64 {
    machine::free_memory()
}

/// The tightest limit, in bytes, that its control group, RLIMIT_AS and RLIMIT_DATA put on this
/// process. UINT64_MAX if the group could set one but does not, and 0 if none is known.
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_constrained_memory() -> u64 {
    let limits = [machine::memory_limit(), Rlimit::AddressSpace.get(), Rlimit::Data.get()];
    limits.into_iter().flatten().min().unwrap_or(0)
}

/// The bytes left under the limit of this process's control group, or else uv_get_free_memory().
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_available_memory() -> u64 {
    machine::memory_left_to_group().unwrap_or_else(machine::free_memory)
}

/// Fills `buf` with bytes fit for cryptography: on the thread pool, or at once if `cb` is NULL,
/// when `loop` and `req` may be NULL too. `flags` must be 0. UV_E2BIG for 2 GiB or more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_random(
    r#loop: Option<In<Loop>>,
    req: Option<Uninit<Random>>,
    buf: *mut c_void,
    buflen: usize,
    flags: c_uint,
    cb: RandomCb,
) -> Result {
    // SAFETY: the caller keeps the bytes until the callback.
    let buf = unsafe { Buf::new(buf.cast(), buflen) };
    Error::E2BIG.when(buflen > i32::MAX as usize)?;
    Error::EINVAL.when(flags != 0)?;
    if cb.is_none() {
        return machine::fill_random(buf);
    }
    let (r#loop, req) = r#loop.zip(req).ok_or(Error::EINVAL)?;
    req.submit(r#loop.enter(), buf, cb)
}
