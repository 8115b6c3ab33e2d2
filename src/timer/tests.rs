//! Holds the order of firing and the next deadline to a sorted model.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::reactor::Uninit;

thread_local! {
    static FIRED: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn record(timer: Ptr<Timer>) {
    FIRED.with_borrow_mut(|fired| fired.push(timer.data.get().addr()));
}

/// Drives `count` timers, with delays and jumps of the clock of up to `bits` bits. Returns the
/// scales of the wheels that timers fired from.
fn follow_model(seed: u64, count: usize, bits: u32, steps: usize) -> BTreeSet<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut span = || random.u64(..) >> (64 - random.u32(1..=bits));
    let mut choice = fastrand::Rng::with_seed(!seed);

    let event_loop = crate::run::init(Uninit::leak()).unwrap();
    event_loop.time.set(span() / 2);
    let timers: Vec<_> =
        (0..count).map(|_| Ptr::leak(Handle::build(event_loop, Timer::new))).collect();

    let mut model = BTreeMap::new();
    let mut keys = vec![None; count];
    let mut scales = BTreeSet::new();
    for _ in 0..steps {
        let now = event_loop.time.get();
        // Bursts let slots crowd and shuffle before anything looks at them.
        let (burst, usual_delay) = (if choice.u8(..20) == 0 { count } else { 3 }, span());
        for _ in 0..choice.usize(..=burst) {
            let id = choice.usize(..count);
            let timer = timers[id];
            keys[id].take().and_then(|key| model.remove(&key));
            if choice.u8(..4) == 0 {
                timer.stop();
                continue;
            }
            let delay = if choice.bool() { usual_delay } else { span() };
            let key = (now.saturating_add(delay), event_loop.timer_counter.get());
            keys[id] = Some(key);
            model.insert(key, id);
            timer.data.set(id as *mut _);
            timer.start(Some(record), delay, 0).unwrap();
        }
        let first = model.keys().next().map(|key| key.0);
        let deadline = next_deadline(&event_loop);
        assert!(deadline <= first && deadline.is_some() == first.is_some());
        let postponed = timers.iter().filter(|timer| timer.is_active() && timer.is_postponed());
        assert_eq!(event_loop.features.timers.postponed.get(), postponed.count());
        if choice.bool() {
            (0..=count / 64).for_each(|_| refresh_deadline(&event_loop));
            assert_eq!(next_deadline(&event_loop), first);
        }
        scales.insert(event_loop.features.timers.first_wheel.get().unwrap().scale);

        let now = now.saturating_add(if choice.u8(..50) == 0 { span() / 16 } else { span() % 4 });
        event_loop.time.set(now);
        run_due(event_loop);
        let due = model.extract_if(..=(now, u64::MAX), |_, _| true).map(|(_, id)| id);
        assert_eq!(FIRED.take(), due.collect::<Vec<_>>());
    }

    timers.iter().for_each(|timer| timer.stop());
    let last = event_loop.features.timers.first_wheel.get().unwrap();
    assert!(
        last.parent.is_none() && next_deadline(&event_loop).is_none(),
        "a wheel outlived its timers"
    );
    crate::run::close(event_loop).unwrap();
    scales
}

#[test]
fn fires_in_the_order_of_a_sorted_model_at_every_scale() {
    let mut scales = BTreeSet::new();
    for (seed, bits) in (1..=64).enumerate() {
        for count in [5, 40, 1500] {
            scales.extend(follow_model(seed as u64, count, bits, 300));
        }
    }
    assert_eq!(scales, (0..=60).step_by(6).collect());
}
