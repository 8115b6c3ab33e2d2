//! What becomes of a finding: it is suppressed, passed over as a repeat, or printed and counted.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use arrayvec::ArrayVec;
use process_tree::check::{Findings, suppressions};

use super::mistakes::{Mistake, Severity};
use super::options;
use super::output::{self, MAX_NAME, Output};
use super::registry::{Class, Description, Record};
use super::stack::{self, Backtrace};
use crate::diag::text::Bytes;
use crate::raw::Ptr;
use crate::sys::symbols::Symbol;
use crate::sys::thread::Thread;
use crate::sys::{clock, process};

/// This process's own. Its set is of addresses, so that a repeat costs no search for names.
static OWN: Findings = Findings::new();

/// The thread that is printing a report, or zero.
static PRINTER: AtomicUsize = AtomicUsize::new(0);

/// A report is slow, and another thread could meanwhile free what the reported call goes on to use.
/// So that one pauses here, but for a second at most, since the report may be waiting for it.
pub fn await_printer() {
    for _ in 0..1000 {
        if [0, Thread::current().number()].contains(&PRINTER.load(Relaxed)) {
            return;
        }
        clock::sleep(1);
    }
    PRINTER.store(0, Relaxed);
}

/// Those of the whole run, if there is a launcher.
fn findings() -> &'static Findings {
    crate::diag::run().map_or(&OWN, |run| &run.findings)
}

