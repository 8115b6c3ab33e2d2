//! UVRS_TIMEOUT: says what keeps each loop alive, once the time is up.
//!
//! The loops may be stuck, so a thread of its own does that. It reads the registry, and takes from
//! the program's objects only copies.

use core::ffi::c_void;
use core::fmt::Write;
use core::mem::offset_of;
use core::net::{Ipv4Addr, Ipv6Addr};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use core::time::Duration;

use arrayvec::{ArrayString, ArrayVec};
use process_tree::check::{TIMED_OUT, Timeout, WATCHDOG};

use super::output::{self, Output};
use super::registry::{Class, Record, Stage};
use super::{lock, loops, report};
use crate::diag::clock::real_time;
use crate::diag::say;
use crate::diag::text::{Bytes, truncated};
use crate::process::Process;
use crate::raw::Ptr;
use crate::reactor::{Flags, Handle, HandleKind, Loop};
use crate::signal::Signal;
use crate::sys::memory::MemoryReader;
use crate::sys::signal::{Blocked, preserving_errno};
use crate::sys::socket::{Address, Family};
use crate::sys::thread;
use crate::sys::{futex, inspect, process};
use crate::timer::Timer;

const STACK_SIZE: usize = 256 << 10;
const MAX_DETAIL: usize = 256;

/// On the real clock, for a process that has no launcher to wake it.
static DEADLINE: AtomicU64 = AtomicU64::new(0);
static NEEDS_THREAD: AtomicBool = AtomicBool::new(false);

pub fn start(limit: Duration) {
    DEADLINE.store(real_time() + limit.as_nanos() as u64, Relaxed);
    forget_thread();
}

/// In the child of a `fork()`.
pub fn forget_thread() {
    NEEDS_THREAD.store(DEADLINE.load(Relaxed) != 0, Relaxed);
}

/// Only a process that has a loop gets the thread.
pub fn watch() {
    if NEEDS_THREAD.swap(false, Relaxed) {
        let _blocked = Blocked::all();
        if preserving_errno(|| thread::spawn(STACK_SIZE, watchdog)).is_err() {
            say!("UVRS_TIMEOUT cannot start its thread");
        }
    }
}

extern "C" fn watchdog(_: *mut c_void) {
    let _ = thread::set_name(WATCHDOG);
    if let Some(timeout) =
        crate::diag::run().map(|run| &run.timeout).filter(|it| Timeout::is_armed(it))
    {
        timeout.wait_until_expired();
        return output::compose(&|text| timeout.answer(text), &list_loops);
    }
    while let Some(left) = DEADLINE.load(Relaxed).checked_sub(real_time()) {
        futex::wait(&AtomicU32::new(0), 0, Some(Duration::from_nanos(left)));
    }
    output::compose(&output::print, &list_loops);
    report::print_count();
    process::exit_at_once(TIMED_OUT);
}

fn list_loops(out: &mut Output) {
    out.line(format_args!("timeout: {} has not ended", process_name(process::own_id())));
    let state = |position| {
        let registry = lock();
        let record = registry.loops().nth(position)?;
        let runner = record.state.runner.get().filter(|it| it.is_elsewhere() != Some(false));
        let is_alive = record.state.members().any(|it| keeps_loop_alive(&it));
        Some((record.description.address, runner, record.state.callback.get(), is_alive))
    };
    for (address, runner, callback, is_alive) in (0..).map_while(state) {
        let mut say =
            |state: core::fmt::Arguments| out.line(format_args!("  loop {address:#x} {state}"));
        match (runner, callback) {
            (Some(_), Some(it)) => {
                let (name, class, time) = (Bytes(it.type_name), it.class.name(), it.milliseconds());
                say(format_args!("has been in a {name} {class}'s callback for {time} ms"));
                out.stack("the callback is", &[it.function.saturating_add(1)]);
            }
            (Some(runner), None) => say(format_args!("is run by thread {}", runner.kernel_id)),
            (None, _) if is_alive => say(format_args!("is not being run")),
            (None, _) => continue,
        }
        loops::list_members(out, address, "kept alive by ", keeps_loop_alive);
    }
}

fn keeps_loop_alive(record: &Ptr<Record>) -> bool {
    let flags = || field(*record, offset_of!(Handle, flags)).unwrap_or(0) as u32;
    record.description.class == Class::Request
        || record.stage.get() == Stage::Closing
        || Flags::from_bits_retain(flags()).contains(Flags::ACTIVE | Flags::REFERENCED)
}

fn field(record: Ptr<Record>, offset: usize) -> Option<u64> {
    MemoryReader::default().word(record.description.address + offset)
}

/// What tells an object from others of its type: an address, a path or a command.
pub fn detail(record: Ptr<Record>) -> ArrayString<MAX_DETAIL> {
    let mut text = ArrayString::new();
    let _ = write_detail(record, &mut text);
    text
}

fn write_detail(record: Ptr<Record>, out: &mut dyn Write) -> Option<()> {
    let is = |kind| record.description.class == Class::Handle && record.fingerprint.is(kind);
    let written = if is(HandleKind::Process) {
        write!(out, "{}", process_name(field(record, offset_of!(Process, pid))? as i32))
    } else if is(HandleKind::Signal) {
        write!(out, "signal {}", field(record, offset_of!(Signal, signum))? as i32)
    } else if is(HandleKind::Timer) {
        let (due, clock) = (field(record, offset_of!(Timer, timeout))?, offset_of!(Loop, time));
        let now = field(record.owner.get()?, clock)?;
        write!(out, "due {} ms after the loop last woke", due.saturating_sub(now))
    } else if let Some(fd) = record.description.fd.get() {
        write_address("at ", &fd.local_address().ok()?, out).ok()?;
        write_address(" to ", &fd.peer_address().ok()?, out)
    } else {
        let mut reader = MemoryReader::default();
        let bytes = (record.path.get()..).map_while(|at| reader.byte(at).filter(|it| *it != 0));
        write!(out, "{}", Bytes(&bytes.take(MAX_DETAIL).collect::<ArrayVec<_, MAX_DETAIL>>()))
    };
    written.ok()
}

fn write_address(role: &str, address: &Address, out: &mut dyn Write) -> core::fmt::Result {
    let (v4, v6) = (address.as_ipv4(), address.as_ipv6());
    let (v4, port) = (Ipv4Addr::from(v4.sin_addr.s_addr.to_ne_bytes()), u16::from_be(v4.sin_port));
    match address.family() {
        Family::IPV4 => write!(out, "{role}{v4}:{port}"),
        Family::IPV6 => write!(out, "{role}[{}]:{port}", Ipv6Addr::from(v6.sin6_addr.s6_addr)),
        _ if address.unix_name().is_empty() => Ok(()),
        _ => write!(out, "{role}{}", Bytes(address.unix_name())),
    }
}

/// Such as "process 12 (node test.js)".
pub fn process_name(pid: i32) -> ArrayString<MAX_DETAIL> {
    let mut buf = [0; MAX_DETAIL - 32];
    let command = Bytes(inspect::command_line(pid, &mut buf).unwrap_or_default());
    truncated(format_args!("process {pid} ({command})"))
}
