//! What is known of every loop, handle and request, kept apart from memory that cannot be trusted.
//!
//! Records come straight from the kernel: the program's allocator may count them, refuse them, or
//! take locks of its own. They are reused and never given back.

use core::cell::Cell;
use core::mem::{MaybeUninit, offset_of};

use super::index::{Index, Node};
use super::requests::Sample;
use crate::diag::say;
use crate::raw::{Link, List, Ptr, has};
use crate::reactor::{Handle, HandleKind, Loop, Request};
use crate::sys::fd::{Fd, Identity};
use crate::sys::memory::{self, MemoryReader};
use crate::sys::thread::Thread;
use crate::sys::{Lock, loader};

/// How many closed handles are remembered.
const MAX_CLOSED: usize = 4096;
const RECORDS_AT_ONCE: usize = 1024;

pub static LEDGER: Lock<Ledger> = Lock::new(Ledger {
    index: Index::new(),
    loops: List::new(),
    closed: List::new(),
    closed_count: Cell::new(0),
    spare: List::new(),
    fresh: Cell::new(&mut []),
    has_gaps: Cell::new(false),
});

/// Return addresses, innermost first.
pub type Stack = [usize; 12];

#[inline(always)]
pub fn here() -> Stack {
    loader::backtrace()
}

/// One address may have a record of each class, since memory is reused.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Loop,
    Handle,
    Request,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Open,
    /// A request that is with the pool.
    Pooled,
    Closing,
    /// From here on, a handle's memory is the program's again.
    InCloseCallback,
    /// Its initialisation failed, so closing it is optional.
    Disowned,
    Closed,
}

/// The fields of an object that stay the same for as long as it lives.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Seal {
    pub event_loop: u64,
    kind: u32,
    rank: u64,
}

impl Seal {
    pub fn of_next_handle(event_loop: Ptr<Loop>, kind: HandleKind) -> Self {
        let rank = event_loop.reactor.next_rank.get();
        Self { event_loop: event_loop.addr() as u64, kind: kind as u32, rank }
    }

