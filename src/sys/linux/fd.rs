//! File descriptors. Every one made here is closed on exec.

use core::ffi::{CStr, c_int};
use core::mem::ManuallyDrop;
use core::ops::Deref;

use super::file::batch_of;
use super::sanitizer::has_thread_sanitizer;
use super::{check, retry, retry_len, retry_out, retry_void};
use crate::raw::{Buf, Error, Result};

/// The maximum number of buffers in one system call.
pub const MAX_BUFS: usize = libc::UIO_MAXIOV as usize;

/// The longest write to a pipe that is never interleaved with another writer's.
pub const ATOMIC_PIPE_WRITE: usize = libc::PIPE_BUF;

/// A descriptor's number, which says nothing of who closes it.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fd(pub c_int);

/// A descriptor that is closed when dropped.
#[repr(transparent)]
pub struct OwnedFd(Fd);

/// Tells one file, pipe or socket from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Identity(libc::dev_t, libc::ino_t);

impl From<libc::stat> for Identity {
    fn from(status: libc::stat) -> Self {
        Self(status.st_dev, status.st_ino)
    }
}

/// How a descriptor was opened.
#[derive(Clone, Copy)]
pub struct OpenMode(pub(super) c_int);

impl OpenMode {
    pub fn reads(self) -> bool {
        self.0 & libc::O_ACCMODE != libc::O_WRONLY
    }

    pub fn writes(self) -> bool {
        self.0 & libc::O_ACCMODE != libc::O_RDONLY
    }

    pub fn is_nonblocking(self) -> bool {
        self.0 & libc::O_NONBLOCK != 0
    }

    /// On a file, this bypasses the page cache. On a pipe, it makes each write a packet.
    pub fn is_direct(self) -> bool {
        self.0 & libc::O_DIRECT != 0
    }
}

impl Fd {
    pub const NONE: Self = Self(-1);
    pub const STDERR: Self = Self(libc::STDERR_FILENO);

    pub fn is_open(self) -> bool {
        self.0 >= 0
    }

    pub fn is_stdio(self) -> bool {
        (0..=2).contains(&self.0)
    }

