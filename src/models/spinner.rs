//! The spinner's account, on a clock that moves only as the spinner looks.

use libc::NOW;

use crate::reactor::Spinner;

// All in nanoseconds.
const LOOK: u64 = 50;
/// What the spinner takes a sleep and its wake-up to cost.
const SLEEP: u64 = 10_000;
const SECOND: u64 = 1_000_000_000;

#[derive(Default)]
struct Bill {
    spun: u64,
    sleeps_saved: u64,
}

impl Bill {
    /// Waits for something that takes `delay`.
    fn wait(&mut self, spinner: &Spinner, delay: u64) {
        let start = NOW.get();
        let has_arrived = spinner.spin_until(|| NOW.replace(NOW.get() + LOOK) >= start + delay);
        assert!(!has_arrived || NOW.get() >= start + delay);
        // The first look is the one that a sleeper takes too.
        self.spun += NOW.get() - start - LOOK;
        self.sleeps_saved += u64::from(has_arrived);
        NOW.set(NOW.get().max(start + delay));
    }
}

/// Waits for each delay in turn. Also returns how long that took.
fn bill(spinner: &Spinner, delays: impl Iterator<Item = u64>) -> (Bill, u64) {
    let (mut bill, start) = (Bill::default(), NOW.get());
    delays.for_each(|delay| bill.wait(spinner, delay));
    (bill, NOW.get() - start)
}

#[test]
fn spinning_never_costs_much_more_than_the_sleeps_that_it_saves() {
    for seed in 0..50 {
        let mut random = fastrand::Rng::with_seed(seed);
        let longest = 1 << random.u32(10..20);
        let (bill, elapsed) = bill(&Spinner::default(), (0..50_000).map(|_| random.u64(..longest)));
        // Grants are allowed a thirtieth of the time, and each spin may overrun by a few looks.
        let allowed = bill.sleeps_saved * (SLEEP + 8 * LOOK) + elapsed / 30;
        assert!(bill.spun <= allowed, "seed {seed}: spun {} of {allowed} ns", bill.spun);
    }
}

#[test]
fn it_backs_off_while_spinning_is_useless_and_comes_back_when_it_pays() {
    let spinner = Spinner::default();
    let (useless, elapsed) = bill(&spinner, (0..100_000).map(|_| 100_000));
    assert!(useless.spun > 0 && useless.spun < elapsed / 1000);
    bill(&spinner, (0..SECOND / 2_000 * 11 / 10).map(|_| 2_000));
    assert_eq!(bill(&spinner, (0..1000).map(|_| 2_000)).0.sleeps_saved, 1000);
}

#[test]
fn it_never_spins_between_rare_waits() {
    assert_eq!(bill(&Spinner::default(), (0..1000).map(|_| SECOND / 100)).0.spun, 0);
}

/// There, the other thread has either preempted this one already, or cannot run until it sleeps.
#[test]
fn on_one_core_it_wastes_only_its_grants() {
    let delays = (0..100_000).map(|index| if index % 4 == 0 { 100_000 } else { 0 });
    let (bill, elapsed) = bill(&Spinner::default(), delays);
    assert!(bill.spun < elapsed / 1000, "spun {} of {elapsed} ns", bill.spun);
}

#[test]
fn a_spin_ends_although_the_clock_stands_still() {
    let (spinner, looks) = (Spinner::default(), std::cell::Cell::new(0));
    NOW.set(SECOND);
    for _ in 0..10 {
        assert!(!spinner.spin_until(|| { looks.replace(looks.get() + 1) >= 100_000 }));
    }
    assert!(looks.get() > 0);
}
