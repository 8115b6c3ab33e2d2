//! How the launcher asks each process what keeps it alive, and gets the answers.
//!
//! They come through shared memory, since a child's stderr is often a pipe that nobody will read.

use crate::{procfs, sys};
use core::ffi::CStr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize};
use core::time::Duration;

/// The exit status, as with `timeout`.
pub const TIMED_OUT: i32 = 124;

/// The name of each thread that waits for the limit, so that the virtual clock skips past it.
pub const WATCHDOG: &CStr = c"uvrs-timeout";

const ARMED: u32 = 1;
const EXPIRED: u32 = 2;

/// How long the processes have to answer, in nanoseconds.
const MAX_WAIT: u64 = 10_000_000_000;

#[repr(C)]
pub struct Timeout {
    state: AtomicU32,
    answers: AtomicU32,
    len: AtomicUsize,
    text: [AtomicU8; 1 << 20],
}

impl Timeout {
    pub fn arm(&self) {
        self.state.store(ARMED, SeqCst);
    }

    pub fn is_armed(&self) -> bool {
        self.state.load(SeqCst) != 0
    }

    /// Asks, and returns the answers once they are in.
    pub fn expire(&self) -> impl Iterator<Item = u8> {
        self.state.store(EXPIRED, SeqCst);
        // SAFETY: the kernel uses only the address.
        let asked =
            unsafe { libc::syscall(libc::SYS_futex, &self.state, libc::FUTEX_WAKE, i32::MAX) };
        let deadline = sys::real_time() + MAX_WAIT;
        while let (answers, Some(left)) =
            (self.answers.load(SeqCst), deadline.checked_sub(sys::real_time()))
            && i64::from(answers) < asked
        {
            sys::futex_wait(&self.answers, answers, left);
        }
        self.text.iter().take(self.len.load(SeqCst)).map(|byte| byte.load(Relaxed))
    }

    pub fn wait_until_expired(&self) {
        while self.state.load(SeqCst) != EXPIRED {
            // SAFETY: the kernel only reads the word.
            unsafe {
                libc::syscall(libc::SYS_futex, &self.state, libc::FUTEX_WAIT, ARMED, 0_usize)
            };
        }
    }

    /// What finds no room is dropped.
    pub fn answer(&self, text: &[u8]) {
        let free = self.text.iter().skip(self.len.fetch_add(text.len(), SeqCst));
        free.zip(text).for_each(|(place, byte)| place.store(*byte, Relaxed));
        self.answers.fetch_add(1, SeqCst);
        sys::futex_wake(&self.answers);
    }
}

/// Such as "90" or "0.5". Zero and "off" give zero, which means no limit.
pub fn parse_seconds(text: &[u8]) -> Option<Duration> {
    if text.eq_ignore_ascii_case(b"off") {
        return Some(Duration::ZERO);
    }
    // Not `f64`, whose parser would add 16 KiB to the library.
    let mut parts = text.splitn(2, |byte| *byte == b'.');
    let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
    let whole =
        if whole.is_empty() && !fraction.is_empty() { 0 } else { procfs::number::<u32>(whole)? };
    let add = |nanos, digit: &u8| Some(char::from(*digit).to_digit(10)? * 100_000_000 + nanos / 10);
    Some(Duration::new(whole.into(), fraction.iter().try_rfold(0, add)?))
}

#[cfg(test)]
#[test]
fn seconds_may_have_a_fraction() {
    let millis = |text: &str| parse_seconds(text.as_bytes()).map(|it| it.as_millis());
    assert_eq!(["90", "1.25", ".5", "OFF"].map(millis), [90_000, 1250, 500, 0].map(Some));
    assert_eq!(["", ".", "-1", "1,5", "1.5s", "99999999999"].map(millis), [None; 6]);
}
