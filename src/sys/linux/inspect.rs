//! What /proc says of a process, a thread or a descriptor. Nothing here allocates.

use libc::pid_t;
use process_tree::procfs::{hexadecimal, path, words};

use super::fd::Fd;

/// As much of a process's arguments as fits, with spaces between them.
pub fn command_line(pid: pid_t, buf: &mut [u8]) -> Option<&[u8]> {
    let len = path!("/proc/{pid}/cmdline").open()?.read(buf)?.len();
    buf.iter_mut().filter(|byte| **byte == 0).for_each(|byte| *byte = b' ');
    Some(buf[..len].trim_ascii_end())
}

/// As much of the path of a descriptor's file as fits.
pub fn path_of(Fd(fd): Fd, buf: &mut [u8]) -> Option<&[u8]> {
    path!("/proc/self/fd/{fd}").read_link(buf)
}

/// That of a thread of this process, if it is asleep.
pub fn stack_pointer(kernel_id: pid_t) -> Option<usize> {
    let mut buf = [0; 256];
    // It is "running", or ends in the stack pointer and the program counter.
    let line = path!("/proc/self/task/{kernel_id}/syscall").open()?.read(&mut buf)?;
    Some(hexadecimal(words(line).nth_back(1)?)? as usize)
}
