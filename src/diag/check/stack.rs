//! What the calling thread's stack says.

use crate::sys::memory::MemoryReader;
use crate::sys::thread::Thread;
use crate::sys::unwind::{self, Frame};

/// Return addresses, innermost first, and then zeros. About half are the library's own.
pub type Backtrace = [usize; 24];

pub fn backtrace() -> Backtrace {
    let mut addresses = Backtrace::default();
    let mut slots = addresses.iter_mut();
    unwind::walk(&mut |frame| slots.next().map(|it| *it = frame.return_address).is_some());
    addresses
}

/// One call of a function, which may have returned since, or been left by `longjmp`.
#[derive(Clone, Copy)]
pub struct Activation {
    frame: Frame,
    thread: Thread,
    /// The end of the outermost frame that is surely on the same stack.
    base: usize,
}

impl Activation {
    /// The call whose frame holds `address`, if that is on this stack.
    pub fn holding(address: usize) -> Option<Self> {
        let (mut found, mut base) = (None, 0);
        unwind::walk(&mut |frame| {
            if frame.is_exact {
                base = frame.end;
                found = found.or((frame.start..frame.end).contains(&address).then_some(frame));
            }
            frame.is_exact && (found.is_some() || frame.end <= address)
        });
        Some(Self { frame: found?, thread: Thread::current(), base })
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// Whether its thread has left it, if that thread's stack pointer is `sp`.
    pub fn is_unwound_at(&self, sp: usize) -> bool {
        (self.frame.end..=self.base).contains(&sp)
    }

    /// Whether it is among the callers of this function.
    pub fn is_caller(&self) -> bool {
        self.search().0
    }

    /// Whether it has surely ended. A coroutine that is suspended has not.
    pub fn has_ended(&self, reader: &mut MemoryReader) -> bool {
        !self.frame.is_intact(reader)
            || self.thread == Thread::current() && self.search() == (false, self.base)
    }

    /// Whether the frame is on this stack and, if it is not, that stack's base.
    fn search(&self) -> (bool, usize) {
        let identity = |frame: Frame| (frame.return_slot, frame.return_address);
        let (mut is_found, mut base) = (false, 0);
        unwind::walk(&mut |frame| {
            base = if frame.is_exact { frame.end } else { base };
            is_found = identity(frame) == identity(self.frame);
            !is_found
        });
        (is_found, base)
    }
}
