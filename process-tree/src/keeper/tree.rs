//! Every thread of the keeper's process and its descendants, as /proc shows them.

use super::wait::{Limit, Wait};
use super::{Hold, Reason, barrier};
use crate::clock::{Clock, MIN_ANNOUNCED, Sleeper};
use crate::procfs::{each_entry, each_piece, field, number};
use crate::sys::{self, MILLISECOND, path, real_time};
use arrayvec::ArrayVec;
use libc::pid_t;

/// In a larger tree, the clock is held.
const MAX_THREADS: usize = 4096;
const MAX_PROCESSES: usize = 1024;

/// A process's short name, padded with zeros.
pub type Name = [u8; 16];

pub struct Thread {
    pub pid: pid_t,
    pub tid: pid_t,
    pub wait: Wait,
    /// The real time at which it was first seen in this wait.
    pub asleep_since: u64,
    /// The earliest real time at which the wait may run out.
    pub real_end: u64,
    /// It has not run for as long as this stays the same.
    switches: u64,
    /// Applies unless the wait has been announced.
    barrier: u64,
    /// The real time at which the last scan that found it began.
    seen: u64,
}

pub struct Tree {
    /// In order of their ids.
    threads: ArrayVec<Thread, MAX_THREADS>,
    processes: ArrayVec<pid_t, MAX_PROCESSES>,
    /// When the last scan that reached every thread began.
    last_whole_scan: u64,
    /// When a thread was last found to have gone.
    last_exit: u64,
    /// The thread that ended the last scan, and probably ends the next.
    suspect: Option<(pid_t, pid_t)>,
}

impl Tree {
    pub fn new() -> Self {
        let (threads, processes) = (ArrayVec::new(), ArrayVec::new());
        Self { threads, processes, last_whole_scan: real_time(), last_exit: 0, suspect: None }
    }

    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.threads.iter()
    }

    pub fn processes(&self) -> &[pid_t] {
        &self.processes
    }

    /// For at least how many real nanoseconds that process, or else every one, has not run.
    pub fn asleep_for(&self, pid: Option<pid_t>) -> u64 {
        let threads = self.threads().filter(|thread| pid.is_none_or(|pid| thread.pid == pid));
        real_time()
            - threads.map(|thread| thread.asleep_since).max().unwrap_or(0).max(self.last_exit)
    }

    /// The earliest deadline of a sleeping loop.
    pub fn first_timer(&self, clock: &Clock) -> Option<u64> {
        let announced = self.threads().filter_map(|thread| thread.announcement(clock));
        announced.filter(|sleeper| sleeper.is_timer()).map(Sleeper::deadline).min()
    }

    /// Fails unless every thread is asleep. Returns a process that has run since the last scan.
    pub fn scan(&mut self, clock: &Clock) -> Result<Option<pid_t>, Hold> {
        let (start, keeper) = (real_time(), sys::thread_id());
        if let Some((pid, tid)) = self.suspect
            && Status::of(pid, tid).is_some_and(|status| status.state == b'R')
        {
            return Err(Hold::by(pid, Reason::Busy));
        }
        self.suspect = None;
        self.processes.clear();
        self.processes.push(sys::process_id());
        if !clock.is_launched() {
            // Nobody adopts orphans here, so keep track of each process that has been seen.
            let sleepers = clock.sleepers.asleep().map(|sleeper| sleeper.ids().0);
            for pid in self.threads.iter().map(|thread| thread.pid).chain(sleepers) {
                enqueue(&mut self.processes, pid)?;
            }
        }

        let (mut changed, mut next) = (None, 0);
        while let Some(&pid) = self.processes.get(next) {
            let mut outcome = Ok(());
            let listed = each_entry(&path!("/proc/{pid}/task"), &mut |tid| {
                if tid != keeper {
                    self.suspect = Some((pid, tid));
                    outcome = self.visit(clock, pid, tid, start).map(|has_run| {
                        changed = changed.or(has_run.then_some(pid));
                    });
                }
                outcome.is_ok()
            });
            if listed.is_none() && sys::exists(pid) {
                outcome = Err(Reason::Hidden);
            }
            outcome.map_err(|reason| Hold::by(pid, reason))?;
            next += 1;
        }
        let gone = self.threads().find(|thread| thread.seen != start).map(|thread| thread.pid);
        if gone.is_some() {
            self.last_exit = real_time();
        }
        self.threads.retain(|thread| thread.seen == start);
        (self.last_whole_scan, self.suspect) = (start, None);
        Ok(changed.or(gone))
    }

    /// Notes the thread's wait and its children. Returns whether it has run since it was last seen.
    fn visit(&mut self, clock: &Clock, pid: pid_t, tid: pid_t, scan: u64) -> Result<bool, Reason> {
        let status = Status::of(pid, tid).ok_or(Reason::Busy)?;
        let place = self.threads.binary_search_by_key(&tid, |thread| thread.tid);
        let known = place.ok().map(|index| &mut self.threads[index]);
        let is_asleep = matches!(status.state, b'S' | b'Z');
        let has_run = match known {
            _ if !is_asleep => return Err(Reason::Busy),
            Some(thread) if thread.switches == status.switches => {
                thread.seen = scan;
                false
            }
            _ => {
                // The wait cannot have begun before this.
                let began = known.map_or(self.last_whole_scan, |thread| thread.seen);
                let wait = status.wait(pid, tid)?;
                let (start, length) = match wait.limit {
                    None => (0, u64::MAX),
                    Some(Limit::Length(length)) => (began, length),
                    Some(Limit::Left(length)) => (scan, length),
                };
                let real_end = start.saturating_add(length);
                let barrier = barrier(start + clock.lead(), length);
                let (switches, asleep_since) = (status.switches, real_time());
                let thread = Thread {
                    pid,
                    tid,
                    wait,
                    asleep_since,
                    real_end,
                    switches,
                    barrier,
                    seen: scan,
                };
                match place {
                    Ok(index) => self.threads[index] = thread,
                    Err(index) => self.threads.try_insert(index, thread).or(Err(Reason::Hidden))?,
                }
                true
            }
        };
        let mut outcome = Ok(has_run);
        let children = each_piece(&path!("/proc/{pid}/task/{tid}/children"), b' ', &mut |child| {
            if number(child).is_some_and(|child| enqueue(&mut self.processes, child).is_err()) {
                outcome = Err(Reason::Hidden);
            }
        });
        children.map_or(Err(Reason::Hidden), |()| outcome)
    }
}

