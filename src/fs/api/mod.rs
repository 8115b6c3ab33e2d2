mod directory;
mod file;
mod path;
mod request;
mod watch;

use crate::abi::Timespec;
use crate::sys::file::TimeChange;

/// C gives a time as seconds since 1970, or as UV_FS_UTIME_NOW or UV_FS_UTIME_OMIT.
fn time_change(seconds: f64) -> TimeChange {
    const BILLION: i64 = 1_000_000_000;
    if !seconds.is_finite() {
        return if seconds.is_nan() { TimeChange::KEEP } else { TimeChange::NOW };
    }
    let whole = seconds as i64;
    let nanos = ((seconds - whole as f64) * 1e9) as i64 % BILLION;
    let tv_sec = whole.saturating_add(nanos.div_euclid(BILLION));
    TimeChange::to(Timespec { tv_sec, tv_nsec: nanos.rem_euclid(BILLION) })
}