/// A mistake, and the object that it was made with. It is good while the registry is locked.
#[derive(Clone, Copy)]
pub struct Finding(&'static Mistake, Result<Ptr<Record>, (Class, usize)>);

pub trait Blame {
    fn about(&'static self, record: Ptr<Record>) -> Option<Finding>;

    /// For an object of which there is no record.
    fn at(&'static self, class: Class, address: usize) -> Option<Finding>;
}

impl Blame for Mistake {
    fn about(&'static self, record: Ptr<Record>) -> Option<Finding> {
        (!record.is_ignored.get()).then_some(Finding(self, Ok(record)))
    }

    fn at(&'static self, class: Class, address: usize) -> Option<Finding> {
        Some(Finding(self, Err((class, address))))
    }
}

impl Finding {
    pub fn is(self, mistake: &Mistake) -> bool {
        core::ptr::eq(self.0, mistake)
    }

    pub fn into_report(self, site: Site) -> Report {
        let description = match self.1 {
            Ok(record) => {
                // If this is suppressed, all that follows from it must be too.
                record.is_ignored.set(self.0.severity == Severity::Fatal);
                record.description.clone()
            }
            Err((class, address)) => Description { class, address, ..Description::default() },
        };
        Report::new(self.0, description, site)
    }
}

/// Where a mistake came to light.
#[derive(Clone, Copy)]
pub enum Site {
    /// In the very call that made it.
    Misused,
    Noticed,
    /// As the callback at this address returned.
    After(usize),
    /// When the object's life was over.
    Exit,
}

pub struct Report {
    mistake: &'static Mistake,
    object: Description,
    site: Site,
    stack: Backtrace,
}

impl Report {
    pub fn new(mistake: &'static Mistake, object: Description, site: Site) -> Self {
        let mut stack = Backtrace::default();
        match site {
            Site::After(function @ 1..) => stack[0] = function + 1,
            Site::Exit => {}
            _ => stack = stack::backtrace(),
        }
        Self { mistake, object, site, stack }
    }

    /// Prints it, with whatever `details` adds, and aborts if it must.
    pub fn print(&self, details: &dyn Fn(&mut Output)) {
        let Mistake { kind, severity, .. } = *self.mistake;
        let aborts =
            severity == Severity::Fatal || severity == Severity::Error && !options().keep_going;
        let addresses = self.stacks().into_iter().flatten();
        let addresses = addresses.fold(self.seed(), |sum, at| hash(sum, &at.to_ne_bytes()));
        // A repeat of one that aborts was suppressed.
        if !options().is_checking || !OWN.seen.insert(addresses) {
            return;
        }
        PRINTER.store(Thread::current().number(), Relaxed);
        let (key, name) = self.identify();
        let (findings, is_suppressed) = (findings(), self.is_suppressed());
        let is_new = findings.seen.insert(key ^ u64::from(is_suppressed));
        let count = match severity {
            _ if is_suppressed => &findings.suppressed,
            Severity::Warning => &findings.warnings,
            _ => &findings.errors,
        };
        count.fetch_add(is_new.into(), Relaxed);
        if is_new && !is_suppressed {
            let name = Bytes(if name.is_empty() { b"*" } else { &name });
            output::compose(&output::print, &|out| {
                self.describe(out);
                details(out);
                out.line(format_args!("  fix: {}", self.mistake.fix));
                out.line(format_args!("  to suppress: {kind}:{name}"));
                if aborts && options().keep_going {
                    out.line(format_args!("  cannot keep going: that would corrupt memory"));
                }
            });
        }
        PRINTER.store(0, Relaxed);
        if aborts && !is_suppressed {
            print_count();
            process::abort();
        }
    }

    /// The stack that is to blame, and the one that made the object.
    fn stacks(&self) -> [Backtrace; 2] {
        let culprit = match self.site {
            Site::Misused | Site::After(1..) => self.stack,
            Site::Exit if self.object.is_closed() => self.object.closed.get(),
            _ => self.object.made,
        };
        [culprit, self.object.made]
    }

    fn seed(&self) -> u64 {
        hash(0, self.mistake.what.as_bytes())
    }

    /// A hash that is the same in every process, and the name to suppress it by. Both come from the
    /// program's innermost frames, of which a tail call may have left none.
    fn identify(&self) -> (u64, ArrayVec<u8, MAX_NAME>) {
        let (mut key, mut name) = (self.seed(), ArrayVec::new());
        for stack in &self.stacks() {
            let mut is_first = true;
            output::for_each_frame(stack, &mut |symbol| {
                if !output::is_export(symbol) && core::mem::take(&mut is_first) {
                    key = hash(hash(key, symbol.object), &symbol.offset.to_ne_bytes());
                    if name.is_empty() {
                        let found = short_name(symbol).unwrap_or(symbol.object);
                        name.extend(found.iter().copied().take(MAX_NAME - 1));
                        name.extend((found.len() > name.len()).then_some(b'*'));
                    }
                }
            });
        }
        (key, name)
    }

    fn is_suppressed(&self) -> bool {
        let covering = || {
            suppressions::parse(options().suppressions)
                .flatten()
                .filter(|it| it.covers(self.mistake))
        };
        let mut is_suppressed = covering().any(|it| it.matches(b""));
        if covering().next().is_some() {
            for stack in [&self.stack, &self.object.made, &self.object.closed.get()] {
                output::for_each_frame(stack, &mut |symbol| {
                    let mut names = short_name(symbol).into_iter().chain([symbol.object]);
                    is_suppressed |= names.any(|name| covering().any(|it| it.matches(name)));
                });
            }
        }
        is_suppressed
    }

    fn describe(&self, out: &mut Output) {
        let Mistake { severity, what, .. } = *self.mistake;
        let label = if severity == Severity::Warning { "warning" } else { "error" };
        out.line(format_args!("{label}: {what}"));
        if options().log.is_some() {
            out.line(format_args!("  in {}", super::timeout::process_name(process::own_id())));
        }
        out.describe("", &self.object, "");
        let title = match self.site {
            Site::Misused => "misused in",
            Site::After(1..) => "noticed after the callback",
            _ => "noticed in",
        };
        out.stack(title, &self.stack);
    }
}

/// The function's name, without a C++ one's parameters or the compiler's suffix, as in ".part.0".
fn short_name<'a>(symbol: &Symbol<'a>) -> Option<&'a [u8]> {
    let name = symbol.function?.to_bytes();
    let is_end = |at: &usize| match name[*at..] {
        [b'(', ..] => !name[*at..].starts_with(b"(anonymous"),
        [byte, ..] => byte == b'.' || byte == b'#',
        [] => false,
    };
    Some(&name[..(1..name.len()).find(is_end).unwrap_or(name.len())])
}

/// FNV-1a.
fn hash(so_far: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(so_far, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3))
}

/// Without a launcher, a process that had findings counts them itself. Returns whether it did.
pub fn print_count() -> bool {
    if OWN.any() {
        output::compose(&output::print, &|out| out.line(format_args!("{OWN}")));
    }
    OWN.any()
}

/// In the child of a `fork()`.
pub fn forget_parent() {
    PRINTER.store(0, Relaxed);
    OWN.reset_counts();
}
