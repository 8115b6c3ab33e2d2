//! epoll, level-triggered, with an eventfd by which other threads interrupt the wait.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::ptr;

use super::fd::{Fd, OwnedFd};
use super::{check, signal};
use crate::raw::{Error, Result};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Events: u16 {
        const READABLE = libc::EPOLLIN as u16;
        const URGENT = libc::EPOLLPRI as u16;
        const WRITABLE = libc::EPOLLOUT as u16;
        const PEER_CLOSED = libc::EPOLLRDHUP as u16;
        /// Reported whether or not it was asked for.
        const ERROR = libc::EPOLLERR as u16;
        /// Reported whether or not it was asked for.
        const HANG_UP = libc::EPOLLHUP as u16;
        /// Whoever is reading or writing learns what the trouble is by trying.
        const TROUBLE = Self::ERROR.bits() | Self::HANG_UP.bits();
    }
}

/// What [`Poller::wait`] says of one descriptor.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Readiness(libc::epoll_event);

pub type EventBuf<'a> = &'a mut [MaybeUninit<Readiness>];

const WAKER: u64 = u64::MAX;
const EDGE: u32 = (libc::EPOLLIN | libc::EPOLLET) as u32;

impl Readiness {
    /// The token that the descriptor was registered with, or none for [`Poller::wake`].
    pub fn token(self) -> Option<u64> {
        Some(self.0.u64).filter(|&token| token != WAKER)
    }

    pub fn events(self) -> Events {
        Events::from_bits_retain(self.0.events as u16)
    }
}

#[derive(Clone, Copy)]
pub struct Poller {
    epoll: Fd,
    waker: Fd,
}

impl Poller {
    pub const CLOSED: Self = Self { epoll: Fd::NONE, waker: Fd::NONE };

    pub fn open() -> Result<Self> {
        let epoll = create_epoll()?;
        // SAFETY: takes no pointer.
        let waker = unsafe { libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) };
        let waker = OwnedFd::from_call(waker)?.clear_of_stdio()?;
        // Edge-triggered, so that it never has to be read.
        let poller = Self { epoll: *epoll, waker: *waker };
        let epoll = match poller.control(libc::EPOLL_CTL_ADD, *waker, EDGE, WAKER) {
            // A sandbox may allow a loop that watches nothing. Its waits fail, and do not hang.
            Err(Error::EPERM | Error::ENOSYS) => Fd::NONE,
            added => added.map(|()| epoll.release())?,
        };
        Ok(Self { epoll, waker: waker.release() })
    }

    pub fn close(self) {
        drop([self.epoll, self.waker].map(OwnedFd::new));
    }

    /// A descriptor that is readable whenever [`Poller::wait`] would not block.
    pub fn fd(self) -> Fd {
        self.epoll
    }

    /// Ends the current or next wait. Safe in a signal handler.
    pub fn wake(self) {
        // Not by libc's wrapper, where ThreadSanitizer would see a race with the loop's closing.
        // SAFETY: the size is that of the number. It cannot fail short of 2^64 wake-ups.
        unsafe {
            libc::syscall(libc::SYS_write, self.waker.0, ptr::from_ref(&1u64), size_of::<u64>())
        };
    }

    /// Watches `fd` for `events`. `is_new` is a guess that saves a call when right.
    ///
    /// `EPERM` means a file that is always ready.
    pub fn register(self, fd: Fd, events: Events, token: u64, is_new: bool) -> Result {
        let control = |operation| self.control(operation, fd, events.bits().into(), token);
        match control(if is_new { libc::EPOLL_CTL_ADD } else { libc::EPOLL_CTL_MOD }) {
            Err(Error::EEXIST) => control(libc::EPOLL_CTL_MOD),
            Err(Error::ENOENT) => control(libc::EPOLL_CTL_ADD),
            result => result,
        }
    }

    pub fn deregister(self, fd: Fd) -> Result {
        self.control(libc::EPOLL_CTL_DEL, fd, 0, 0)
    }

    /// Checks that `fd` is of a kind that can be watched.
    pub fn probe(self, fd: Fd) -> Result {
        match self.control(libc::EPOLL_CTL_ADD, fd, 0, WAKER) {
            Ok(()) => self.deregister(fd),
            Err(Error::EEXIST) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Waits up to `timeout` milliseconds, or for ever if it is negative.
    pub fn wait(
        self,
        buf: EventBuf<'_>,
        timeout: c_int,
        block_profiler: bool,
    ) -> Result<&mut [Readiness]> {
        let mask = block_profiler.then(|| signal::current_mask_with(libc::SIGPROF));
        let mask = mask.as_ref().map_or(ptr::null(), ptr::from_ref);
        let (events, capacity) = (buf.as_mut_ptr().cast(), buf.len() as c_int);
        // SAFETY: the kernel fills in as many entries as it says, and no more than fit.
        unsafe {
            let count = check(libc::epoll_pwait(self.epoll.0, events, capacity, timeout, mask))?;
            Ok(buf[..count as usize].assume_init_mut())
        }
    }

    fn control(self, operation: c_int, fd: Fd, events: u32, token: u64) -> Result {
        let mut event = libc::epoll_event { events, u64: token };
        // SAFETY: `event` is valid for the call.
        check(unsafe { libc::epoll_ctl(self.epoll.0, operation, fd.0, &mut event) }).map(drop)
    }
}

/// Watches a [`Poller`], edge-triggered, so that a wait on it ends only for a new event.
pub struct EdgePoller(OwnedFd);

impl EdgePoller {
    pub fn watching(poller: Poller) -> Result<Self> {
        let this = Self(create_epoll()?);
        this.as_poller().control(libc::EPOLL_CTL_ADD, poller.epoll, EDGE, WAKER)?;
        Ok(this)
    }

    /// Only for [`Poller::wait`].
    pub fn as_poller(&self) -> Poller {
        Poller { epoll: *self.0, ..Poller::CLOSED }
    }
}

fn create_epoll() -> Result<OwnedFd> {
    // SAFETY: takes no pointer.
    OwnedFd::from_call(unsafe { libc::epoll_create1(libc::EPOLL_CLOEXEC) })?.clear_of_stdio()
}
