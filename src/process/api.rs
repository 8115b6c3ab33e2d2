use core::ffi::c_int;

use super::stdio::{Slot, StdioContainer, StdioFlags};
use super::{Pid, Process, ProcessFlags, ProcessOptions};
use crate::raw::{Error, Result, Status, Str, slice_from_c};
use crate::reactor::{In, Loop, Uninit};
use crate::sys::fd::Fd;
use crate::sys::process::{self, Command, StrArray};

/// Initialises `handle` and starts a program. A failure to start it, such as UV_ENOENT, is
/// returned here; the handle may then be closed or simply freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_spawn(
    r#loop: In<Loop>,
    handle: Uninit<Process>,
    options: &ProcessOptions,
) -> c_int {
    let handle = handle.init(r#loop.enter(), options.exit_cb);
    // SAFETY: the caller vouches for the options.
    let (command, stdio) = unsafe {
        (command_of(options), slice_from_c(options.stdio, options.stdio_count.max(0) as usize))
    };
    let outcome = command.and_then(|command| handle.spawn(&command, stdio.iter().map(slot_of)));
    outcome.inspect_err(|_| handle.handle().abandon_init()).status()
}

/// Sends a signal to the child. UV_ESRCH if it never started or its exit has been seen.
#[unsafe(no_mangle)]
pub extern "C" fn uv_process_kill(handle: In<Process>, signum: c_int) -> c_int {
    handle.enter().kill(signum).status()
}

/// Sends a signal to any process, as kill() does.
#[unsafe(no_mangle)]
pub extern "C" fn uv_kill(pid: c_int, signum: c_int) -> c_int {
    process::kill(pid, signum).status()
}

/// `handle->pid`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_process_get_pid(handle: &Process) -> Pid {
    handle.pid.get()
}

/// Keeps inherited descriptors from children: 0 to 15, and those that follow without a gap.
#[unsafe(no_mangle)]
pub extern "C" fn uv_disable_stdio_inheritance() {
    (0..).take_while(|&fd| Fd(fd).set_close_on_exec().is_ok() || fd < 16).for_each(drop);
}

unsafe fn command_of(options: &ProcessOptions) -> Result<Command<'_>> {
    let flags = ProcessFlags::from_bits(options.flags).ok_or(Error::EINVAL)?;
    // SAFETY: each is null, or an array of strings that ends in null.
    let [args, env] = [options.args, options.env].map(|array| unsafe { StrArray::new(array) });
    // SAFETY: each is null or a string.
    let [file, cwd] = [options.file, options.cwd].map(|text| unsafe { Str::from_raw(text) });
    Ok(Command {
        file: file.required()?,
        args,
        env,
        cwd: cwd.get(),
        is_detached: flags.contains(ProcessFlags::DETACHED),
        uid: flags.contains(ProcessFlags::SETUID).then_some(options.uid),
        gid: flags.contains(ProcessFlags::SETGID).then_some(options.gid),
    })
}

fn slot_of(&StdioContainer { flags, ref data }: &StdioContainer) -> Result<Slot> {
    let kinds = StdioFlags::CREATE_PIPE | StdioFlags::INHERIT_FD | StdioFlags::INHERIT_STREAM;
    // SAFETY: the flags say which field is set.
    unsafe {
        match flags & kinds {
            StdioFlags::IGNORE => Some(Slot::Nothing),
            StdioFlags::INHERIT_FD => Some(Slot::Inherited(data.fd)),
            StdioFlags::INHERIT_STREAM => {
                data.stream.map(|it| Slot::Inherited(it.peek().io_watcher.fd.get()))
            }
            StdioFlags::CREATE_PIPE => {
                data.stream.map(|stream| Slot::NewSocket(stream.enter(), flags))
            }
            _ => None,
        }
    }
    .ok_or(Error::EINVAL)
}
