//! System calls, made directly: the preload library shifts libc's clocks, and a sanitizer would
//! mistake the keeper's descriptors for the program's.

use arrayvec::ArrayString;
use core::ffi::{c_char, c_int, c_long};
use core::fmt::{self, Write};
use core::sync::atomic::AtomicU32;
use core::{mem, ptr};
use libc::{pid_t, syscall, timespec};

pub const MICROSECOND: u64 = 1000;
pub const MILLISECOND: u64 = 1000 * MICROSECOND;
pub const SECOND: u64 = 1000 * MILLISECOND;

/// Negative times count as zero, and those past 584 years as the largest number.
pub fn to_nanos(time: timespec) -> u64 {
    let Ok(seconds) = u64::try_from(time.tv_sec) else { return 0 };
    seconds.saturating_mul(SECOND).saturating_add(time.tv_nsec.max(0) as u64)
}

pub fn to_timespec(nanos: u64) -> timespec {
    timespec { tv_sec: (nanos / SECOND) as _, tv_nsec: (nanos % SECOND) as _ }
}

/// Nanoseconds on one of the kernel's clocks.
pub fn kernel_time(clock: libc::clockid_t) -> u64 {
    let mut now = to_timespec(0);
    // SAFETY: the result is writable.
    unsafe { syscall(libc::SYS_clock_gettime, clock, &raw mut now) };
    to_nanos(now)
}

pub fn real_time() -> u64 {
    kernel_time(libc::CLOCK_MONOTONIC)
}

pub fn process_id() -> pid_t {
    // SAFETY: takes no pointer.
    unsafe { libc::getpid() }
}

pub fn thread_id() -> pid_t {
    // SAFETY: takes no pointer.
    unsafe { syscall(libc::SYS_gettid) as pid_t }
}

/// Whether the thread exists and may be signalled. Signal 0 only asks.
pub fn signal_thread(pid: pid_t, tid: pid_t, signal: c_int) -> bool {
    // SAFETY: takes no pointer.
    unsafe { syscall(libc::SYS_tgkill, pid, tid, signal) == 0 }
}

/// Sleeps for at most that many nanoseconds, unless the word has another value.
pub fn futex_wait(word: &AtomicU32, value: u32, limit: u64) {
    let limit = to_timespec(limit);
    // SAFETY: the pointers outlive the call.
    unsafe { syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAIT, value, &raw const limit) };
}

pub fn futex_wake(word: &AtomicU32) {
    // SAFETY: the pointer outlives the call.
    unsafe {
        syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, 1, ptr::null::<timespec>())
    };
}

/// Fills `bytes` from another process's memory.
pub fn peek(tid: pid_t, address: u64, bytes: &mut [u8]) -> Option<()> {
    let here = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
    let there = libc::iovec { iov_base: address as _, ..here };
    let (here, there, one) = (&raw const here, &raw const there, 1_usize);
    // SAFETY: only `bytes` is written.
    let count = unsafe { syscall(libc::SYS_process_vm_readv, tid, here, one, there, one, 0_usize) };
    (count == bytes.len() as c_long).then_some(())
}

/// A short path, as in /proc.
pub struct Path(ArrayString<64>);

#[macro_export]
macro_rules! format_path {
    ($($format:tt)*) => { $crate::procfs::Path::new(format_args!($($format)*)) };
}
pub use format_path as path;

impl Path {
    pub fn new(text: fmt::Arguments) -> Self {
        let mut path = ArrayString::new();
        write!(path, "{text}\0").expect("three numbers fit");
        Self(path)
    }

    fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }

    pub fn open(&self) -> Option<File> {
        let flags = libc::O_RDONLY | libc::O_CLOEXEC;
        // SAFETY: the path is a string.
        File::new(unsafe { syscall(libc::SYS_openat, libc::AT_FDCWD, self.as_ptr(), flags) })
    }

    /// As much of the link's target as fits.
    pub fn read_link<'a>(&self, buf: &'a mut [u8]) -> Option<&'a [u8]> {
        let (path, to) = (self.as_ptr(), buf.as_mut_ptr());
        // SAFETY: the path is a string, and the pointer comes with its length.
        filled(unsafe { syscall(libc::SYS_readlinkat, libc::AT_FDCWD, path, to, buf.len()) }, buf)
    }

    /// For a link to a socket, a name such as "TCPv6" or "UNIX-STREAM".
    pub fn protocol<'a>(&self, buf: &'a mut [u8]) -> Option<&'a [u8]> {
        let (name, to) = (c"system.sockprotoname".as_ptr(), buf.as_mut_ptr());
        // SAFETY: the path and the name are strings, and the pointer comes with its length.
        filled(unsafe { syscall(libc::SYS_getxattr, self.as_ptr(), name, to, buf.len()) }, buf)
    }
}

