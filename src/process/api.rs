use core::ffi::c_int;
use core::mem::MaybeUninit;

use super::stdio::{Slot, StdioContainer};
use super::{Pid, Process, ProcessFlags, ProcessOptions};
use crate::raw::{Error, Result, Str, slice_from_c};
use crate::reactor::{In, Loop, Uninit};
use crate::stream::StdioFlags;
use crate::sys::fd::Fd;
use crate::sys::process::{self, Command, StrArray};

/// Initialises `handle`, and returns once the program is running. Nothing in `options` need outlive
/// the call. The library then handles SIGCHLD, until the last process handle closes.
///
/// UV_ENOENT if `file` or `cwd` does not exist; UV_EACCES if it may not be used; UV_EPERM if the
/// user or group is refused; UV_EAGAIN or UV_EMFILE at the system's limits; UV_EBADF for an
/// inherited descriptor above 2 that is closed; UV_EINVAL for an unknown flag or a bad container.
/// After a failure there is no exit callback, and the handle may be closed or simply freed. The
/// pipes in `stdio` are yours to close either way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_spawn(
    r#loop: In<Loop>,
    handle: Uninit<Process>,
    options: &ProcessOptions,
) -> Result {
    let handle = handle.init_handle(r#loop.enter(), |base| Process::new(base, options.exit_cb));
    // SAFETY: the caller vouches for the options.
    let (command, stdio) = unsafe {
        (command_of(options), slice_from_c(options.stdio, options.stdio_count.max(0) as usize))
    };
    // SAFETY: as above.
    let slots = stdio.iter().map(|container| unsafe { slot_of(container) });
    let outcome = command.and_then(|command| handle.spawn(&command, slots));
    outcome.inspect_err(|_| handle.handle().abandon_init())
}

/// Sends a signal to the child, or with 0 only checks. UV_ESRCH if it never started or its exit has
/// been seen, UV_EINVAL for an unknown signal, UV_EPERM if it has changed its user.
#[unsafe(no_mangle)]
pub extern "C" fn uv_process_kill(handle: In<Process>, signum: c_int) -> Result {
    handle.enter().kill(signum)
}

/// Sends a signal to any process, as kill() does, from any thread. UV_ESRCH, UV_EPERM or UV_EINVAL.
#[unsafe(no_mangle)]
pub extern "C" fn uv_kill(pid: c_int, signum: c_int) -> Result {
    process::kill(pid, signum)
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
    // SAFETY: with its flag, the caller has set the ID.
    let id = |flag, id: MaybeUninit<_>| flags.contains(flag).then(|| unsafe { id.assume_init() });
    Ok(Command {
        file: file.required()?,
        args,
        env,
        cwd: cwd.get(),
        is_detached: flags.contains(ProcessFlags::DETACHED),
        uid: id(ProcessFlags::SETUID, options.uid),
        gid: id(ProcessFlags::SETGID, options.gid),
    })
}

unsafe fn slot_of(&StdioContainer { flags, ref data }: &StdioContainer) -> Result<Slot> {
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
