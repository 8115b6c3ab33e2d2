//! Where threads run, and how eagerly.

use core::ffi::c_int;
use core::mem;

use super::thread::Thread;
use super::{check, check_code, errno, last_error, set_errno};
use crate::raw::Result;

pub const MAX_CPUS: usize = libc::CPU_SETSIZE as usize;

/// A byte for each CPU, which is zero unless the CPU is in the set.
pub type CpuMask = [u8; MAX_CPUS];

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

impl Thread {
    /// The policy, and the priority under it.
    pub fn scheduling(self) -> Result<(Policy, c_int)> {
        let (mut policy, mut parameters) = (0, libc::sched_param { sched_priority: 0 });
        // SAFETY: there is room for both results.
        check_code(unsafe { libc::pthread_getschedparam(self.0, &mut policy, &mut parameters) })?;
        Ok((Policy(policy), parameters.sched_priority))
    }

    pub fn set_scheduling(self, policy: Policy, priority: c_int) -> Result {
        let parameters = libc::sched_param { sched_priority: priority };
        // SAFETY: only reads the parameters.
        check_code(unsafe { libc::pthread_setschedparam(self.0, policy.0, &parameters) })
    }

    /// The ordinary policy has one priority, and a thread can reach only its own nice value.
    pub fn goes_by_niceness(self, policy: Policy) -> bool {
        policy.0 == libc::SCHED_OTHER && self.0 == Self::current().0
    }

    pub fn affinity(self) -> Result<CpuMask> {
        // SAFETY: all zeros is a valid set, the size is its own, and it has `MAX_CPUS` bits.
        unsafe {
            let mut set = mem::zeroed();
            check_code(libc::pthread_getaffinity_np(self.0, size_of_val(&set), &mut set))?;
            Ok(core::array::from_fn(|cpu| libc::CPU_ISSET(cpu, &set).into()))
        }
    }

    pub fn set_affinity(self, mask: &CpuMask) -> Result {
        // SAFETY: as in `affinity`.
        unsafe {
            let mut set = mem::zeroed();
            (0..MAX_CPUS)
                .filter(|cpu| mask[*cpu] != 0)
                .for_each(|cpu| libc::CPU_SET(cpu, &mut set));
            check_code(libc::pthread_setaffinity_np(self.0, size_of_val(&set), &set))
        }
    }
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
