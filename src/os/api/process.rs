//! This process: where it is, who it is, and what it uses.

use core::ffi::{c_char, c_int};
use core::{mem, ptr};

use crate::os::{ProcessPriority, ResourceUsage, Timeval};
use crate::process::Pid;
use crate::raw::{Buf, Error, Out, Result, Str, TextOut, deliver};
use crate::reactor::OsFd;
use crate::sys::fd::Fd;
use crate::sys::{check, last_error, machine, process, schedule};

/// Stores the working directory in `*size` bytes, terminated, and sets `*size` to its length. If
/// it does not fit, returns UV_ENOBUFS and sets `*size` to the size needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cwd(buffer: *mut c_char, size: Option<&mut usize>) -> Result {
    let size = TextOut::checked_size(buffer, size)?;
    // SAFETY: the caller vouches for the buffer. Given none, libc allocates one of any length.
    unsafe {
        if !libc::getcwd(buffer, *size).is_null() {
            *size = libc::strlen(buffer);
            return Ok(());
        }
        let path = libc::getcwd(ptr::null_mut(), 0);
        let found = Str::from_raw(path).get().ok_or_else(last_error);
        let result = found.and_then(|path| TextOut::new(buffer, Some(size))?.put(path.to_bytes()));
        libc::free(path.cast());
        result
    }
}

/// Changes the working directory.
#[unsafe(no_mangle)]
pub extern "C" fn uv_chdir(dir: Str) -> Result {
    // SAFETY: the kernel checks the pointer.
    check(unsafe { libc::chdir(dir.raw()) }).map(drop)
}

/// Stores as much of the program's path as fits in `*size` bytes, terminated, and sets `*size` to
/// the length stored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_exepath(buffer: *mut c_char, size: Option<&mut usize>) -> Result {
    let size = TextOut::checked_size(buffer, size)?;
    // SAFETY: the caller vouches for `*size` bytes, and the terminator is within them.
    unsafe {
        *size = machine::executable_path(Buf::new(buffer, *size))?.min(*size - 1);
        buffer.add(*size).write(0);
    }
    Ok(())
}

/// This process's ID.
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_getpid() -> Pid {
    process::own_id()
}

/// Its parent's ID.
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_getppid() -> Pid {
    // SAFETY: takes no pointer.
    unsafe { libc::getppid() }
}

/// Stores the nice value of a process. 0 is the caller.
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_getpriority(pid: Pid, priority: Option<Out<c_int>>) -> Result {
    deliver(priority, || schedule::niceness(pid))
}

/// Sets the nice value of a process, from UV_PRIORITY_HIGHEST to UV_PRIORITY_LOW.
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_setpriority(pid: Pid, priority: c_int) -> Result {
    let range = ProcessPriority::Highest as c_int..=ProcessPriority::Low as c_int;
    Error::EINVAL.unless(range.contains(&priority))?;
    schedule::set_niceness(pid, priority)
}

/// Stores how many of this process's bytes are in memory.
#[unsafe(no_mangle)]
pub extern "C" fn uv_resident_set_memory(rss: Option<Out<usize>>) -> Result {
    deliver(rss, machine::resident_memory)
}

/// Stores what this process has used.
#[unsafe(no_mangle)]
pub extern "C" fn uv_getrusage(rusage: Option<Out<ResourceUsage>>) -> Result {
    deliver(rusage, || usage_of(libc::RUSAGE_SELF))
}

/// Stores what the calling thread has used.
#[unsafe(no_mangle)]
pub extern "C" fn uv_getrusage_thread(rusage: Option<Out<ResourceUsage>>) -> Result {
    deliver(rusage, || usage_of(machine::THIS_THREAD))
}

fn usage_of(who: c_int) -> Result<ResourceUsage> {
    // SAFETY: all zeros is a valid record.
    let used = unsafe {
        let mut used = mem::zeroed();
        check(libc::getrusage(who, &mut used)).map(|_| used)
    }?;
    let time = |time: libc::timeval| Timeval { tv_sec: time.tv_sec, tv_usec: time.tv_usec };
    macro_rules! with_counts {
        ($($count:ident)+) => {
            ResourceUsage {
                ru_utime: time(used.ru_utime),
                ru_stime: time(used.ru_stime),
                $($count: used.$count as u64,)+
            }
        };
    }
    Ok(with_counts! {
        ru_maxrss ru_ixrss ru_idrss ru_isrss ru_minflt ru_majflt ru_nswap
        ru_inblock ru_oublock ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw
    })
}

/// The system's handle for a descriptor, which is the descriptor itself.
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_osfhandle(fd: c_int) -> OsFd {
    Fd(fd)
}

/// The descriptor for a system's handle, which is the handle itself.
#[unsafe(no_mangle)]
pub extern "C" fn uv_open_osfhandle(os_fd: OsFd) -> c_int {
    os_fd.0
}
