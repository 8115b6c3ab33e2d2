//! One run of the program under a switch: what its processes share, and the summary at its end.

use crate::options::Options;
use crate::supervise::Supervisor;
use crate::{Failure, Variables, faults, notices, sys};
use process_tree::{Run, Segment, Shared};
use std::ffi::CStr;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::Relaxed;

pub fn run(options: &Options) -> Result<ExitStatus, Failure> {
    let mut variables = options.variables.clone();
    let run: &Run = share(Run::VARIABLE, &mut variables)?;

    let supervisor = Supervisor::start(|| {
        let error = sys::exec(&options.command, &variables);
        run.exec_error.store(error.raw_os_error().unwrap_or(libc::EINVAL), Relaxed);
    });
    let supervisor = supervisor.map_err(|error| Failure::own(format!("cannot fork: {error}")))?;
    let status = supervisor.wait();

    if let errno @ 1.. = run.exec_error.load(Relaxed) {
        let error = io::Error::from_raw_os_error(errno);
        return Err(Failure::to_run(Path::new(&options.command[0]), error));
    }
    notices::print(&run.usage);
    if options.repeat.is_some() && !status.success() {
        faults::print_last(&run.faults);
    }
    Ok(status)
}

/// Makes a `T` that the program and its descendants find through the variable.
fn share<T: Shared>(name: &'static CStr, variables: &mut Variables) -> Result<&'static T, Failure> {
    let segment = Segment::create().ok_or_else(|| {
        Failure::own(format!("cannot make shared memory: {}", io::Error::last_os_error()))
    })?;
    variables.push((name.to_str().expect("it is ASCII"), segment.name().as_str().into()));
    Ok(segment.get())
}
