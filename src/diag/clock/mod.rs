//! UVRS_CLOCK: real time, plus all the waiting that has been skipped.
//!
//! The last loop to fall asleep judges whether anything but a timer could wake the process. If not,
//! it moves the clock to the first timer and rings the other loops. If it cannot tell yet, it
//! sleeps only briefly and judges again. Real time passes all the while, so holding the clock never
//! makes a program slower than it would have been.

#[allow(unsafe_code)]
mod api;

use core::cell::Cell;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::{Switch, is_on};
use crate::raw::{Error, Link, List, Ptr, Result, has};
use crate::reactor::probe::{Event, Span, Subject};
use crate::reactor::{Access, Loop};
use crate::sys::clock::{NANOS_PER_MILLI, monotonic};
use crate::sys::thread::{self, Thread};
use crate::sys::{Lock, machine};

/// How many real milliseconds a peer gets to answer. TCP may hold back an acknowledgement for 40.
const GRACE: u64 = 50;

/// How many real milliseconds a busy thread is left alone.
const RECESS: u64 = 1;

/// The clock skips no further than this millisecond, 292 years on. A later timer means "never".
const END_OF_TIME: u64 = u64::MAX / 2 / NANOS_PER_MILLI;

/// A loop as the virtual clock knows it.
#[derive(Default)]
pub struct Runner {
    pub link: Link,
    pub home: Cell<Option<Ptr<Loop>>>,
    pub thread: Cell<usize>,
    pub sleep: Cell<Option<Sleep>>,
    /// The watchers' `last_generation` when it last fell asleep.
    pub last_watch: Cell<u32>,
}
has!(Runner: Link = link);

#[derive(Clone, Copy)]
pub struct Sleep {
    /// When its first timer is due, or else the largest number.
    pub until: u64,
    /// It watches descriptors, through which news may come.
    pub has_peers: bool,
    /// It waits for something that takes real time and is sure to call back.
    pub holds_clock: bool,
}

/// The innermost loop that each thread is running. The lock guards the cells of each [`Runner`].
static RUNNING: Lock<Running> = Lock::new(Running(List::new()));

struct Running(List<Runner>);

// SAFETY: as said above.
#[allow(unsafe_code)]
unsafe impl Send for Running {}

impl core::ops::Deref for Running {
    type Target = List<Runner>;

    fn deref(&self) -> &List<Runner> {
        &self.0
    }
}

/// How many nanoseconds have been skipped. It only grows, and only under the lock.
static LEAD: AtomicU64 = AtomicU64::new(0);

/// The real millisecond until which an answer to the last traffic is awaited.
static GRACE_ENDS: AtomicU64 = AtomicU64::new(0);

/// Nanoseconds on the program's clock.
#[inline]
pub fn now() -> u64 {
    monotonic() + LEAD.load(Relaxed)
}

pub(super) fn start() {
    // Without memory this early, the program will not get as far as a fork.
    let _ = thread::around_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}

pub fn event(event: Event) {
    match event {
        // A loop may be closed from a callback, as in the child of a `fork()`.
        Event::Entered(Subject::Loop(it), Access::Close) if !it.is_busy() => leave(it, None),
        Event::Sending => expect_answer(),
        _ => {}
    }
}

/// A loop has a say in when the clock moves for as long as it runs.
pub fn span(span: Span, body: &mut dyn FnMut()) {
    let Span::Run(event_loop) = span else { return body() };
    let outer = enter(event_loop);
    body();
    leave(event_loop, outer);
}

/// Returns the loop whose callback this is, which has no say meanwhile.
fn enter(event_loop: Ptr<Loop>) -> Option<Ptr<Runner>> {
    let (running, me) = (RUNNING.lock(), runner_of(event_loop));
    let outer = running.iter().find(|runner| runner.thread.get() == Thread::current().number());
    outer.inspect(|outer| _ = outer.link.unlink());
    me.link.unlink();
    me.home.set(Some(event_loop));
    me.thread.set(Thread::current().number());
    running.push_back(me);
    outer
}

fn leave(event_loop: Ptr<Loop>, outer: Option<Ptr<Runner>>) {
    let running = RUNNING.lock();
    runner_of(event_loop).link.unlink();
    match outer {
        Some(outer) => running.push_back(outer),
        // This loop may have been all that held the clock.
        None => ring_those_with_timers(&running),
    }
}

