//! One run of the program under a switch: what its processes share, and the summary at its end.

use crate::check::Check;
use crate::clock::Timekeeping;
use crate::options::Options;
use crate::supervise::Supervisor;
use crate::{Failure, Variables, faults, notices, say, sys};
use process_tree::{Clock, Inherited, Run, Segment, Shared};
use std::ffi::CStr;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::Relaxed;

pub fn run(options: &Options) -> Result<ExitStatus, Failure> {
    let mut variables = options.variables.clone();
    let run: &Run = share(Segment::create(), Run::VARIABLE, &mut variables)?;
    // Within another launcher's run, there is one clock already.
    let keeps_time =
        options.has_virtual_clock() && !Clock::attach().is_some_and(Clock::is_launched);
    let clock = keeps_time.then(|| share(Clock::create(true), Clock::VARIABLE, &mut variables));
    let (clock, inherited) = (clock.transpose()?, Inherited::now());
    let grace = options.grace().map_err(Failure::own)?;
    let mut check = Check::new(options, run)?;

    let supervisor = Supervisor::start(|| {
        let error = sys::exec(&options.command, &variables);
        run.exec_error.store(error.raw_os_error().unwrap_or(libc::EINVAL), Relaxed);
    });
    let supervisor = supervisor.map_err(|error| Failure::own(format!("cannot fork: {error}")))?;
    let timekeeping = clock.map(|clock| Timekeeping::start(clock, inherited, grace));
    check.start_watchdog();
    let status = supervisor.wait();

    if let errno @ 1.. = run.exec_error.load(Relaxed) {
        let error = io::Error::from_raw_os_error(errno);
        return Err(Failure::to_run(Path::new(&options.command[0]), error));
    }
    notices::print(&run.usage);
    if options.repeat.is_some() && !status.success() {
        faults::print_last(&run.faults);
    }
    timekeeping.into_iter().for_each(say);
    Ok(check.finish(status))
}

/// Lets the program and its descendants find a new segment through the variable.
fn share<T: Shared>(
    segment: Option<Segment<T>>,
    name: &'static CStr,
    variables: &mut Variables,
) -> Result<&'static T, Failure> {
    let segment = segment.ok_or_else(|| {
        Failure::own(format!("cannot make shared memory: {}", io::Error::last_os_error()))
    })?;
    variables.push((name.to_str().expect("it is ASCII"), segment.name().as_str().into()));
    Ok(segment.get())
}
