//! Walking the calling thread's stack.
//!
//! libgcc's unwinder trusts what it finds, and crashes on the junk above a coroutine's first frame.
//! This one reads the stack through a [`MemoryReader`], and follows only the three registers that
//! lead to the caller.

mod eh_frame;

use loaded_objects::Object;

use super::memory::MemoryReader;
use super::process::loader_lock;
use crate::sys::Lock;

const MAX_FRAMES: usize = 256;

/// A larger frame is taken for the gap between two stacks.
const MAX_FRAME_SIZE: usize = 256 << 10;

/// Rules by return address. One that outlives its library makes for a wrong stack, and no worse.
static CACHE: Lock<[(usize, Rule); 1021]> = Lock::new([(0, Rule::OUTERMOST); _]);

/// One function's part of the stack.
#[derive(Clone, Copy)]
pub struct Frame {
    pub start: usize,
    pub end: usize,
    /// Where its return address is kept.
    pub return_slot: usize,
    pub return_address: usize,
    /// Unwinding tables led here, without a guess or a change of stacks.
    pub is_exact: bool,
}

/// How to get from a frame to its caller's. The saved registers' offsets are from the frame's end.
#[derive(Clone, Copy)]
struct Rule {
    ends_from_fp: bool,
    end: i32,
    return_address: Option<i32>,
    fp: Option<i32>,
    is_guess: bool,
}

impl Rule {
    const OUTERMOST: Self =
        Self { ends_from_fp: false, end: 0, return_address: None, fp: None, is_guess: false };

    /// For code that has no tables, such as a JIT compiler's.
    const FRAME_POINTER: Self = Self {
        ends_from_fp: true,
        end: 16,
        return_address: Some(-8),
        fp: Some(-16),
        is_guess: true,
    };
}

/// Shows `visit` each frame, innermost first, for as long as it returns true.
#[inline(never)] // The registers must be those of a frame that stays.
pub fn walk(visit: &mut dyn FnMut(Frame) -> bool) {
    let (mut pc, mut sp, mut fp) = arch::registers();
    let (mut reader, mut is_exact) = (MemoryReader::default(), true);
    let mut step = || {
        let rule = cached_rule(pc);
        let end = if rule.ends_from_fp { fp } else { sp }.checked_add_signed(rule.end as isize)?;
        let return_slot = end.checked_add_signed(rule.return_address? as isize)?;
        is_exact &= end.checked_sub(sp)? <= MAX_FRAME_SIZE && !rule.is_guess;
        pc = arch::strip(reader.word(return_slot)? as usize);
        if let Some(offset) = rule.fp {
            fp = reader.word(end.checked_add_signed(offset as isize)?)? as usize;
        }
        let frame = Frame { start: sp, end, return_slot, return_address: pc, is_exact };
        sp = end;
        (pc != 0 && frame.start < end).then_some(frame)
    };
    _ = (0..MAX_FRAMES).all(|_| step().is_some_and(&mut *visit));
}

/// An address in the caller's frame. That of a variable may not be, as under AddressSanitizer.
#[inline(always)]
pub fn stack_pointer() -> usize {
    arch::registers().1
}

impl Frame {
    /// False once the stack has been used for something else.
    pub fn is_intact(&self, reader: &mut MemoryReader) -> bool {
        reader.word(self.return_slot).map(|it| arch::strip(it as usize))
            == Some(self.return_address)
    }
}

/// The lock is only tried, for the sake of signal handlers and of the child of a `fork()`.
fn cached_rule(pc: usize) -> Rule {
    let Some(mut cache) = CACHE.try_lock() else { return find_rule(pc) };
    let index = pc % cache.len();
    if cache[index].0 != pc {
        cache[index] = (pc, find_rule(pc));
    }
    cache[index].1
}

fn find_rule(return_address: usize) -> Rule {
    // The call may be the last instruction of its function.
    let (pc, mut rule) = (return_address - 1, None);
    if loader_lock::can_be_taken() {
        loaded_objects::for_each(|info| {
            // SAFETY: nothing is unloaded during the visit.
            rule = rule.or_else(|| eh_frame::find(&unsafe { Object::new(info) }, pc));
        });
    }
    rule.unwrap_or(Rule::FRAME_POINTER)
}

#[cfg(target_arch = "x86_64")]
mod arch {
    pub const SP: gimli::Register = gimli::X86_64::RSP;
    pub const FP: gimli::Register = gimli::X86_64::RBP;
    pub const RETURN_ADDRESS: gimli::Register = gimli::X86_64::RA;

    /// The program counter, the stack pointer and the frame pointer.
    #[inline(always)]
    pub fn registers() -> (usize, usize, usize) {
        let (pc, sp, fp);
        // SAFETY: it only copies registers.
        unsafe {
            core::arch::asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp",
                out("rax") pc, out("rcx") sp, out("rdx") fp, options(nomem, nostack));
        }
        (pc, sp, fp)
    }

    pub fn strip(return_address: usize) -> usize {
        return_address
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    pub const SP: gimli::Register = gimli::AArch64::SP;
    pub const FP: gimli::Register = gimli::AArch64::X29;
    pub const RETURN_ADDRESS: gimli::Register = gimli::AArch64::X30;

    /// The program counter, the stack pointer and the frame pointer.
    #[inline(always)]
    pub fn registers() -> (usize, usize, usize) {
        let (pc, sp, fp);
        // SAFETY: it only copies registers.
        unsafe {
            core::arch::asm!("adr x0, . + 4", "mov x1, sp", "mov x2, x29",
                out("x0") pc, out("x1") sp, out("x2") fp, options(nomem, nostack));
        }
        (pc, sp, fp)
    }

    /// Drops the signature that pointer authentication adds.
    pub fn strip(return_address: usize) -> usize {
        return_address & ((1 << 48) - 1)
    }
}

#[cfg(all(test, target_env = "gnu"))]
#[test]
fn finds_the_callers_that_libgcc_finds() {
    let (mut ours, mut theirs) = (Vec::new(), [core::ptr::null_mut(); MAX_FRAMES]);
    walk(&mut |frame| {
        ours.push(frame.return_address);
        frame.is_exact
    });
    // SAFETY: the array has that many entries.
    let count = unsafe { libc::backtrace(theirs.as_mut_ptr(), MAX_FRAMES as _) } as usize;
    // Each starts with its own call from this function.
    assert!(count > 5);
    assert_eq!(ours[1..], theirs[1..count].iter().map(|it| it.addr()).collect::<Vec<_>>());
}
