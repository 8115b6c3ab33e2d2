//! The trace's reads, writes and file requests.

use core::fmt::{self, Display, Formatter};

use super::{now, record};
use crate::diag::clock::real_time;
use crate::diag::files::{tail, with_path};
use crate::diag::text::{Json, lower_case};
use crate::fs::FsRequest;
use crate::raw::{Ptr, Result};
use crate::reactor::{Handle, Request};
use crate::sys::fd::Fd;

/// Any longer, and two paths whose every byte needs an escape would not fit in a page.
const MAX_PATH: usize = 300;

/// A number under that name, and "OK" or the name of an error.
struct Outcome(&'static str, Result<usize>);

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let status = self.1.map_or_else(|error| error.name().unwrap_or(c"UNKNOWN"), |_| c"OK");
        write!(f, r#""{}":{},"status":{}"#, self.0, self.1.unwrap_or(0), Json(status.to_bytes()))
    }
}

pub fn transfer(name: &str, handle: Ptr<Handle>, outcome: Result<usize>) {
    let (address, fd) = (handle.addr(), handle.fileno().unwrap_or(Fd::NONE).0);
    let args = format_args!(r#""handle":"{address:#x}","fd":{fd},{}"#, Outcome("size", outcome));
    now("i", "io", name.as_bytes(), args);
}

pub fn file_request(request: Ptr<Request>, work: &mut dyn FnMut()) {
    let Some(request) = request.downcast::<FsRequest>() else { return work() };
    let others = fmt::from_fn(|f| match (request.paths()[1], request.file.get()) {
        (Some(path), _) => {
            write!(f, r#","new_path":{}"#, Json(tail(path.to_bytes(), MAX_PATH)))
        }
        (_, Fd::NONE) => Ok(()),
        (_, Fd(fd)) => write!(f, r#","fd":{fd}"#),
    });
    with_path(request, |path| {
        let args = format_args!(r#""path":{}{others}"#, Json(tail(path, MAX_PATH)));
        now("B", "fs", lower_case(&request.fs_type).as_bytes(), args);
    });
    work();
    let outcome = Outcome("result", request.outcome().map(|()| request.result.get() as usize));
    record("E", real_time(), format_args!(r#","args":{{{outcome}}}"#));
}
