//! Spinning for a moment in place of sleeping, only while that saves CPU time.
//!
//! Two threads or processes that hand work back and forth spend much of their time going to sleep
//! and waking up. Spinning avoids both, but is waste if the wait is long or the other side needs our
//! core. So a spinner keeps an account: every spin is charged, and each one that succeeds earns the
//! cost of the sleep that it saved. With no credit, it sleeps at once. `work_one` and `job_child_node`
//! need the spinning, and `work_long` needs the account.
//!
//! A thread that waits often gets a grant now and then, to find out if spinning would pay. Grants
//! fall on boundaries of the clock, so that both sides try at the same moment.

use core::cell::Cell;

use crate::sys::{clock, thread};

// All in nanoseconds.
/// Long enough for a thread that we have just woken to answer.
const MAX_SPIN: u32 = 60_000;
const GRANT: u32 = 2 * MAX_SPIN;
const MAX_CREDIT: u32 = 4 * GRANT;
/// Waits that begin this close together may be worth spinning for.
const FREQUENT: u64 = 200_000;
/// A sleep that takes more CPU time than this has done other work, such as running a signal handler.
const MAX_SLEEP_TIME: u64 = 10_000;
/// Each look is charged this much at least, so that a spin ends even if a test has frozen the clock.
const MIN_LOOK: u32 = 8;

/// Grants are 2^22 ns (4 ms) apart, and twice that after each one wasted, up to a second.
const GRANT_PERIOD_LOG2: u8 = 22;
const MAX_FAILURES: u8 = 8;

const LOOKS_PER_CLOCK_READING: u32 = 8;
const WAITS_PER_SAMPLE: u8 = 16;

/// Decides whether a thread that is about to sleep should spin first.
#[derive(Default)]
pub struct Spinner {
    /// Nanoseconds that may still be spent spinning.
    credit: Cell<u32>,
    /// The CPU time that a sleep has lately taken this thread. It differs tenfold between machines.
    sleep_time: Cell<u16>,
    /// Frequent waits since that was last sampled.
    unsampled: Cell<u8>,
    /// How many grants of credit in a row have been spent in vain.
    failures: Cell<u8>,
    last_grant: Cell<u64>,
    last_wait: Cell<u64>,
}

impl Spinner {
    /// Spins, if it is likely to pay, until `arrived`. Returns whether that happened.
    pub fn spin_until(&self, mut arrived: impl FnMut() -> bool) -> bool {
        let start = clock::monotonic();
        if start - self.last_wait.replace(start) < FREQUENT {
            self.unsampled.update(|count| count.saturating_add(1));
            self.consider_grant(start);
        }
        let allowance = self.credit.get().min(MAX_SPIN);
        // What is there already would have needed no sleep, and earns nothing.
        if allowance > 0 && arrived() {
            return true;
        }
        let mut spent = 0;
        while spent < allowance {
            for _ in 0..LOOKS_PER_CLOCK_READING {
                core::hint::spin_loop();
                if arrived() {
                    self.settle(spent, self.sleep_cost());
                    return true;
                }
            }
            let least = spent + LOOKS_PER_CLOCK_READING * MIN_LOOK;
            spent = (clock::monotonic() - start).max(least.into()).min(allowance.into()) as u32;
        }
        self.settle(spent, 0);
        false
    }

    /// Runs `sleep`, and now and then learns what that costs.
    pub fn sleep<T>(&self, sleep: impl FnOnce() -> T) -> T {
        let start = (self.unsampled.get() >= WAITS_PER_SAMPLE).then(clock::thread_cpu_time);
        let result = sleep();
        if let Some(start) = start {
            let sample = clock::thread_cpu_time().saturating_sub(start).min(MAX_SLEEP_TIME);
            self.sleep_time.update(|old| old / 2 + sample as u16 / 2);
            self.unsampled.set(0);
        }
        result
    }

    /// The waker pays about as much as the sleeper, who pays once more in cold caches.
    fn sleep_cost(&self) -> u32 {
        3 * u32::from(self.sleep_time.get())
    }

    fn consider_grant(&self, now: u64) {
        let period = GRANT_PERIOD_LOG2 + self.failures.get();
        if self.credit.get() >= GRANT || now >> period == self.last_grant.get() >> period {
            return;
        }
        self.last_grant.set(now);
        // Counted as wasted until it proves otherwise.
        self.failures.update(|failures| MAX_FAILURES.min(failures + 1));
        if thread::usable_cores() != Ok(1) {
            self.credit.set(GRANT);
        }
    }

    fn settle(&self, spent: u32, earned: u32) {
        self.credit.update(|credit| MAX_CREDIT.min(credit - spent + earned));
        if self.credit.get() == MAX_CREDIT {
            self.failures.set(0);
        }
    }
}
