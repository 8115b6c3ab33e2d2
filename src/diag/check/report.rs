//! Telling the programmer. No lock of ours is held here, because naming code takes the loader's.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use super::ledger::{Class, Facts, Record};
use super::mistakes::Mistake;
use crate::diag::{Bytes, say};
use crate::raw::Ptr;
use crate::sys::symbols::{self, Place};
use crate::sys::{loader, process};

/// Frames in the stack of a report, of which about half are the library's own.
const DEEP: usize = 20;

/// C++ names can be of any length.
const LONGEST_NAME: usize = 160;

/// Hashes of the warnings given, so that one in a busy callback does not flood the log.
static WARNED: [AtomicUsize; 251] = [const { AtomicUsize::new(0) }; _];

/// A mistake, and the object that it was made with. It is good while the ledger is locked.
#[derive(Clone, Copy)]
pub struct Finding(&'static Mistake, Result<Ptr<Record>, (Class, usize)>);

impl Finding {
    pub fn is(self, mistake: &Mistake) -> bool {
        core::ptr::eq(self.0, mistake)
    }
}

impl Mistake {
    pub fn about(&'static self, record: Ptr<Record>) -> Option<Finding> {
        Some(Finding(self, Ok(record)))
    }

    /// For an object of which there is no record.
    pub fn at(&'static self, class: Class, address: usize) -> Option<Finding> {
        Some(Finding(self, Err((class, address))))
    }
}

pub struct Report {
    pub mistake: &'static Mistake,
    pub facts: Facts,
}

impl From<Finding> for Report {
    fn from(Finding(mistake, object): Finding) -> Self {
        let facts = match object {
            Ok(record) => record.facts.clone(),
            Err((class, address)) => Facts { class, address, ..Facts::default() },
        };
        Self { mistake, facts }
    }
}

/// When a mistake came to light.
#[derive(Clone, Copy)]
pub enum Moment {
    /// In the very call that made it.
    Misused,
    Noticed,
    /// As the callback at this address returned.
    After(usize),
}

impl Report {
    /// Prints, with whatever `details` adds, and aborts if going on would corrupt memory.
    pub fn print(&self, moment: Moment, details: &dyn Fn()) {
        let (Mistake { what, fix, is_fatal }, stack) = (self.mistake, loader::backtrace::<DEEP>());
        if !is_fatal && self.is_repeat(moment, &stack) {
            return;
        }
        say!("{}: {what}", if *is_fatal { "error" } else { "warning" });
        self.facts.print("");
        match moment {
            Moment::Misused => print_stack("misused in", &stack),
            Moment::After(function @ 1..) => {
                print_stack("noticed after the callback", &[function + 1])
            }
            _ => print_stack("noticed in", &stack),
        }
        details();
        say!("  fix: {fix}");
        if *is_fatal {
            process::abort();
        }
    }

    fn is_repeat(&self, moment: Moment, stack: &[usize]) -> bool {
        let site = match moment {
            Moment::Misused => stack.iter(),
            Moment::Noticed => self.facts.made.iter(),
            Moment::After(ref function) => core::slice::from_ref(function).iter(),
        };
        let hash =
            site.fold(Ptr::from_static(self.mistake).addr(), |hash, at| hash.rotate_left(13) ^ at);
        WARNED[hash % WARNED.len()].swap(hash, Relaxed) == hash
    }
}

impl Facts {
    pub fn print(&self, role: &str) {
        let class = match self.class {
            Class::Loop => "loop ",
            Class::Handle => "handle ",
            Class::Request => "request ",
        };
        let space = if self.type_name.is_empty() { "" } else { " " };
        let (name, address) = (Bytes(self.type_name), self.address);
        match self.fd.get() {
            Some(fd) => say!("  {role}{name}{space}{class}{address:#x}, descriptor {}", fd.0),
            None => say!("  {role}{name}{space}{class}{address:#x}"),
        }
        print_stack("made in", &self.made);
        print_stack("closed in", &self.closed.get());
    }
}

fn print_stack(title: &str, stack: &[usize]) {
    if stack.first().is_some_and(|frame| *frame != 0) {
        say!("  {title}");
    }
    let mut is_over = false;
    for frame in stack.iter().take_while(|frame| **frame != 0) {
        // A return address may lie in the next line, or even the next function.
        symbols::locate(frame - 1, &mut |place| {
            // What calls `main`, or starts a thread, is the same in every program.
            is_over = place.object.starts_with(b"libc.so");
            if !is_over {
                print_frame(&place);
            }
        });
        if is_over {
            return;
        }
    }
}

/// Of the library's own frames, only exports would mean anything to the reader.
fn print_frame(&Place { object, offset, function, is_rust }: &Place) {
    let name = function.unwrap_or_default().to_bytes();
    let name = &name[..name.len().min(LONGEST_NAME)];
    let is_inner = is_rust && (name.starts_with(b"_ZN2uv") || name.starts_with(b"uv::"));
    if !object.starts_with(b"libuv.so") && !is_inner {
        let space = if name.is_empty() { "" } else { " " };
        say!("    {}{space}({}+{offset:#x})", Bytes(name), Bytes(object));
    } else if name.starts_with(b"uv_") {
        say!("    {}", Bytes(name));
    }
}