/// Before a loop waits for `timeout` milliseconds. Returns for how many real ones it is to wait.
pub(super) fn before_wait(event_loop: Ptr<Loop>, timeout: Option<u64>) -> Option<u64> {
    let (me, watchers) = (runner_of(event_loop), &event_loop.reactor.watchers);
    if me.last_watch.replace(watchers.last_generation.get()) != watchers.last_generation.get() {
        expect_answer();
    }
    let until = timeout.map_or(u64::MAX, |timeout| event_loop.time.get().saturating_add(timeout));
    let (has_peers, holds_clock) = (watchers.registered.get() > 0, has_work_under_way(&event_loop));
    let sleep = Sleep { until, has_peers, holds_clock };
    let mut running = RUNNING.lock();
    let mut recess = None;
    if let Some(all) = shared_sleep(&running, me, sleep) {
        // Unlocked, or a loop that has just woken would block and look idle.
        drop(running);
        recess = time_to_settle(all);
        running = RUNNING.lock();
    }
    if let (None, Some(all)) = (recess, shared_sleep(&running, me, sleep)) {
        recess = Some(skip_to(&running, all.until));
    }
    me.sleep.set(Some(sleep));
    // Another thread may have moved the clock since this loop read it.
    let left = timeout.map(|_| until.saturating_sub(now() / NANOS_PER_MILLI));
    left.into_iter().chain(recess).min()
}

/// After a loop has asked the kernel for news.
pub(super) fn after_wait(event_loop: Ptr<Loop>, has_traffic: bool) {
    let _running = RUNNING.lock();
    runner_of(event_loop).sleep.set(None);
    if has_traffic {
        expect_answer();
    }
}

fn expect_answer() {
    GRACE_ENDS.fetch_max(monotonic() / NANOS_PER_MILLI + GRACE, Relaxed);
}

/// What all loops together wait for, if each is asleep and only a timer is sure to wake one.
fn shared_sleep(running: &List<Runner>, me: Ptr<Runner>, mine: Sleep) -> Option<Sleep> {
    let mut all = mine;
    for runner in running.iter().filter(|&runner| runner != me) {
        let one = runner.sleep.get()?;
        all.until = all.until.min(one.until);
        all.has_peers |= one.has_peers;
        all.holds_clock |= one.holds_clock;
    }
    (!all.holds_clock && all.until <= END_OF_TIME).then_some(all)
}

/// How many real milliseconds to allow a peer or another thread, if one may yet bring news.
fn time_to_settle(all: Sleep) -> Option<u64> {
    let grace = GRACE_ENDS.load(Relaxed).saturating_sub(monotonic() / NANOS_PER_MILLI);
    if all.has_peers && grace > 0 {
        return Some(grace);
    }
    machine::has_other_busy_thread().then_some(RECESS)
}

/// Moves the clock unless news is waiting. Returns how soon to judge again.
fn skip_to(running: &List<Runner>, millisecond: u64) -> u64 {
    let has_news =
        |home: Ptr<Loop>| home.reactor.remote.has_incoming() || home.poller().fd().is_readable();
    if running.iter().map(Ptr::home).any(has_news) {
        return RECESS;
    }
    skip(running, (millisecond * NANOS_PER_MILLI).saturating_sub(now()));
    0
}

fn advance(milliseconds: u64) -> Result {
    if !is_on(Switch::CLOCK) {
        return Err(Error::ENOTSUP);
    }
    let running = RUNNING.lock();
    if milliseconds > END_OF_TIME.saturating_sub(now() / NANOS_PER_MILLI) {
        return Err(Error::EINVAL);
    }
    skip(&running, milliseconds * NANOS_PER_MILLI);
    Ok(())
}

fn skip(running: &List<Runner>, nanoseconds: u64) {
    LEAD.fetch_add(nanoseconds, Relaxed);
    ring_those_with_timers(running);
}

/// Has sleeping loops look at the clock again.
fn ring_those_with_timers(running: &List<Runner>) {
    for runner in running.iter() {
        if runner.sleep.get().is_some_and(|sleep| sleep.until < u64::MAX) {
            runner.home().poller().wake();
        }
    }
}

impl Ptr<Runner> {
    fn home(self) -> Ptr<Loop> {
        self.home.get().expect("a running loop has entered")
    }
}

fn runner_of(event_loop: Ptr<Loop>) -> Ptr<Runner> {
    // SAFETY: it is unlisted when its loop stops running or is closed.
    #[allow(unsafe_code)]
    unsafe {
        Ptr::from_ref(&event_loop.features.diag.clock)
    }
}

/// Whether something that takes real time is sure to call back.
fn has_work_under_way(event_loop: &Loop) -> bool {
    event_loop.active_reqs.count.get() > 0 || event_loop.features.children.has_referenced()
}

extern "C" fn before_fork() {
    RUNNING.before_fork();
}

extern "C" fn after_fork_in_parent() {
    RUNNING.after_fork();
}

/// The other threads are gone, so their loops run no more.
extern "C" fn after_fork_in_child() {
    let Some(running) = RUNNING.after_fork() else { return };
    for runner in running.iter().filter(|runner| runner.thread.get() != Thread::current().number())
    {
        runner.link.unlink();
        runner.sleep.set(None);
    }
}
