//! Spinning for a moment in place of sleeping, only while that saves CPU time.
//!
//! Two threads that hand work back and forth spend nearly all their time going to sleep and waking
//! up. Spinning avoids both, but is waste if the wait is long or the other thread needs our core.
//! So a spinner keeps an account: every spin is charged, and each one that succeeds earns the cost
//! of the sleep that it saved. With no credit, it sleeps at once. `work_one` and `async_round_trip`
//! need the spinning, and `work_long` and the one-core jobs need the account.
//!
//! A thread that waits often gets a grant now and then, to find out if spinning would pay. Grants
//! fall on boundaries of the clock, so that both threads try at the same moment. On one core they
//! are all wasted, but counting cores takes a system call that a sandbox may kill for.

use core::cell::Cell;

use crate::sys::clock;

// All in nanoseconds.
/// The CPU time that a sleep and its wake-up take, between the two threads.
const SLEEP_COST: u32 = 10_000;
/// Long enough for a thread that we have just woken to answer.
const MAX_SPIN: u32 = 60_000;
const GRANT: u32 = 2 * MAX_SPIN;
const MAX_CREDIT: u32 = 4 * GRANT;
/// Waits that begin this close together may be worth spinning for.
const FREQUENT: u64 = 200_000;
/// Each poll is charged this much at least, so that a spin ends even if a test has frozen the clock.
const MIN_POLL: u32 = 8;

/// Grants are 2^22 ns (4 ms) apart, and twice that after each one wasted, up to a second.
const GRANT_PERIOD_LOG2: u32 = 22;
const MAX_FAILURES: u32 = 8;

const POLLS_PER_CLOCK_READING: u32 = 8;

/// Decides whether a thread that is about to sleep should spin first.
#[derive(Default)]
pub struct Spinner {
    /// Nanoseconds that may still be spent spinning.
    credit: Cell<u32>,
    /// How many grants of credit in a row have been spent in vain.
    failures: Cell<u32>,
    last_grant: Cell<u64>,
    last_wait: Cell<u64>,
}

impl Spinner {
    /// Spins, if it is likely to pay, until `arrived`. Returns whether that happened.
    pub fn spin_until(&self, arrived: impl Fn() -> bool) -> bool {
        // This earns nothing: no sleep was due, and on one core it is the only way to succeed.
        if arrived() {
            return true;
        }
        let start = clock::monotonic();
        if start - self.last_wait.replace(start) < FREQUENT && self.credit.get() < GRANT {
            self.consider_grant(start);
        }
        let allowance = self.credit.get().min(MAX_SPIN);
        let mut spent = 0;
        while spent < allowance {
            for _ in 0..POLLS_PER_CLOCK_READING {
                if arrived() {
                    self.settle(spent, SLEEP_COST);
                    return true;
                }
                core::hint::spin_loop();
            }
            let least = spent + POLLS_PER_CLOCK_READING * MIN_POLL;
            spent = (clock::monotonic() - start).max(least.into()).min(allowance.into()) as u32;
        }
        self.settle(spent, 0);
        false
    }

    fn consider_grant(&self, now: u64) {
        let period = GRANT_PERIOD_LOG2 + self.failures.get();
        if now >> period == self.last_grant.get() >> period {
            return;
        }
        self.last_grant.set(now);
        // Counted as wasted until it proves otherwise.
        self.failures.update(|failures| MAX_FAILURES.min(failures + 1));
        self.credit.set(GRANT);
    }

    fn settle(&self, spent: u32, earned: u32) {
        self.credit.update(|credit| MAX_CREDIT.min(credit - spent + earned));
        if self.credit.get() == MAX_CREDIT {
            self.failures.set(0);
        }
    }
}
