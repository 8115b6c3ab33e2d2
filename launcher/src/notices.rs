//! Says where a run's switches had no effect, so that they never do nothing in silence.

use crate::{obstacle, say};
use process_tree::usage::{Reason, Usage};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub fn print(usage: &Usage) {
    usage.for_each_notice(|notice| {
        let file = Path::new(OsStr::from_bytes(notice.file));
        // The guess stands for a file that has gone since.
        if notice.reason != Reason::Hidden || obstacle::hides_libuv(file).unwrap_or(true) {
            say(notice);
        }
    });
    if usage.has_more_notices() {
        say("more programs may have kept their own libuv");
    }
    if !usage.has_loop() {
        say("no process ran a loop on uvrs, so the switches had no effect");
    }
}
