//! Tells the user that an object kept its own libuv, without writing to a child's output.

use core::ffi::CStr;
use core::fmt::Write;

use arrayvec::ArrayString;
use process_tree::Run;
use process_tree::usage::{self, Notice, PATH_SIZE, Reason};

use super::plan::Refusal;

/// `path` is the loader's, which may be relative, or empty for the program.
#[cold]
pub fn report(path: &CStr, Refusal(reason, function): Refusal) {
    let path = if path.is_empty() { c"/proc/self/exe" } else { path };
    let mut resolved = [0; PATH_SIZE];
    // SAFETY: the buffer has the size that `realpath` asks for, and the result is null or in it.
    let file = unsafe {
        let result = libc::realpath(path.as_ptr(), resolved.as_mut_ptr());
        if result.is_null() { path } else { CStr::from_ptr(result) }
    };
    let notice = Notice { file: file.to_bytes(), reason, function };

    if let Some(run) = Run::attach() {
        run.usage.add(&notice);
    } else if reason != Reason::Hidden && has_replaced_the_launcher() {
        let mut line = ArrayString::<{ PATH_SIZE + 256 }>::new();
        _ = writeln!(line, "uvrs: {notice}");
        // SAFETY: the pointer comes with its length.
        unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
    }
}

fn has_replaced_the_launcher() -> bool {
    let launcher = process_tree::variable(usage::LAUNCHER_VARIABLE);
    launcher.is_some_and(|launcher| launcher.to_bytes() == usage::identity().as_bytes())
}
