//! What a sleeping thread waits for, from the system call that it is in.

use super::Reason;
use crate::procfs::{hexadecimal, number, words};
use crate::sys::{self, MICROSECOND, MILLISECOND, path};
use core::ffi::{c_int, c_long};
use libc::pid_t;

#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    /// Nanoseconds from when the wait began, which the kernel does not show.
    Length(u64),
    /// Nanoseconds from now.
    Left(u64),
}

/// Where the descriptors are whose readiness would end the wait.
#[derive(Clone, Copy)]
pub enum Descriptors {
    None,
    One(c_int),
    Poll { address: u64, count: u64 },
    Select { count: u64, sets: [u64; 3] },
}

#[derive(Clone, Copy)]
pub struct Wait {
    pub call: c_long,
    pub limit: Option<Limit>,
    pub descriptors: Descriptors,
}

/// The calls that newer architectures have only in their later forms.
#[cfg(target_arch = "x86_64")]
mod old {
    pub use libc::{SYS_epoll_wait as EPOLL_WAIT, SYS_pause as PAUSE};
    pub use libc::{SYS_poll as POLL, SYS_select as SELECT};
}
#[cfg(not(target_arch = "x86_64"))]
mod old {
    pub const EPOLL_WAIT: libc::c_long = -2;
    pub const PAUSE: libc::c_long = -3;
    pub const POLL: libc::c_long = -4;
    pub const SELECT: libc::c_long = -5;
}

impl Wait {
    pub const FOR_EVER: Self = Self { call: 0, limit: None, descriptors: Descriptors::None };

    pub fn of(pid: pid_t, tid: pid_t) -> Result<Self, Reason> {
        let mut buf = [0; 256];
        let file = path!("/proc/{pid}/task/{tid}/syscall").open();
        let mut words = words(file.and_then(|file| file.read(&mut buf)).ok_or(Reason::Hidden)?);
        // Or else it says "running".
        let call = words.next().and_then(number).ok_or(Reason::Busy)?;
        let arguments = [(); 6].map(|()| words.next().and_then(hexadecimal).unwrap_or(0));
        Self::decode(tid, call, arguments)
    }

    fn decode(tid: pid_t, call: c_long, [a, b, c, d, e, _]: [u64; 6]) -> Result<Self, Reason> {
        let millis =
            |it: u64| u64::try_from(it as c_int).ok().map(|it| Limit::Length(it * MILLISECOND));
        let length = |address| Ok(peek_time(tid, address, 1)?.map(Limit::Length));
        let until = |clock, address| {
            let left = |end: u64| Limit::Left(end.saturating_sub(sys::kernel_time(clock)));
            Ok(peek_time(tid, address, 1)?.map(left))
        };
        let (none, first) = (Descriptors::None, Descriptors::One(a as c_int));
        let poll = Descriptors::Poll { address: a, count: b };
        let select = Descriptors::Select { count: a, sets: [b, c, d] };

        let (limit, descriptors) = match call {
            libc::SYS_epoll_pwait | old::EPOLL_WAIT => (millis(d), first),
            libc::SYS_epoll_pwait2 => (length(d)?, first),
            old::POLL => (millis(c), poll),
            libc::SYS_ppoll => (length(c)?, poll),
            old::SELECT => (peek_time(tid, e, MICROSECOND)?.map(Limit::Length), select),
            libc::SYS_pselect6 => (length(e)?, select),
            libc::SYS_nanosleep => (length(a)?, none),
            libc::SYS_clock_nanosleep if b as c_int == 0 => (length(c)?, none),
            libc::SYS_clock_nanosleep => (until(a as c_int, c)?, none),
            libc::SYS_futex => match b as c_int & libc::FUTEX_CMD_MASK {
                libc::FUTEX_WAIT => (length(d)?, none),
                _ => (until(futex_clock(b as c_int), d)?, none),
            },
            libc::SYS_rt_sigtimedwait => (length(c)?, none),
            libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_rt_sigsuspend | old::PAUSE => {
                (None, none)
            }
            libc::SYS_read | libc::SYS_readv | libc::SYS_write | libc::SYS_writev => (None, first),
            libc::SYS_recvfrom | libc::SYS_recvmsg | libc::SYS_sendto | libc::SYS_sendmsg => {
                (None, first)
            }
            libc::SYS_accept | libc::SYS_accept4 | libc::SYS_splice => (None, first),
            _ => return Err(Reason::UnknownWait),
        };
        Ok(Self { call, limit, descriptors })
    }
}

/// The clock of a futex operation whose timeout is absolute.
pub fn futex_clock(operation: c_int) -> libc::clockid_t {
    let is_wall_clock = operation & libc::FUTEX_CLOCK_REALTIME != 0
        || operation & libc::FUTEX_CMD_MASK == libc::FUTEX_LOCK_PI;
    if is_wall_clock { libc::CLOCK_REALTIME } else { libc::CLOCK_MONOTONIC }
}

/// Reads a `timespec` or a `timeval`, whose second field counts that many nanoseconds.
fn peek_time(tid: pid_t, address: u64, unit: u64) -> Result<Option<u64>, Reason> {
    if address == 0 {
        return Ok(None);
    }
    let mut fields = [[0; 8]; 2];
    sys::peek(tid, address, fields.as_flattened_mut()).ok_or(Reason::Hidden)?;
    let [tv_sec, fraction] = fields.map(i64::from_ne_bytes);
    Ok(Some(sys::to_nanos(libc::timespec {
        tv_sec,
        tv_nsec: fraction.saturating_mul(unit as i64),
    })))
}

impl Descriptors {
    pub fn each(self, tid: pid_t, visit: &mut dyn FnMut(c_int)) -> Option<()> {
        let mut word = [0; 8];
        match self {
            Self::None => {}
            Self::One(fd) => visit(fd),
            Self::Poll { address, count } => {
                for index in 0..u64::from(count as u32) {
                    sys::peek(tid, address + index * size_of::<libc::pollfd>() as u64, &mut word)?;
                    visit(c_int::from_ne_bytes(*word.first_chunk()?));
                }
            }
            Self::Select { count, sets } => {
                for set in sets.into_iter().filter(|&set| set != 0) {
                    for first in (0..count as c_int).step_by(64) {
                        sys::peek(tid, set + first as u64 / 8, &mut word)?;
                        let bits = (0..64).filter(|bit| u64::from_ne_bytes(word) >> bit & 1 != 0);
                        bits.for_each(|bit| visit(first + bit));
                    }
                }
            }
        }
        Some(())
    }
}