    pub fn of_request(request: Ptr<Request>) -> Self {
        Self { kind: request.r#type as u32, ..Self::default() }
    }

    pub fn read(class: Class, address: usize, reader: &mut MemoryReader) -> Option<Self> {
        let mut word = |offset| reader.word(address.checked_add(offset)?);
        Some(match class {
            Class::Loop => Self::default(),
            Class::Request => {
                Self { kind: word(offset_of!(Request, r#type))? as u32, ..Self::default() }
            }
            Class::Handle => Self {
                event_loop: word(offset_of!(Handle, r#loop))?,
                kind: word(offset_of!(Handle, r#type))? as u32,
                rank: word(offset_of!(Handle, rank))?,
            },
        })
    }
}

/// What a report says of an object.
#[derive(Clone, Default)]
pub struct Facts {
    pub class: Class,
    pub type_name: &'static [u8],
    pub address: usize,
    pub fd: Cell<Option<Fd>>,
    pub made: Stack,
    pub closed: Cell<Stack>,
}

#[derive(Default)]
pub struct Record {
    node: Node,
    pub link: Link,
    pub facts: Facts,
    pub seal: Seal,
    pub stage: Cell<Stage>,
    /// The record of its loop, until the memory is the program's again.
    pub owner: Cell<Option<Ptr<Record>>>,
    /// What a handle's descriptor referred to, while it is being checked.
    pub file: Cell<Option<Identity>>,
    /// What a write had yet to send when it was queued.
    pub unsent: Cell<[Sample; 4]>,
    pub members: Members,
}
has!(Record: Node = node, Link = link);

/// The part of a record that only a loop uses.
#[derive(Default)]
pub struct Members {
    /// Handles and requests that the program has used since they were last looked at.
    pub recent: List<Record>,
    /// The others, the longest unseen first.
    pub settled: List<Record>,
    pub count: Cell<usize>,
    pub last_sweep: Cell<u64>,
    /// The thread that is in `uv_run`.
    pub runner: Cell<Option<Thread>>,
}

impl Members {
    pub fn members(&self) -> impl Iterator<Item = Ptr<Record>> {
        self.settled.iter().chain(self.recent.iter())
    }
}

impl Ptr<Record> {
    pub fn is_intact(self, reader: &mut MemoryReader) -> bool {
        Seal::read(self.facts.class, self.facts.address, reader) == Some(self.seal)
    }

    /// Puts it among the first to be looked at.
    pub fn touch(self) {
        if let Some(owner) = self.owner.get() {
            self.link.unlink();
            owner.members.recent.push_back(self);
        }
    }

    pub fn join(self, owner: Ptr<Record>) {
        self.owner.set(Some(owner));
        owner.members.count.update(|count| count + 1);
        self.touch();
    }
}

pub struct Ledger {
    index: Index<Record>,
    pub loops: List<Record>,
    /// Handles whose memory is the program's again, oldest first.
    closed: List<Record>,
    closed_count: Cell<usize>,
    spare: List<Record>,
    fresh: Cell<&'static mut [MaybeUninit<Record>]>,
    /// Something went unrecorded, so nothing more can be concluded.
    pub has_gaps: Cell<bool>,
}

// SAFETY: records are touched only under the ledger's lock.
unsafe impl Send for Ledger {}

impl Ledger {
    pub fn find(&self, class: Class, address: usize) -> Option<Ptr<Record>> {
        self.index.find(address ^ class as usize)
    }

    /// Records a new object.
    pub fn add(&self, facts: &Facts, seal: Seal) -> Option<Ptr<Record>> {
        let Facts { class, address, .. } = *facts;
        match self.find(class, address) {
            // Its loop may have been abandoned. If not, that loop's next sweep will report it.
            Some(old) if old.owner.get().is_some() => self.index.remove(old.part()),
            Some(old) => self.forget(old),
            None => {}
        }
        let memory = self.spare.pop_front().map(Ptr::raw).or_else(|| self.take_fresh())?;
        // SAFETY: the memory is in no list, and is never given back.
        let record = unsafe {
            memory.write(Record { facts: facts.clone(), seal, ..Record::default() });
            Ptr::from_raw(memory)?
        };
        self.index.insert(address ^ class as usize, record);
        Some(record)
    }

    fn take_fresh(&self) -> Option<*mut Record> {
        let mut fresh = self.fresh.take();
        if fresh.is_empty() {
            fresh = memory::reserve(RECORDS_AT_ONCE).unwrap_or_default();
        }
        let memory = fresh.split_off_first_mut().map(MaybeUninit::as_mut_ptr);
        self.fresh.set(fresh);
        if memory.is_none() {
            say!("UVRS_CHECK has run out of memory, and checks no more");
            self.has_gaps.set(true);
        }
        memory
    }

    /// Stops looking at a handle, and remembers it for a while.
    pub fn bury(&self, record: Ptr<Record>, stage: Stage) {
        self.unlist(record);
        record.stage.set(stage);
        self.closed.push_back(record);
        self.closed_count.update(|count| count + 1);
        if let Some(oldest) = self.closed.front().filter(|_| self.closed_count.get() > MAX_CLOSED) {
            self.forget(oldest);
        }
    }

    /// Drops a record, with those that belong to it.
    pub fn forget(&self, record: Ptr<Record>) {
        record.members.settled.append(&record.members.recent);
        while let Some(member) = record.members.settled.front() {
            self.forget(member);
        }
        self.unlist(record);
        self.index.remove(record.part());
        self.spare.push_front(record);
    }

    pub fn unlist(&self, record: Ptr<Record>) {
        record.link.unlink();
        record.owner.take().inspect(|owner| owner.members.count.update(|count| count - 1));
        let was_closed = record.stage.take() >= Stage::InCloseCallback;
        self.closed_count.update(|count| count - usize::from(was_closed));
    }
}