    /// Unlike libc's `close`, this is no cancellation point, which would leave it open.
    pub fn close(self) -> Result {
        // SAFETY: takes no pointer.
        let returned = unsafe {
            // ThreadSanitizer must see a number being freed, or it takes its next use for a race.
            if has_thread_sanitizer() {
                libc::close(self.0).into()
            } else {
                libc::syscall(libc::SYS_close, self.0)
            }
        };
        match check(returned) {
            // The number is released by then, and another thread may have it already.
            Err(error) if error == Error::from_errno(libc::EINPROGRESS) => Ok(()),
            Ok(_) | Err(Error::EINTR) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub fn open_mode(self) -> Result<OpenMode> {
        // SAFETY: takes no pointer.
        check(unsafe { libc::fcntl(self.0, libc::F_GETFL) }).map(OpenMode)
    }

    pub fn set_nonblocking(self, on: bool) -> Result {
        // SAFETY: FIONBIO reads one `int`.
        retry_void(|| unsafe { libc::ioctl(self.0, libc::FIONBIO, &c_int::from(on)) })
    }

    pub fn set_close_on_exec(self) -> Result {
        // SAFETY: takes no pointer.
        check(unsafe { libc::fcntl(self.0, libc::F_SETFD, libc::FD_CLOEXEC) }).map(drop)
    }

    /// Makes the number `target` refer to this descriptor's file.
    pub fn duplicate_onto(self, target: Self) -> Result {
        // SAFETY: takes no pointer.
        retry_void(|| unsafe { libc::dup3(self.0, target.0, libc::O_CLOEXEC) })
    }

    /// A duplicate whose number is `lowest` or more.
    pub fn duplicate_from(self, lowest: c_int) -> Result<OwnedFd> {
        // SAFETY: takes no pointer.
        OwnedFd::from_call(unsafe { libc::fcntl(self.0, libc::F_DUPFD_CLOEXEC, lowest) })
    }

    pub(super) fn fstat(self) -> Result<libc::stat> {
        // SAFETY: a successful call fills the struct, whose layout is the kernel's.
        unsafe {
            match retry_out(|out| libc::fstat(self.0, out)) {
                // Some versions of glibc ask by `fstatat`, which a sandbox may refuse for its path.
                Err(Error::EPERM | Error::ENOSYS) => {
                    retry_out(|out| libc::syscall(libc::SYS_fstat, self.0, out) as c_int)
                }
                outcome => outcome,
            }
        }
    }

    pub fn identity(self) -> Result<Identity> {
        self.fstat().map(Identity::from)
    }

    pub fn read(self, buf: Buf) -> Result<usize> {
        // SAFETY: a `Buf` is valid memory.
        retry_len(|| unsafe { libc::read(self.0, buf.base().cast(), buf.len()) })
    }

    pub fn read_bytes(self, bytes: &mut [u8]) -> Result<usize> {
        // SAFETY: the slice outlives the call.
        self.read(unsafe { Buf::new(bytes.as_mut_ptr().cast(), bytes.len()) })
    }

    /// Writes from the first [`MAX_BUFS`] of `bufs`.
    pub fn write(self, bufs: &[Buf]) -> Result<usize> {
        // SAFETY: a `Buf` is valid memory, and laid out as an `iovec`.
        retry_len(|| unsafe {
            match batch_of(bufs) {
                [buf] => libc::write(self.0, buf.base().cast(), buf.len()),
                batch => libc::writev(self.0, batch.as_ptr().cast(), batch.len() as c_int),
            }
        })
    }

    /// Writes all of `bytes`, waiting for space even if the descriptor does not block.
    pub fn write_all(self, mut bytes: &[u8]) -> Result {
        while !bytes.is_empty() {
            // SAFETY: the call only reads the slice.
            match retry_len(|| unsafe { libc::write(self.0, bytes.as_ptr().cast(), bytes.len()) }) {
                Err(Error::EAGAIN) => self.wait_until_writable()?,
                written => bytes = &bytes[written?..],
            }
        }
        Ok(())
    }

    /// How many bytes a pipe or a stream socket holds for reading.
    pub fn bytes_waiting(self) -> Result<usize> {
        // SAFETY: FIONREAD writes one `int`.
        unsafe { retry_out(|out: *mut c_int| libc::ioctl(self.0, libc::FIONREAD, out)) }
            .map(|count| count as usize)
    }

    /// Blocks until a write would make progress, or gives `EIO` if the other end has gone. Finding
    /// that out by writing would raise SIGPIPE.
    pub fn wait_until_writable(self) -> Result {
        let mut entry = libc::pollfd { fd: self.0, events: libc::POLLOUT, revents: 0 };
        // SAFETY: the array has one entry.
        retry(|| unsafe { libc::poll(&mut entry, 1, -1) })?;
        Error::EIO.unless(entry.revents == libc::POLLOUT)
    }
}

impl OwnedFd {
    /// Takes over closing `fd`.
    pub fn new(fd: Fd) -> Self {
        Self(fd)
    }

    pub(super) fn from_call(returned: c_int) -> Result<Self> {
        check(returned).map(|fd| Self(Fd(fd)))
    }

    /// Renumbers a lasting descriptor: programs that start with stdio closed go on to `dup2` over it.
    pub fn clear_of_stdio(self) -> Result<Self> {
        match self.is_stdio().then(|| self.duplicate_from(3)) {
            // libuv keeps the low number, so a sandbox need not allow this.
            None | Some(Err(Error::EPERM | Error::ENOSYS)) => Ok(self),
            Some(duplicate) => duplicate,
        }
    }

    /// Leaves closing to someone else.
    pub fn release(self) -> Fd {
        ManuallyDrop::new(self).0
    }
}

impl Deref for OwnedFd {
    type Target = Fd;

    fn deref(&self) -> &Fd {
        &self.0
    }
}

impl Drop for OwnedFd {
    fn drop(&mut self) {
        // The number is released whatever the result, and nobody is left to tell.
        let _ = self.0.close();
    }
}

pub fn open(path: &CStr, flags: c_int) -> Result<OwnedFd> {
    open_with_mode(path, flags, 0)
}

/// `mode` is for a file that this creates.
pub fn open_with_mode(path: &CStr, flags: c_int, mode: libc::mode_t) -> Result<OwnedFd> {
    // SAFETY: `path` is terminated.
    retry(|| unsafe { libc::open(path.as_ptr(), flags | libc::O_CLOEXEC, mode) })
        .and_then(OwnedFd::from_call)
}

/// A descriptor that does nothing but hold a place in the process's table.
pub fn placeholder() -> Result<OwnedFd> {
    open(c"/", libc::O_PATH)?.clear_of_stdio()
}

/// The reading and the writing end of a new pipe.
pub fn pipe(is_nonblocking: bool) -> Result<[OwnedFd; 2]> {
    let flags = libc::O_CLOEXEC | if is_nonblocking { libc::O_NONBLOCK } else { 0 };
    // SAFETY: a successful call stores both ends, which are new.
    unsafe { retry_out(|ends: *mut [OwnedFd; 2]| libc::pipe2(ends.cast(), flags)) }
}
