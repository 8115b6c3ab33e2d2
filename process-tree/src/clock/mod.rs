//! The virtual clock, as each process sees it: real time, plus all that has been skipped.
//!
//! A thread announces a timed wait as a [`Sleep`], so that the [keeper](crate::Keeper) can
//! skip to its end or cut it short.

mod alarm;
mod datagrams;
mod file_times;
mod sleeper;

use crate::sys::{self, real_time};
use crate::{Segment, Shared, procfs};
use core::ffi::CStr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

pub use alarm::{Alarm, Alarms};
use datagrams::Datagrams;
use file_times::FileTimes;
pub use file_times::Stamper;
pub use sleeper::{Sleep, Sleeper, Sleepers};

/// The clock goes no further than this, 292 years on. A later deadline means "never".
pub const END_OF_TIME: u64 = i64::MAX as u64;

/// A shorter wait is not worth announcing. It simply holds the clock.
pub const MIN_ANNOUNCED: u64 = 20 * sys::MILLISECOND;

/// All times are in nanoseconds.
#[repr(C)]
pub struct Clock {
    /// All that has been skipped. It only grows.
    lead: AtomicU64,
    /// The process that has the keeper's thread.
    keeper: AtomicI32,
    pid_namespace: AtomicU32,
    /// Not zero if a launcher made the clock, and libc's clocks follow it.
    is_launched: AtomicU32,
    /// A futex on which the keeper parks.
    parked: AtomicU32,
    /// How many waits of loops have ended with a ready descriptor.
    pub(crate) io_events: AtomicU32,
    pub(crate) sleepers: Sleepers,
    pub(crate) alarms: Alarms,
    datagrams: Datagrams,
    file_times: FileTimes,
}

// SAFETY: each field is made of atomic integers.
unsafe impl Shared for Clock {}

impl Clock {
    pub const VARIABLE: &CStr = c"UVRS_CLOCK_SEGMENT";

    /// A clock that this process is to keep. A failure leaves its reason in `errno`.
    pub fn create(is_launched: bool) -> Option<Segment<Self>> {
        let segment = Segment::<Self>::create()?;
        let clock = segment.get();
        clock.keeper.store(sys::process_id(), Relaxed);
        clock.pid_namespace.store(procfs::pid_namespace(), Relaxed);
        clock.is_launched.store(is_launched.into(), Relaxed);
        clock.file_times.origin.store(sys::kernel_time(libc::CLOCK_REALTIME), Relaxed);
        Some(segment)
    }

    /// The clock of an ancestor. Each call maps it anew, so keep the result.
    pub fn attach() -> Option<&'static Self> {
        Some(Segment::attach(Self::VARIABLE)?.get())
    }

    pub fn is_launched(&self) -> bool {
        self.is_launched.load(Relaxed) != 0
    }

    pub fn lead(&self) -> u64 {
        self.lead.load(SeqCst)
    }

    /// What CLOCK_MONOTONIC would say if the skipped time had passed.
    pub fn now(&self) -> u64 {
        real_time() + self.lead()
    }

    /// Skips by hand. False if that would pass the end of time.
    pub fn advance(&self, by: u64) -> bool {
        let add =
            |lead: u64| (by <= END_OF_TIME.saturating_sub(real_time() + lead)).then(|| lead + by);
        if self.is_launched() {
            self.file_times.note_skip(Stamper::new().boundary(0), self.lead());
        }
        let is_done = self.lead.try_update(SeqCst, SeqCst, add).is_ok();
        self.unpark();
        is_done
    }

    /// Does nothing if that time has come already.
    pub(crate) fn skip_to(&self, time: u64, boundary: Option<u64>) {
        boundary.inspect(|&boundary| self.file_times.note_skip(boundary, self.lead()));
        self.lead.fetch_max(time.saturating_sub(real_time()), SeqCst);
    }

    /// A loop has had I/O, and so is not idle.
    pub fn note_io(&self) {
        self.io_events.fetch_add(1, Relaxed);
    }

    /// Whether the keeper is, or was before an exec, in this process.
    pub fn is_kept_here(&self) -> bool {
        self.keeper.load(Relaxed) == sys::process_id()
    }

    /// True for one process after the keeper's has ended, as when a daemon outlives its parent.
    /// That one is to start a keeper. Nobody takes over from a launcher.
    pub fn take_over(&self) -> bool {
        let (keeper, me) = (self.keeper.load(Relaxed), sys::process_id());
        !self.is_launched()
            && keeper != me
            && self.shares_pids()
            && !sys::signal_thread(keeper, keeper, 0)
            && self.keeper.compare_exchange(keeper, me, Relaxed, Relaxed).is_ok()
    }

    /// Whether the keeper would find this process by the pid that it has for itself.
    fn shares_pids(&self) -> bool {
        static CHECKED: AtomicI32 = AtomicI32::new(0);
        let me = sys::process_id();
        if CHECKED.load(Relaxed) != me {
            if procfs::pid_namespace() != self.pid_namespace.load(Relaxed) {
                return false;
            }
            CHECKED.store(me, Relaxed);
        }
        true
    }

    /// From now on, a loop that falls asleep ends the keeper's next [`Clock::park`].
    pub(crate) fn prepare_to_park(&self) {
        self.parked.store(1, SeqCst);
    }

    pub(crate) fn park(&self, limit: u64) {
        sys::futex_wait(&self.parked, 1, limit);
    }

    fn unpark(&self) {
        if self.parked.swap(0, SeqCst) != 0 {
            sys::futex_wake(&self.parked);
        }
    }
}
