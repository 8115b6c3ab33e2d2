//! The pending and poll phases.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use super::watcher::BRIEF_SLEEP;
use crate::abi::{Loop, Topic};
use crate::raw::{Error, Ptr};
use crate::sys::clock;
use crate::sys::poller::{Events, Readiness};
use crate::testbuild::{self, Switch, is_on};

const BATCH: usize = 1024;

/// A full batch suggests more, but timers must get their turn.
const MOST_BATCHES: u32 = 48;

/// A loop that is collecting this many jobs dozes: it leaves its core to the workers, who wake it
/// once they have a batch.
const MANY_JOBS: u32 = 12;
/// For this many milliseconds at most, in case they block first.
const DOZE: u64 = 1;

/// Which letters the poll phase is to act on. Those that its I/O callbacks cause are not reason
/// enough: as in libuv, they wait for the next iteration.
#[derive(Default)]
pub struct News {
    /// By an async send or a finished job.
    pub is_woken: bool,
    pub is_signalled: bool,
}

impl Ptr<Loop> {
    /// Calls the watchers that asked to be called back from the loop.
    #[inline]
    pub fn run_pending(self) {
        self.reactor.watchers.pending.drain(|watcher| watcher.notify(Ok(Events::empty())));
    }

    /// Waits up to `timeout` milliseconds, or for ever, for I/O or a letter, and handles the I/O.
    #[inline(always)]
    pub fn poll(self, timeout: Option<u64>) -> News {
        let reactor = &self.reactor;
        let is_quiet = reactor.watchers.changed.is_empty()
            && reactor.watchers.resting.is_empty()
            && !self.kernel_has_news()
            && !reactor.inbox.mailbox.has_mail()
            && !reactor.inbox.has_letters();
        if is_quiet && timeout == Some(0) {
            self.uv__update_time();
            return News::default();
        }
        self.poll_until(timeout.map(|timeout| self.time.get().saturating_add(timeout)))
    }

    #[inline(never)]
    fn poll_until(self, deadline: Option<u64>) -> News {
        let (watchers, inbox) = (&self.reactor.watchers, &self.reactor.inbox);
        let counters = &self.reactor.counters;
        let mut room = [MaybeUninit::uninit(); BATCH];
        let mut handled = watchers.submit_changes(self);
        // To tell which events were waiting already, look once without sleeping.
        let mut is_glance = counters.measures_idle_time.get();
        let mut batches = 0;
        loop {
            let patience = deadline.map(|deadline| deadline.saturating_sub(self.time.get()));
            let may_sleep = !inbox.collect() && handled == 0 && !is_glance && patience != Some(0);
            // Only a signal from before the batch counts, so that what a child wrote before it
            // exited is read first.
            let is_signalled = inbox.has(Topic::Signal);
            let batch = if may_sleep {
                counters.idling(|| self.sleep(&mut room, patience))
            } else {
                self.glance(&mut room)
            };
            self.uv__update_time();
            inbox.collect();
            let (has_jobs, has_sends) = (inbox.has(Topic::JobDone), inbox.has(Topic::Wake));
            handled += watchers.dispatch(batch, self.poller());
            batches += u32::from(batch.len() == BATCH);

            // As in libuv, all sends are one event and so are all signals. Each job is another,
            // counted as it is called back, because more may finish until then.
            let events = handled + u64::from(has_sends) + u64::from(is_signalled);
            if core::mem::take(&mut is_glance) {
                let jobs = if has_jobs { inbox.count(Topic::JobDone) } else { 0 };
                counters.events_waiting.update(|count| count + events + jobs);
            }
            let is_late = deadline.is_some_and(|end| end <= self.time.get());
            let is_over = events > 0 || has_jobs || is_late && !inbox.has(Topic::Signal);
            if is_over && (batch.len() < BATCH || batches == MOST_BATCHES) {
                counters.events.update(|count| count + events);
                let is_woken = has_jobs || has_sends;
                inbox.is_lively.set(is_woken || is_signalled);
                return News { is_woken, is_signalled };
            }
        }
    }

    /// May end early with nothing to show.
    fn sleep(self, room: &mut [MaybeUninit<Readiness>], timeout: Option<u64>) -> &[Readiness] {
        let inbox = &self.reactor.inbox;
        let has_mail = || inbox.mailbox.has_mail();
        let is_lively = inbox.is_lively.take();
        let is_dozing = is_lively && self.active_reqs.in_pool.get() >= MANY_JOBS;
        let is_armed = match (is_dozing, is_lively) {
            (true, _) => inbox.mailbox.arm_for_urgent(),
            (_, true) if self.reactor.spinner.spin_until(has_mail) => false,
            _ => inbox.mailbox.arm(),
        };
        if !is_armed {
            return self.glance(room);
        }
        let timeout = if is_dozing { Some(DOZE) } else { timeout };
        let batch = self.ask_kernel(room, timeout);
        inbox.mailbox.disarm();
        batch
    }

    fn glance(self, room: &mut [MaybeUninit<Readiness>]) -> &[Readiness] {
        if self.kernel_has_news() { self.ask_kernel(room, Some(0)) } else { &[] }
    }

    /// With nothing registered, only an embedder cares whether the doorbell has been heard.
    fn kernel_has_news(self) -> bool {
        let watchers = &self.reactor.watchers;
        watchers.registered.get() > 0 || watchers.is_embedded.load(Relaxed)
    }

    #[inline(always)]
    fn ask_kernel(self, room: &mut [MaybeUninit<Readiness>], timeout: Option<u64>) -> &[Readiness] {
        if is_on(Switch::CLOCK | Switch::FAULTS) {
            return testbuild::around_wait(self, timeout, |timeout| self.wait(room, timeout));
        }
        self.wait(room, timeout)
    }

    fn wait(self, room: &mut [MaybeUninit<Readiness>], timeout: Option<u64>) -> &mut [Readiness] {
        let timeout = timeout.map_or(-1, |ms| ms.min(c_int::MAX as u64) as c_int);
        match self.poller().wait(room, timeout, self.reactor.watchers.block_profiler.get()) {
            Ok(batch) => batch,
            Err(Error::EINTR) => &mut [],
            // The program has closed the loop's own descriptor. There is nobody to tell, and the
            // number may be in use again, so keep timers and letters going without spinning.
            Err(_) => {
                clock::sleep(timeout.cast_unsigned().min(BRIEF_SLEEP));
                &mut []
            }
        }
    }
}
