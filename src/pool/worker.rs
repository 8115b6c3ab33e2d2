//! A thread of the pool.

use core::cell::Cell;
use core::ffi::c_void;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};

use super::crew::{NAP, Progress, Step};
use super::{CREW, INTAKE};
use crate::abi::Spinner;
use crate::raw::{Link, Ptr, has};
use crate::sys::signal::Blocked;
use crate::sys::{futex, thread};
use crate::testbuild::{Switch, faults, is_on};

const ASLEEP: u32 = 0;
const SUMMONED: u32 = 1;

/// How many new threads have reached [`main`].
static ARRIVED: AtomicU32 = AtomicU32::new(0);

/// What the crew knows of a worker. The pool's lock guards the cells.
#[derive(Default)]
pub struct Sleeper {
    pub link: Link,
    /// When it was last summoned, or began to nap.
    pub fell_behind: Cell<Progress>,
    /// The pool's count of jobs when it started its last one.
    pub last_job: Cell<u64>,
    /// It has finished a job and found no other.
    pub has_idled: Cell<bool>,
    alarm: AtomicU32,
    roster: Link<Roster>,
    /// It holds a finished job that is on no list, and that a forked child would never hear of.
    is_delivering: AtomicBool,
}

/// The role of the list that has every worker.
pub struct Roster;
has!(Sleeper: Link = link, Link<Roster> = roster);

impl Ptr<Sleeper> {
    pub fn lie_down(self) -> Self {
        self.alarm.store(ASLEEP, Relaxed);
        self
    }

    pub fn summon(self) {
        self.alarm.store(SUMMONED, Release);
    }

    pub fn is_summoned(self) -> bool {
        self.alarm.load(Acquire) == SUMMONED
    }

    pub fn await_delivery(self) {
        while self.is_delivering.load(Acquire) {
            thread::yield_now();
        }
    }

    /// Follows [`Self::summon`], once the lock is released. It uses only the address.
    pub fn wake(self) {
        futex::wake_one(&self.alarm);
    }
}

/// A thread that is still starting may hold locks of a sanitizer or an allocator, and a `fork()`
/// at that moment would leave them locked in the child.
pub fn await_arrivals(count: usize) {
    loop {
        match ARRIVED.load(Acquire) {
            all if all as usize == count => return ARRIVED.store(0, Relaxed),
            some => futex::wait(&ARRIVED, some, None),
        }
    }
}

pub extern "C" fn main(_: *mut c_void) {
    // The name is only for people.
    let _ = thread::set_name(c"libuv-worker");
    let (sleeper, spinner) = (Sleeper::default(), Spinner::default());
    let me = Ptr::to(&sleeper);
    CREW.lock().workers.push_back(me);
    ARRIVED.fetch_add(1, Release);
    futex::wake_one(&ARRIVED);
    let mut step = Step::Search;
    loop {
        let mut crew = CREW.lock();
        let previous = step;
        step = crew.next_step(me, previous);
        let finished = match previous {
            Step::Run(job) => Some((job, crew.haste_for_finished())),
            _ => None,
        };
        let summoned = crew.keep_a_lookout();
        me.is_delivering.store(true, Relaxed);
        drop(crew);
        // Only now, so that a job submitted in reply finds the lookout at its post.
        finished.inspect(|(job, haste)| job.send_home(*haste));
        me.is_delivering.store(false, Release);
        summoned.inspect(|sleeper| sleeper.wake());

        match step {
            Step::Run(job) => {
                if is_on(Switch::FAULTS) {
                    faults::dawdle();
                }
                (job.errand().steps.run)(job.whole());
            }
            Step::Search => _ = spinner.spin_until(|| INTAKE.has_mail()),
            Step::Nap => futex::wait(&me.alarm, ASLEEP, Some(NAP)),
            Step::Sleep => {
                // ThreadSanitizer holds a signal back until its thread next calls libc, which a
                // sleeping worker may never do.
                let _blocked = is_on(Switch::SANITIZER).then(Blocked::all);
                while !me.is_summoned() {
                    futex::wait(&me.alarm, ASLEEP, None);
                }
            }
            Step::Exit => break,
        }
    }
    let _crew = CREW.lock();
    me.roster.unlink();
}
