use crate::raw::Result;

/// Moves the clock forward, in every process that shares it. Safe from any thread. uv_hrtime() shows
/// it at once, and uv_now() after uv_update_time() or uv_run(), which fires the timers now due.
/// UV_ENOTSUP without UVRS_CLOCK=virtual, UV_EINVAL if the clock would pass 292 years.
#[unsafe(no_mangle)]
pub extern "C" fn uvrs_clock_advance(milliseconds: u64) -> Result {
    super::advance(milliseconds)
}
