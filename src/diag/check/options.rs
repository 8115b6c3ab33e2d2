//! The checker's settings, which are made while the library loads.

use core::ffi::CStr;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU8};

use process_tree::check::suppressions::{self, MAX_SIZE, Suppression};

use crate::diag::text::{Bytes, say};
use crate::raw::{Error, Result};
use crate::sys::{Lock, whole_file};

/// Objects are also followed for the sake of UVRS_TIMEOUT alone.
pub static IS_CHECKING: AtomicBool = AtomicBool::new(false);
pub static KEEP_GOING: AtomicBool = AtomicBool::new(false);
/// Zero leaves the program's own status.
pub static ERROR_EXITCODE: AtomicU8 = AtomicU8::new(0);

static OPTIONS: Lock<Options> = Lock::new(Options { log: None, suppressions: &[] });

#[derive(Clone, Copy)]
struct Options {
    log: Option<&'static CStr>,
    suppressions: &'static [u8],
}

pub fn is_checking() -> bool {
    IS_CHECKING.load(Relaxed)
}

pub fn log() -> Option<&'static CStr> {
    OPTIONS.lock().log
}

pub fn suppressions() -> impl Iterator<Item = Suppression<'static>> {
    suppressions::parse(OPTIONS.lock().suppressions).flatten()
}

pub fn set_log(path: &[u8]) -> Result {
    OPTIONS.lock().log = Some(whole_file::absolute(path)?);
    Ok(())
}

/// Says what is wrong with the file, and keeps the lines that are good.
pub fn read_suppressions(path: &[u8]) {
    let complain = |why: &dyn core::fmt::Display| say!("UVRS_SUPPRESS {}: {why}", Bytes(path));
    match whole_file::absolute(path).and_then(|path| whole_file::read(path, MAX_SIZE)) {
        Ok(file) => {
            suppressions::parse(file).filter_map(|it| it.err()).for_each(|bad| complain(&bad));
            OPTIONS.lock().suppressions = file;
        }
        Err(error) => complain(&Bytes(Error::message(error).unwrap_or_default().to_bytes())),
    }
}
