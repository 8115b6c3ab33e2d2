//! Machine code for x86-64.

use core::ffi::c_int;
use core::ops::Range;

use loaded_objects::Object;

pub const JUMP_SIZE: usize = 5;
pub const JUMP_REACH: usize = i32::MAX as usize;

/// Where CET lets an indirect branch land.
pub const LANDING_PAD: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa]; // endbr64

const CALL: u8 = 0xe8;
const JMP: u8 = 0xe9;

pub fn starts_with_landing_pad(code: &[u8]) -> bool {
    code.starts_with(&LANDING_PAD)
}

pub fn jump(from: usize, to: usize) -> [u8; JUMP_SIZE] {
    let [a, b, c, d] = (to.wrapping_sub(from + JUMP_SIZE) as u32).to_le_bytes();
    [JMP, a, b, c, d]
}

/// Code that jumps to the address in the eight bytes after it.
pub const TRAMPOLINE: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc]; // jmp *2(%rip)

/// Where `code` leads, if it starts with a direct call or jump.
pub fn branch_target(code: &[u8]) -> Option<usize> {
    let [CALL | JMP, distance @ ..] = *code.first_chunk::<JUMP_SIZE>()? else { return None };
    let next = code.as_ptr().addr() + JUMP_SIZE;
    Some(next.wrapping_add_signed(i32::from_le_bytes(distance) as isize))
}

/// The size of the instruction that `code` starts with, if it is one that fills gaps.
pub fn padding_size(code: &[u8]) -> Option<usize> {
    let prefixes = code.iter().position(|byte| !matches!(byte, 0x66 | 0x2e))?;
    let size = match code.get(prefixes..)? {
        [0x90 | 0xcc, ..] => 1, // nop, int3
        [0x0f, 0x1f, 0x00, ..] => 3,
        [0x0f, 0x1f, 0x40, ..] => 4,
        [0x0f, 0x1f, 0x44, ..] => 5,
        [0x0f, 0x1f, 0x80, ..] => 7,
        [0x0f, 0x1f, 0x84, ..] => 8,
        _ => return None,
    };
    Some(prefixes + size)
}

/// What the loader added to `PROT_EXEC` for the object's code.
pub fn extra_protection(_: &Object) -> c_int {
    0
}

/// The processor keeps its instruction cache coherent.
pub unsafe fn flush_instruction_cache(_: Range<usize>) {}
