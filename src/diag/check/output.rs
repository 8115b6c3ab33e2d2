//! Putting a report into words, and sending it out in one piece.
//!
//! No lock of ours may be held here, because naming code takes the loader's.

use core::fmt::{self, Arguments, Write};

use super::options;
use super::registry::{Class, Description};
use crate::diag::text::{Bytes, message, say};
use crate::sys::fd::Fd;
use crate::sys::symbols::{self, Symbol};
use crate::sys::{memory, whole_file};

/// Pages that are not written cost nothing.
const CAPACITY: usize = 256 << 10;

/// C++ names can be of any length.
pub const MAX_NAME: usize = 160;

pub struct Output<'a> {
    bytes: &'a mut [u8],
    len: usize,
    /// How many frames of each stack are shown.
    pub max_frames: usize,
}

impl Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let place = self.bytes.get_mut(self.len..self.len + text.len()).ok_or(fmt::Error)?;
        place.copy_from_slice(text.as_bytes());
        self.len += text.len();
        Ok(())
    }
}

/// Passes all that `compose` writes to `send`.
pub fn compose(send: &dyn Fn(&[u8]), compose: &dyn Fn(&mut Output)) {
    let composed = memory::with_scratch(CAPACITY, |bytes| {
        let mut out = Output { bytes, len: 0, max_frames: 10 };
        compose(&mut out);
        send(&out.bytes[..out.len]);
    });
    if composed.is_err() {
        say!("there is no memory for a report");
    }
}

/// Writes to the log, or else to stderr.
pub fn print(text: &[u8]) {
    if let Some(path) = options().log {
        let Err(error) = whole_file::append(path, text) else { return };
        say!("UVRS_LOG cannot write {}: {}", Bytes(path.to_bytes()), message(error));
    }
    let _ = Fd::STDERR.write_all(text);
}

impl Output<'_> {
    pub fn line(&mut self, text: Arguments) {
        let _ = writeln!(self, "uvrs: {text}");
    }

    pub fn describe(&mut self, role: &str, object: &Description, detail: &str) {
        let (name, address) = (Bytes(object.type_name), object.address);
        let _ = match object.class {
            Class::Loop => write!(self, "uvrs:   {role}loop {address:#x}"),
            class => write!(self, "uvrs:   {role}{name} {} {address:#x}", class.name()),
        };
        if let Some(fd) = object.fd.get() {
            let _ = write!(self, ", descriptor {}", fd.0);
        }
        let _ = writeln!(self, "{}{detail}", if detail.is_empty() { "" } else { ", " });
        self.stack("made in", &object.made);
        self.stack("closed in", &object.closed.get());
    }

    pub fn stack(&mut self, title: &str, stack: &[usize]) {
        let mut shown = 0;
        for_each_frame(stack, &mut |symbol| {
            match shown {
                0 => self.line(format_args!("  {title}")),
                _ if shown == self.max_frames => return,
                _ => {}
            }
            shown += 1;
            let name = symbol.function.unwrap_or_default().to_bytes();
            let (name, object) = (Bytes(&name[..name.len().min(MAX_NAME)]), Bytes(symbol.object));
            match symbol.offset {
                _ if is_export(symbol) => self.line(format_args!("    {name}")),
                offset if name.0.is_empty() => {
                    self.line(format_args!("    ({object}+{offset:#x})"))
                }
                offset => self.line(format_args!("    {name} ({object}+{offset:#x})")),
            }
        });
    }
}

/// Visits the frames that mean something to the reader: the program's, and the library's exports.
pub fn for_each_frame(stack: &[usize], visit: &mut dyn FnMut(&Symbol)) {
    let mut is_over = false;
    for address in stack.iter().take_while(|address| **address != 0) {
        // A return address may lie in the next line, or even the next function.
        symbols::locate(address - 1, &mut |symbol| {
            // What calls `main`, or starts a thread, is the same in every program.
            is_over =
                symbol.object.starts_with(b"libc.so") || symbol.object.starts_with(b"ld-musl");
            let name = symbol.function.unwrap_or_default().to_bytes();
            let is_hidden = symbol.object.starts_with(b"libuv.so") && !is_export(&symbol)
                || symbol.is_rust && (name.starts_with(b"_ZN2uv") || name.starts_with(b"uv::"));
            if !is_over && !is_hidden && !symbol.object.is_empty() {
                visit(&symbol);
            }
        });
        if is_over {
            return;
        }
    }
}

pub fn is_export(symbol: &Symbol) -> bool {
    symbol.object.starts_with(b"libuv.so")
        && symbol.function.is_some_and(|name| name.to_bytes().starts_with(b"uv_"))
}