fn enqueue(processes: &mut ArrayVec<pid_t, MAX_PROCESSES>, pid: pid_t) -> Result<(), Reason> {
    if processes.contains(&pid) { Ok(()) } else { processes.try_push(pid).or(Err(Reason::Hidden)) }
}

/// From its command line, because Node.js, for one, calls its first thread "MainThread".
pub fn name_of(pid: pid_t) -> Name {
    let (mut name, mut buf) = (Name::default(), [0; 256]);
    let line = path!("/proc/{pid}/cmdline").open().and_then(|file| file.read(&mut buf));
    let program = line.unwrap_or_default().split(|&byte| byte == 0).next().unwrap_or_default();
    let file = program.rsplit(|&byte| byte == b'/').next().filter(|file| !file.is_empty());
    name.iter_mut().zip(file.unwrap_or(b"a process")).for_each(|(to, from)| *to = *from);
    name
}

impl Thread {
    /// The entry for its wait. One that it has abandoned does not match the call that it is in.
    fn announcement<'a>(&self, clock: &'a Clock) -> Option<&'a Sleeper> {
        let sleeper = self.wait.limit.and_then(|_| clock.sleepers.find(self.tid))?;
        (!sleeper.is_timer() || self.wait.call == libc::SYS_epoll_pwait).then_some(sleeper)
    }

    /// The time that the clock must stay short of, for this thread's sake.
    pub fn barrier(&self, clock: &Clock) -> u64 {
        match self.announcement(clock) {
            Some(sleeper) if sleeper.is_timer() => u64::MAX,
            Some(sleeper) => sleeper.deadline(),
            None => self.barrier,
        }
    }

    /// Whether the preload library would have announced its wait, had it seen it.
    pub fn is_beyond_reach(&self, clock: &Clock) -> bool {
        !matches!(self.wait.limit, Some(Limit::Length(..MIN_ANNOUNCED)))
            && self.announcement(clock).is_none()
    }
}

#[derive(Default)]
struct Status {
    state: u8,
    switches: u64,
    address_space_kib: u64,
    /// It waits for the run's time limit, which is in real time.
    is_watchdog: bool,
}

impl Status {
    fn of(pid: pid_t, tid: pid_t) -> Option<Self> {
        let mut status = Self::default();
        each_piece(&path!("/proc/{pid}/task/{tid}/status"), b'\n', &mut |line| {
            if let Some(&[state]) = field(line, "State:") {
                status.state = state;
            } else if let Some(name) = field(line, "Name:") {
                status.is_watchdog = name == crate::check::WATCHDOG.to_bytes();
            } else if let Some(size) = field(line, "VmSize:").and_then(number) {
                status.address_space_kib = size;
            } else if let Some(count) = field(line, "voluntary_ctxt_switches:").and_then(number) {
                status.switches = count;
            }
        })?;
        Some(status)
    }

    fn wait(&self, pid: pid_t, tid: pid_t) -> Result<Wait, Reason> {
        if self.state == b'Z' || self.is_watchdog {
            return Ok(Wait::FOR_EVER);
        }
        // ThreadSanitizer, known by its terabytes of shadow, has a thread that only tidies up.
        let wait = Wait::of(pid, tid)?;
        let is_sanitizers = self.address_space_kib > 1 << 35
            && wait.call == libc::SYS_nanosleep
            && wait.limit == Some(Limit::Length(100 * MILLISECOND));
        Ok(if is_sanitizers { Wait::FOR_EVER } else { wait })
    }
}