fn filled(count: c_long, buf: &[u8]) -> Option<&[u8]> {
    buf.get(..usize::try_from(count).ok()?)
}

pub struct File(c_int);

impl File {
    fn new(fd: c_long) -> Option<Self> {
        (fd >= 0).then(|| Self(fd as c_int))
    }

    pub fn sock_diag() -> Option<Self> {
        let kind = libc::SOCK_RAW | libc::SOCK_CLOEXEC;
        // SAFETY: takes no pointer.
        Self::new(unsafe {
            syscall(libc::SYS_socket, libc::AF_NETLINK, kind, libc::NETLINK_SOCK_DIAG)
        })
    }

    pub fn in_memory() -> Option<Self> {
        // SAFETY: the name is a string.
        Self::new(unsafe { syscall(libc::SYS_memfd_create, c"uvrs".as_ptr(), libc::MFD_CLOEXEC) })
    }

    /// Has the kernel stamp the file, and returns the stamp.
    pub fn touch(&self) -> Option<u64> {
        // SAFETY: all zeros is a valid value, and null means this file and the present.
        unsafe {
            let (mut status, null): (libc::stat, _) = (mem::zeroed(), ptr::null::<u8>());
            let is_done = syscall(libc::SYS_fstat, self.0, &raw mut status) == 0
                && syscall(libc::SYS_utimensat, self.0, null, null, 0) == 0
                && syscall(libc::SYS_fstat, self.0, &raw mut status) == 0;
            is_done.then(|| {
                to_nanos(timespec { tv_sec: status.st_ctime, tv_nsec: status.st_ctime_nsec })
            })
        }
    }

    pub fn read<'a>(&self, buf: &'a mut [u8]) -> Option<&'a [u8]> {
        // SAFETY: the pointer comes with its length.
        filled(unsafe { syscall(libc::SYS_read, self.0, buf.as_mut_ptr(), buf.len()) }, buf)
    }

    pub fn write(&self, bytes: &[u8]) -> Option<()> {
        // SAFETY: the pointer comes with its length.
        (unsafe { syscall(libc::SYS_write, self.0, bytes.as_ptr(), bytes.len()) } >= 0)
            .then_some(())
    }

    /// The next batch of a directory's `linux_dirent64` records.
    pub fn read_entries<'a>(&self, buf: &'a mut [u8]) -> Option<&'a [u8]> {
        // SAFETY: the pointer comes with its length.
        filled(unsafe { syscall(libc::SYS_getdents64, self.0, buf.as_mut_ptr(), buf.len()) }, buf)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours.
        unsafe { syscall(libc::SYS_close, self.0) };
    }
}

/// Blocks or unblocks one signal in this thread. Returns whether it was blocked.
pub fn mask_signal(how: c_int, signal: c_int) -> bool {
    // SAFETY: all zeros is the empty set, and the pointers outlive the calls.
    unsafe {
        let (mut set, mut old) = mem::zeroed();
        libc::sigaddset(&mut set, signal);
        libc::pthread_sigmask(how, &set, &mut old);
        libc::sigismember(&old, signal) == 1
    }
}

/// Makes the signal interrupt waits and do nothing else, unless the program has a use for it.
pub fn claim_signal(signal: c_int) -> bool {
    // A harmless function that every copy of this crate knows, and that is never unloaded.
    let handler = libc::getpid as *const () as libc::sighandler_t;
    // SAFETY: all zeros is a valid action, and `getpid` is safe in a handler.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        if !matches!(action.sa_sigaction, libc::SIG_DFL | libc::SIG_IGN) {
            return action.sa_sigaction == handler;
        }
        (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_RESTART | libc::SA_ONSTACK);
        libc::sigaction(signal, &action, ptr::null_mut()) == 0
    }
}

/// Even if it is a zombie, or another user's.
pub fn exists(pid: pid_t) -> bool {
    // SAFETY: takes no pointer.
    pid > 0 && unsafe { libc::getpgid(pid) } >= 0
}
