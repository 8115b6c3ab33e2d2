//! The pending and poll phases.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use super::event_loop::Loop;
use super::probe;
use super::remote::NotificationKind;
use crate::raw::{Error, Ptr};
use crate::sys::clock;
use crate::sys::poller::{EdgePoller, EventBuf, Events, Poller, Readiness};

const BATCH: usize = 1024;

/// A full batch suggests more, but timers must get their turn.
const MAX_BATCHES: u32 = 48;

/// What stands in for a wait that the kernel cannot provide, in milliseconds.
const BRIEF_SLEEP: u32 = 1;

/// Which notifications the poll phase is to act on. Those that its I/O callbacks cause are not reason
/// enough: as in libuv, they wait for the next iteration.
pub struct PollOutcome {
    /// By an async send or a finished job.
    pub is_woken: bool,
    pub is_signalled: bool,
    /// The time ran out with nothing to report.
    pub has_timed_out: bool,
}

impl Ptr<Loop> {
    /// Calls the watchers that asked to be called back from the loop.
    pub fn run_pending(self) {
        self.reactor.watchers.pending.drain(|watcher| watcher.dispatch(Ok(Events::empty())));
    }

    /// Whether a [`Self::poll`] that may not wait would find nothing to do.
    #[inline(always)] // For `loop_iterate`.
    pub fn is_quiet(self) -> bool {
        !self.reactor.watchers.has_changes()
            && self.reactor.watchers.end_of_back_off().is_none()
            && !self.needs_kernel_poll()
            && self.reactor.remote.is_empty()
    }

    /// Waits up to `timeout` milliseconds, or for ever, for I/O or a notification, and handles the I/O.
    #[inline(never)] // Only I/O callbacks need run below its 12 KiB batch.
    pub fn poll(self, timeout: Option<u64>) -> PollOutcome {
        let deadline = timeout.map(|timeout| self.time.get().saturating_add(timeout));
        let (watchers, remote) = (&self.reactor.watchers, &self.reactor.remote);
        let counters = &self.reactor.counters;
        let mut buf = [MaybeUninit::uninit(); BATCH];
        let mut handled = watchers.submit_changes(self);
        // To tell which events were waiting already, look once without sleeping.
        let mut is_first_look = counters.measures_idle_time.get();
        let (mut batches, mut has_stale) = (0, false);
        loop {
            let poll_timeout = deadline.map(|deadline| deadline.saturating_sub(self.time.get()));
            remote.receive();
            let may_sleep =
                !remote.has_received() && handled == 0 && !is_first_look && poll_timeout != Some(0);
            // Only a signal from before the batch counts, so that what a child wrote before it
            // exited is read first.
            let is_signalled = remote.has(NotificationKind::Signal);
            let batch = if may_sleep {
                counters.measure_idle(|| self.sleep(&mut buf, poll_timeout, has_stale))
            } else {
                self.poll_now(&mut buf)
            };
            self.uv__update_time();
            remote.receive();
            let (has_jobs, has_sends) =
                (remote.has(NotificationKind::Job), remote.has(NotificationKind::Async));
            handled += watchers.dispatch(batch);
            has_stale |= handled == 0 && batch.iter().any(|event| event.token().is_some());
            batches += u32::from(batch.len() == BATCH);

            // As in libuv, all sends are one event and so are all signals. Each job is another,
            // counted as it is called back, because more may finish until then.
            let events = handled + u64::from(has_sends) + u64::from(is_signalled);
            if core::mem::take(&mut is_first_look) {
                // A callback may have received jobs that were not there when the loop looked.
                let jobs = if has_jobs {
                    remote.of_kind(NotificationKind::Job).iter().count() as u64
                } else {
                    0
                };
                counters.events_waiting.update(|count| count + events + jobs);
            }
            let is_late = deadline.is_some_and(|end| end <= self.time.get());
            let is_over =
                events > 0 || has_jobs || is_late && !remote.has(NotificationKind::Signal);
            if is_over && (batch.len() < BATCH || batches >= MAX_BATCHES) {
                counters.events.update(|count| count + events);
                let is_woken = has_jobs || has_sends;
                remote.was_notified.set(is_woken || is_signalled);
                return PollOutcome {
                    is_woken,
                    is_signalled,
                    has_timed_out: events == 0 && !has_jobs,
                };
            }
        }
    }

    /// May end early with nothing to show.
    fn sleep(self, buf: EventBuf<'_>, timeout: Option<u64>, has_stale: bool) -> &[Readiness] {
        debug_assert!(!self.reactor.watchers.has_changes());
        let remote = &self.reactor.remote;
        let has_items = || remote.queue.has_items();
        if remote.was_notified.take() && self.reactor.spinner.spin_until(has_items)
            || !remote.queue.arm()
        {
            return self.poll_now(buf);
        }
        let batch = if has_stale {
            self.wait_for_edge(buf, timeout);
            self.poll_kernel(self.poller(), buf, Some(0))
        } else {
            self.poll_kernel(self.poller(), buf, timeout)
        };
        remote.queue.disarm();
        batch
    }

    /// A stale registration is one whose descriptor was closed while a duplicate lives on. It
    /// cannot be removed, and while it is ready the poller will not block. So wait for a change.
    #[cold]
    fn wait_for_edge(self, buf: EventBuf<'_>, timeout: Option<u64>) {
        let kept = &self.reactor.watchers.edge_poller;
        let edge = kept.take().or_else(|| EdgePoller::watching(self.poller()).ok());
        let poller = edge.as_ref().map_or(Poller::CLOSED, EdgePoller::as_poller);
        kept.set(edge);
        self.poll_kernel(poller, buf, timeout);
    }

    fn poll_now(self, buf: EventBuf<'_>) -> &[Readiness] {
        if self.needs_kernel_poll() { self.poll_kernel(self.poller(), buf, Some(0)) } else { &[] }
    }

    /// With nothing registered, only an embedder cares whether the waker has been drained.
    fn needs_kernel_poll(self) -> bool {
        let watchers = &self.reactor.watchers;
        watchers.registered.get() > 0 || watchers.is_embedded.load(Relaxed)
    }

    fn poll_kernel(self, poller: Poller, buf: EventBuf<'_>, timeout: Option<u64>) -> &[Readiness] {
        match probe::active() {
            None => self.wait(poller, buf, timeout),
            Some(probe) => {
                (probe.wait)(self, buf, timeout, &move |buf, ms| self.wait(poller, buf, ms))
            }
        }
    }

    fn wait(self, poller: Poller, buf: EventBuf<'_>, timeout: Option<u64>) -> &mut [Readiness] {
        let timeout = timeout.map_or(-1, |ms| ms.min(c_int::MAX as u64) as c_int);
        match poller.wait(buf, timeout, self.reactor.watchers.block_profiler.get()) {
            Ok(batch) => batch,
            Err(Error::EINTR) => &mut [],
            // The program has closed the loop's own descriptor, or none could be had. There is
            // nobody to tell, so keep timers and notifications going without spinning.
            Err(_) => {
                clock::sleep(timeout.cast_unsigned().min(BRIEF_SLEEP));
                &mut []
            }
        }
    }
}
