//! The loop's idea of the time.

use crate::abi::Loop;
use crate::sys::clock::NANOS_PER_MILLI;
use crate::testbuild;

/// The clock, in nanoseconds, that the program sees and that timers run on.
pub fn hrtime() -> u64 {
    testbuild::clock::now()
}

impl Loop {
    /// The only routine that changes `time`.
    #[expect(non_snake_case, reason = "libuv's name, which people know to break on")]
    pub(crate) fn uv__update_time(&self) {
        self.time.set(hrtime() / NANOS_PER_MILLI);
    }
}
