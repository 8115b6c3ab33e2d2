//! Whether the process's other threads are doing anything.

use core::ffi::c_long;
use core::mem;

use super::procfs::read_start;
use crate::sys::file::directory::Directory;

/// False only if there was a moment during the call at which every other thread was blocked.
/// Without /proc, a thread that never blocks goes unnoticed.
pub fn has_other_busy_thread() -> bool {
    // The states are read one by one, so a thread might wake one already seen and then block.
    let before = times_others_blocked();
    count_busy_threads() > 1 || times_others_blocked() != before
}

/// Not counting the caller, whom a debugger or strace stops at every system call.
fn times_others_blocked() -> c_long {
    let times_blocked = |who| {
        // SAFETY: all zeros is a valid value, and with these arguments the call cannot fail.
        unsafe {
            let mut usage = mem::zeroed();
            libc::getrusage(who, &mut usage);
            usage.ru_nvcsw
        }
    };
    times_blocked(libc::RUSAGE_SELF) - times_blocked(libc::RUSAGE_THREAD)
}

fn count_busy_threads() -> usize {
    let Ok(mut threads) = Directory::open(c"/proc/self/task") else { return 0 };
    let mut count = 0;
    while let Ok(Some((id, _))) = threads.next_entry() {
        let path = [b"/proc/self/task/", id.to_bytes(), b"/stat"];
        count += usize::from(read_start(&path, &mut [0; 64]).is_ok_and(is_busy));
    }
    count
}

/// Running, or waiting for a core or a disk. `stat` is "ID (NAME) STATE", and then numbers.
fn is_busy(stat: &[u8]) -> bool {
    matches!(stat.rsplit(|byte| *byte == b')').next(), Some([_, b'R' | b'D', ..]))
}

#[cfg(test)]
#[test]
fn a_name_is_not_taken_for_the_state() {
    assert!(is_busy(b"7 (a) S (b) R 1 7"));
    assert!(!is_busy(b"7 (a) R (b) S 1 7"));
}
