//! Clocks.

use core::ffi::c_uint;
use core::time::Duration;

use crate::os::{ClockId, Timespec64, Timeval64};
use crate::raw::{Error, Out, Result, Unchecked, deliver};
use crate::reactor;
use crate::sys::clock;

#[inline(always)] // For `call_gettimeofday`.
fn read(clock: ClockId) -> Result<Timespec64> {
    let now = match clock {
        ClockId::Monotonic => clock::timespec(Duration::from_nanos(reactor::hrtime())),
        ClockId::Realtime => clock::read(libc::CLOCK_REALTIME)?,
    };
    Ok(Timespec64 { tv_sec: now.tv_sec, tv_nsec: now.tv_nsec as i32 })
}

/// Nanoseconds since some moment in the past, on the clock that timers use. It never goes back.
#[unsafe(no_mangle)]
pub extern "C" fn uv_hrtime() -> u64 {
    reactor::hrtime()
}

/// Reads a clock. UV_EFAULT if `ts` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn uv_clock_gettime(
    clock_id: Unchecked<ClockId>,
    ts: Option<Out<Timespec64>>,
) -> Result {
    ts.ok_or(Error::EFAULT)?.write(read(clock_id.check()?)?);
    Ok(())
}

/// Stores the time since 1970.
#[unsafe(no_mangle)]
pub extern "C" fn uv_gettimeofday(tv: Option<Out<Timeval64>>) -> Result {
    let coarsen = |now: Timespec64| Timeval64 { tv_sec: now.tv_sec, tv_usec: now.tv_nsec / 1000 };
    deliver(tv, || read(ClockId::Realtime).map(coarsen))
}

/// Blocks the calling thread for `msec` milliseconds, whatever signals arrive.
#[unsafe(no_mangle)]
pub extern "C" fn uv_sleep(msec: c_uint) {
    clock::sleep(msec);
}
