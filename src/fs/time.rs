//! File times, as uv_fs_utime() takes them.

use crate::sys::file::TimeChange;
use crate::sys::metadata::Timespec;

/// C gives a time as seconds since 1970, or as UV_FS_UTIME_NOW or UV_FS_UTIME_OMIT.
pub fn time_change(seconds: f64) -> TimeChange {
    if !seconds.is_finite() {
        return if seconds.is_nan() { TimeChange::KEEP } else { TimeChange::NOW };
    }
    TimeChange::to(timespec_of(seconds))
}

/// The nearest `double` to a whole millisecond or microsecond is often just short of it, and is
/// taken to mean it. Any other time is cut to the nanosecond.
fn timespec_of(seconds: f64) -> Timespec {
    const BILLION: i64 = 1_000_000_000;
    let whole = seconds as i64;
    let fraction = (seconds - whole as f64).clamp(-1.0, 1.0);
    let in_units = |per_second: f64, nanos_each: i64| {
        let units = (fraction * per_second + 0.5f64.copysign(fraction)) as i64;
        ((whole as f64 * per_second + units as f64) / per_second == seconds)
            .then_some(units * nanos_each)
    };
    let nanos =
        in_units(1e3, 1_000_000).or_else(|| in_units(1e6, 1000)).unwrap_or((fraction * 1e9) as i64);
    let tv_sec = whole.saturating_add(nanos.div_euclid(BILLION));
    Timespec { tv_sec, tv_nsec: nanos.rem_euclid(BILLION) }
}
