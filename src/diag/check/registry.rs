//! What is known of every loop, handle and request, kept apart from memory that cannot be trusted.
//!
//! Records come straight from the kernel: the program's allocator may count them, refuse them, or
//! take locks of its own. They are reused and never given back.

use core::cell::Cell;
use core::mem::{MaybeUninit, offset_of};

use super::callback::ActiveCallback;
use super::leaks::Block;
use super::requests::Sample;
use super::runner::Runner;
use super::stack::{self, Activation, Backtrace};
use crate::diag::{address_of, say, type_name};
use crate::raw::{Link, List, Ptr, Result, has};
use crate::reactor::probe::Subject;
use crate::reactor::{Handle, HandleKind, Loop, Request};
use crate::sys::Lock;
use crate::sys::fd::{Fd, Identity};
use crate::sys::memory::{self, MemoryReader};

/// How many closed handles are remembered.
const MAX_CLOSED: usize = 4096;
const RECORDS_AT_ONCE: usize = 1024;
/// A prime. Only the pages in use cost anything, and neighbouring objects share them.
const BUCKETS: usize = 262_139;

pub static REGISTRY: Lock<Registry> = Lock::new(Registry {
    index: Cell::new(&[]),
    idle_loops: List::new(),
    running_loops: List::new(),
    uncleaned: List::new(),
    closed: List::new(),
    closed_count: Cell::new(0),
    spare: List::new(),
    fresh: Cell::new(&mut []),
    has_gaps: Cell::new(false),
});

/// One address may have a record of each class, since memory is reused.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Loop,
    Handle,
    Request,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Loop => "loop",
            Self::Handle => "handle",
            Self::Request => "request",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Open,
    /// A request that is with the pool.
    Pooled,
    /// A file request that has yet to be cleaned up.
    Finished,
    Closing,
    /// From here on, a handle's memory is the program's again.
    InCloseCallback,
    /// Its initialisation failed, so closing it is optional.
    Disowned,
    Closed,
}

/// The fields of an object that stay the same for as long as it lives.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Fingerprint {
    pub event_loop: u64,
    kind: u32,
    rank: u64,
}

impl Fingerprint {
    pub fn of_next_handle(event_loop: Ptr<Loop>, kind: HandleKind) -> Self {
        let rank = event_loop.reactor.next_rank.get();
        Self { event_loop: event_loop.addr() as u64, kind: kind as u32, rank }
    }

