//! The queue of a stream's writes or a UDP handle's sends.
//!
//! A request waits in `unsent` for the kernel, and then in `finished`, because callbacks run only
//! from the loop.

use core::cell::{Ref, RefCell};

use crate::raw::{Buf, Buffers, Error, Has, Link, List, Ptr, Result, total_len};

pub struct SendQueue<T> {
    unsent: List<T>,
    finished: List<T>,
}

/// The part of a request that says how far it has come.
pub struct Payload(RefCell<SendState>);

enum SendState {
    Queued(Buffers),
    /// `unsent_len` counts in the handle's queue size until the callback.
    Finished {
        outcome: Result,
        unsent_len: usize,
    },
}

impl<T> Default for SendQueue<T> {
    fn default() -> Self {
        Self { unsent: List::new(), finished: List::new() }
    }
}

impl<T: Has<Link> + Has<Payload>> SendQueue<T> {
    pub fn unsent(&self) -> &List<T> {
        &self.unsent
    }

    #[inline(always)] // For tcp_write_burst and stream_backlog.
    pub fn finish(&self, request: Ptr<T>, outcome: Result) {
        let payload = request.part::<Payload>();
        let mut state = payload.0.borrow_mut();
        if let SendState::Queued(buffers) = &*state {
            *state = SendState::Finished { outcome, unsent_len: total_len(buffers.remaining()) };
        }
        request.part::<Link>().unlink();
        self.finished.push_back(request);
    }

    pub fn fail_unsent(&self, error: Error) {
        self.unsent.iter().for_each(|request| self.finish(request, Err(error)));
    }

    /// Gives `complete` each finished request, its outcome and the length left in its payload.
    pub fn drain_finished(&self, complete: impl Fn(Ptr<T>, Result, usize)) {
        self.finished.drain(|request| {
            let SendState::Finished { outcome, unsent_len } = *request.part::<Payload>().0.borrow()
            else {
                unreachable!()
            };
            complete(request, outcome, unsent_len);
        });
    }
}

impl Payload {
    pub fn new(buffers: Buffers) -> Self {
        Self(RefCell::new(SendState::Queued(buffers)))
    }

    /// Empty once the request has finished.
    #[inline(always)] // For tcp_write_burst and stream_backlog.
    pub fn unsent(&self) -> Ref<'_, [Buf]> {
        Ref::map(self.0.borrow(), |state| match state {
            SendState::Queued(buffers) => buffers.remaining(),
            SendState::Finished { .. } => &[],
        })
    }

    /// Marks up to `*count` bytes as sent, and takes them off `count`. Returns how many buffers
    /// that finished, and whether those were the last.
    pub fn advance(&self, count: &mut usize) -> (usize, bool) {
        let SendState::Queued(buffers) = &mut *self.0.borrow_mut() else { return (0, true) };
        (buffers.advance(count), buffers.remaining().is_empty())
    }

    pub fn outcome(&self) -> Option<Result> {
        if let SendState::Finished { outcome, .. } = *self.0.borrow() {
            Some(outcome)
        } else {
            None
        }
    }
}
