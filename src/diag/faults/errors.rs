//! What production does on a bad day.

use core::ffi::CStr;
use core::fmt::Display;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicUsize};

use process_tree::faults::Kind;

use super::note;
use super::random::Rng;
use super::streams::Named;
use crate::diag::files::{Described, with_path};
use crate::diag::text::Bytes;
use crate::fs::{FsKind, FsRequest};
use crate::raw::{Error, Ptr, Result};
use crate::reactor::probe::Operation;
use crate::reactor::{Handle, HandleKind, Request};
use crate::sys::fd::Fd;
use crate::sys::metadata::FileKind;
use crate::sys::thread_local::ThreadLocal;

/// The seed picks one, since some bugs need several errors and others need a long run before one.
const ODDS: [usize; 3] = [8, 32, 128];

/// The files that a loader may read on the pool, as Node.js does for `import`.
const CODE: [&str; 10] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "wasm", "lua"];

/// The file whose last write was cut short, so that its next one fails.
static FULL: AtomicI32 = AtomicI32::new(Fd::NONE.0);

/// On a thread that runs a job: a count of its calls, which starts from the job's number.
static NEXT_CALL: ThreadLocal = ThreadLocal::new();

pub fn start() {
    NEXT_CALL.create(None);
}

pub fn inject(operation: Operation) -> Result {
    match operation {
        Operation::Read(stream) | Operation::Write(stream) => {
            // The kernel then gives both ends the errors that follow a reset.
            if stream.r#type == HandleKind::Tcp && is_hit(stream) && stream.fileno()?.reset() {
                note(Kind::Errors, format_args!("reset the connection of {}", Named(stream)));
            }
            Ok(())
        }
        Operation::Connect(stream) if is_hit(stream) => {
            fail(Error::ECONNREFUSED, &format_args!("connect {}", Named(stream)))
        }
        Operation::Accept(server) if is_hit(server) => {
            fail(Error::EMFILE, &format_args!("accept on {}", Named(server)))
        }
        Operation::Lookup(host) if is_name(host) && rng_for_call().is_hit() => {
            fail(Error::EAI_AGAIN, &format_args!("getaddrinfo {}", Bytes(host.to_bytes())))
        }
        Operation::File(request) => request.downcast().map_or(Ok(()), inject_into_file),
        _ => Ok(()),
    }
}

fn inject_into_file(request: Ptr<FsRequest>) -> Result {
    let (kind, fd) = (request.fs_type, request.file.get());
    let is_full = matches!(kind, FsKind::Write | FsKind::Close)
        && fd.is_open()
        && FULL.compare_exchange(fd.0, Fd::NONE.0, Relaxed, Relaxed).is_ok();
    let error = match kind {
        FsKind::Write => Error::ENOSPC,
        FsKind::Fsync | FsKind::Fdatasync => Error::EIO,
        // Programs load themselves outside the pool.
        _ if NEXT_CALL.get() == 0 => return Ok(()),
        FsKind::Read => Error::EIO,
        FsKind::Open | FsKind::Opendir | FsKind::Scandir => Error::EMFILE,
        _ => return Ok(()),
    };
    let mut rng = rng_for_call();
    if !is_full && (!rng.is_hit() || is_spared(request)) {
        return Ok(());
    }
    // A disk fills up in the middle of a write, and only the next one says so.
    let may_cut = || !is_full && fd.open_mode().is_ok_and(|mode| !mode.is_direct());
    if kind == FsKind::Write && rng.one_in(2) && may_cut() && request.halve_write() {
        FULL.store(fd.0, Relaxed);
        note(Kind::Errors, format_args!("filled the disk during {}", Described(request)));
        return Ok(());
    }
    fail(error, &Described(request))
}

fn is_spared(request: Ptr<FsRequest>) -> bool {
    let is_on_disk = |fd: Fd| !fd.is_stdio() && fd.kind() == Ok(FileKind::File);
    let is_code = |path: &[u8]| {
        let extension = path.rsplit(|&byte| byte == b'.').next();
        CODE.iter().any(|code| extension == Some(code.as_bytes()))
    };
    match request.fs_type {
        FsKind::Opendir | FsKind::Scandir => false,
        FsKind::Open => with_path(request, is_code),
        FsKind::Read => !is_on_disk(request.file.get()) || with_path(request, is_code),
        _ => !is_on_disk(request.file.get()),
    }
}

/// An address in numbers needs no name server.
fn is_name(host: &CStr) -> bool {
    let host = host.to_bytes();
    !host.contains(&b':') && host.iter().any(u8::is_ascii_alphabetic)
}

fn fail(error: Error, call: &dyn Display) -> Result {
    let name = Bytes(error.name().unwrap_or_default().to_bytes());
    note(Kind::Errors, format_args!("failed with {name}: {call}"));
    Err(error)
}

fn is_hit(stream: Ptr<Handle>) -> bool {
    let is_hit = |fd: Fd| !fd.is_stdio() && Rng::for_stream(Kind::Errors, fd).is_hit();
    stream.fileno().is_ok_and(is_hit)
}

/// Runs a job, whose calls then draw on its number, whichever thread has it.
pub fn around_job(request: Ptr<Request>, run: &mut dyn FnMut()) {
    NEXT_CALL.set((usize::from(request.job.number.get()) + 1) << 32);
    run();
    NEXT_CALL.set(0);
}

fn rng_for_call() -> Rng {
    static OUTSIDE_JOBS: AtomicUsize = AtomicUsize::new(0);
    let call = match NEXT_CALL.get() {
        0 => OUTSIDE_JOBS.fetch_add(1, Relaxed),
        call => {
            NEXT_CALL.set(call + 1);
            call
        }
    };
    // No stream's number is this high.
    Rng::new(Kind::Errors, 1 << 62, call as u64)
}

impl Rng {
    fn is_hit(&mut self) -> bool {
        self.one_in(ODDS[Self::new(Kind::Errors, u32::MAX.into(), 0).below(ODDS.len())])
    }
}