    pub fn of_request(request: Ptr<Request>) -> Self {
        Self { kind: request.r#type as u32, ..Self::default() }
    }

    pub fn is(self, kind: HandleKind) -> bool {
        self.kind == kind as u32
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
pub struct Description {
    pub class: Class,
    pub type_name: &'static [u8],
    pub address: usize,
    pub fd: Cell<Option<Fd>>,
    pub made: Backtrace,
    /// For a loop, where `uv_loop_close` was refused, unless it has been run since.
    pub closed: Cell<Backtrace>,
}

impl Description {
    /// Of an object that is being made.
    pub fn new(class: Class, type_name: &'static [u8], address: usize) -> Self {
        Self { class, type_name, address, made: stack::backtrace(), ..Self::default() }
    }

    pub fn of(subject: Subject) -> Self {
        let class = match subject {
            Subject::Loop(_) => Class::Loop,
            Subject::Handle(_) => Class::Handle,
            Subject::Request(_) => Class::Request,
        };
        Self::new(class, type_name(subject).0, address_of(subject))
    }

    pub fn is_closed(&self) -> bool {
        self.closed.get()[0] != 0
    }
}

#[derive(Default)]
pub struct Record {
    by_address: Link<ByAddress>,
    pub link: Link,
    pub description: Description,
    pub fingerprint: Fingerprint,
    pub stage: Cell<Stage>,
    /// The record of its loop, until the memory is the program's again.
    pub owner: Cell<Option<Ptr<Record>>>,
    /// What a handle's descriptor referred to, while it is being checked.
    pub file: Cell<Option<Identity>>,
    /// The call whose local variable it is.
    activation: Option<Activation>,
    /// The address of the path that it works on, or zero.
    pub path: Cell<usize>,
    pub buffers: Cell<[Sample; 4]>,
    /// The call whose local variable one of those is.
    pub buffer_activation: Cell<Option<Activation>>,
    pub block: Cell<Option<Block>>,
    /// It is known to be broken.
    pub is_ignored: Cell<bool>,
    pub state: LoopState,
}
has!(Record: Link<ByAddress> = by_address, Link = link);

/// The role of the link by which a record is found.
struct ByAddress;

/// The part of a record that only a loop uses.
#[derive(Default)]
pub struct LoopState {
    /// Handles and requests that the program has used since they were last looked at.
    pub recent: List<Record>,
    /// The others, the longest unseen first.
    pub settled: List<Record>,
    pub count: Cell<usize>,
    pub last_scan: Cell<u64>,
    pub runner: Cell<Option<Runner>>,
    pub callback: Cell<Option<ActiveCallback>>,
}

impl LoopState {
    pub fn members(&self) -> impl Iterator<Item = Ptr<Record>> {
        self.settled.iter().chain(self.recent.iter())
    }
}

impl Ptr<Record> {
    pub fn is_intact(self, reader: &mut MemoryReader) -> bool {
        Fingerprint::read(self.description.class, self.description.address, reader)
            == Some(self.fingerprint)
    }

    /// For use on its loop's thread, before the program has its next turn.
    pub fn intact_handle(self, reader: &mut MemoryReader) -> Option<Ptr<Handle>> {
        let is_handle = self.description.class == Class::Handle && self.is_intact(reader);
        // SAFETY: the memory holds the handle that it was given.
        is_handle.then(|| unsafe { Ptr::from_raw(self.description.address as *mut Handle) })?
    }

    pub fn is_on_dead_frame(self, reader: &mut MemoryReader) -> bool {
        self.activation.is_some_and(|it| it.has_ended(reader))
    }

    /// Puts it among the first to be looked at.
    pub fn touch(self) {
        if let Some(owner) = self.owner.get() {
            self.link.unlink();
            owner.state.recent.push_back(self);
        }
    }

    pub fn join(self, owner: Ptr<Record>) {
        self.owner.set(Some(owner));
        owner.state.count.update(|count| count + 1);
        self.touch();
    }
}

pub struct Registry {
    /// A hash table whose chains are the records themselves.
    index: Cell<&'static [List<Record, ByAddress>]>,
    pub idle_loops: List<Record>,
    /// With those whose runner has left unseen.
    pub running_loops: List<Record>,
    pub uncleaned: List<Record>,
    /// Handles whose memory is the program's again, oldest first.
    closed: List<Record>,
    closed_count: Cell<usize>,
    spare: List<Record>,
    fresh: Cell<&'static mut [MaybeUninit<Record>]>,
    /// Something went unrecorded, so nothing more can be concluded.
    pub has_gaps: Cell<bool>,
}

// SAFETY: records are touched only under the registry's lock.
unsafe impl Send for Registry {}

impl Registry {
    pub fn make_index(&self) -> Result {
        // SAFETY: all zeros is an empty list.
        memory::reserve(BUCKETS).map(|lists| self.index.set(unsafe { lists.assume_init_ref() }))
    }

    fn bucket(&self, address: usize) -> &List<Record, ByAddress> {
        &self.index.get()[address / size_of::<Request>() % BUCKETS]
    }

    pub fn find(&self, class: Class, address: usize) -> Option<Ptr<Record>> {
        let mut records = self.bucket(address).iter();
        records.find(|it| (it.description.class, it.description.address) == (class, address))
    }

    pub fn loops(&self) -> impl Iterator<Item = Ptr<Record>> {
        self.running_loops.iter().chain(self.idle_loops.iter())
    }

    /// Records a new object.
    pub fn add(&self, description: Description, fingerprint: Fingerprint) -> Option<Ptr<Record>> {
        let Description { class, address, .. } = description;
        let activation = Activation::holding(address);
        match self.find(class, address) {
            // Its loop may have been abandoned. If not, that loop's next scan will report it.
            Some(old) if old.owner.get().is_some() => _ = old.by_address.unlink(),
            Some(old) => self.forget(old),
            None => {}
        }
        let memory = self.spare.pop_front().map(Ptr::raw).or_else(|| self.take_fresh())?;
        // SAFETY: the memory is in no list, and is never given back.
        let record = unsafe {
            memory.write(Record { description, fingerprint, activation, ..Record::default() });
            Ptr::from_raw(memory)?
        };
        self.bucket(address).push_front(record);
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
    pub fn quarantine(&self, record: Ptr<Record>, stage: Stage) {
        self.unlist(record);
        record.stage.set(stage);
        self.closed.push_back(record);
        self.closed_count.update(|count| count + 1);
        if let Some(oldest) = self.closed.front().filter(|_| self.closed_count.get() > MAX_CLOSED) {
            self.forget(oldest);
        }
    }

    /// Drops a record, with those that belong to it. It stays readable until the next is added.
    pub fn forget(&self, record: Ptr<Record>) {
        record.state.settled.append(&record.state.recent);
        while let Some(member) = record.state.settled.front() {
            self.forget(member);
        }
        self.unlist(record);
        record.by_address.unlink();
        self.spare.push_front(record);
    }

    pub fn unlist(&self, record: Ptr<Record>) {
        record.link.unlink();
        record.owner.take().inspect(|owner| owner.state.count.update(|count| count - 1));
        let was_closed = record.stage.take() >= Stage::InCloseCallback;
        self.closed_count.update(|count| count - usize::from(was_closed));
    }
}
