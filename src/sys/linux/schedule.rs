//! Where threads run, and how eagerly.

use core::ffi::c_int;
use core::mem;

use super::thread::{Pthread, Thread};
use super::{check, check_code, errno, last_error, set_errno};
use crate::raw::Result;

pub const MAX_CPUS: usize = libc::CPU_SETSIZE as usize;

/// CPUs by number, below [`MAX_CPUS`].
#[repr(transparent)]
pub struct CpuSet(libc::cpu_set_t);

impl CpuSet {
    pub fn contains(&self, cpu: usize) -> bool {
        // SAFETY: it only indexes the set, with a check.
        unsafe { libc::CPU_ISSET(cpu, &self.0) }
    }
}

impl FromIterator<usize> for CpuSet {
    fn from_iter<Cpus: IntoIterator<Item = usize>>(cpus: Cpus) -> Self {
        // SAFETY: all zeros is the empty set, and indexing it is checked.
        unsafe {
            let mut set = mem::zeroed();
            cpus.into_iter().for_each(|cpu| libc::CPU_SET(cpu, &mut set));
            Self(set)
        }
    }
}

#[derive(Clone, Copy)]
pub struct Policy(c_int);

impl Policy {
    /// The lowest and the highest.
    pub fn priorities(self) -> Result<(c_int, c_int)> {
        // SAFETY: these take no pointer.
        unsafe {
            let lowest = check(libc::sched_get_priority_min(self.0))?;
            Ok((lowest, check(libc::sched_get_priority_max(self.0))?))
        }
    }
}

impl Pthread {
    /// The policy, and the priority under it.
    pub fn scheduling(self) -> Result<(Policy, c_int)> {
        let (mut policy, mut parameters) = (0, sched_param(0));
        // SAFETY: both pointers are valid.
        check_code(unsafe { libc::pthread_getschedparam(self.0, &mut policy, &mut parameters) })?;
        Ok((Policy(policy), parameters.sched_priority))
    }

    pub fn set_scheduling(self, policy: Policy, priority: c_int) -> Result {
        // SAFETY: only reads the parameters.
        check_code(unsafe { libc::pthread_setschedparam(self.0, policy.0, &sched_param(priority)) })
    }

    /// The ordinary policy has one priority, and a thread can reach only its own nice value.
    pub fn uses_nice_value(self, policy: Policy) -> bool {
        policy.0 == libc::SCHED_OTHER && self.0 as usize == Thread::current().number()
    }

    pub fn affinity(self) -> Result<CpuSet> {
        let mut set = CpuSet::from_iter([]);
        // SAFETY: the size is the set's own.
        check_code(unsafe {
            libc::pthread_getaffinity_np(self.0, size_of::<CpuSet>(), &mut set.0)
        })?;
        Ok(set)
    }

    pub fn set_affinity(self, set: &CpuSet) -> Result {
        // SAFETY: the size is the set's own.
        check_code(unsafe { libc::pthread_setaffinity_np(self.0, size_of::<CpuSet>(), &set.0) })
    }
}

#[allow(clippy::needless_update)] // musl's has more fields.
fn sched_param(sched_priority: c_int) -> libc::sched_param {
    // SAFETY: it holds only numbers.
    libc::sched_param { sched_priority, ..unsafe { mem::zeroed() } }
}

pub fn current_cpu() -> Result<c_int> {
    // SAFETY: takes no pointer.
    check(unsafe { libc::sched_getcpu() })
}

/// The nice value of a process, or with 0 of the calling thread.
pub fn niceness(pid: libc::pid_t) -> Result<c_int> {
    // -1 is a nice value too, so only `errno` tells of failure.
    set_errno(0);
    // SAFETY: takes no pointer.
    match unsafe { libc::getpriority(libc::PRIO_PROCESS, pid.cast_unsigned()) } {
        -1 if errno() != 0 => Err(last_error()),
        niceness => Ok(niceness),
    }
}

pub fn set_niceness(pid: libc::pid_t, niceness: c_int) -> Result {
    // SAFETY: takes no pointer.
    check(unsafe { libc::setpriority(libc::PRIO_PROCESS, pid.cast_unsigned(), niceness) }).map(drop)
}
