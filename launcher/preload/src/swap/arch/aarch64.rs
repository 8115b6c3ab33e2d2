//! Machine code for AArch64.

use core::ffi::c_int;
use core::ops::Range;

use elf::abi;

use loaded_objects::Object;

pub const JUMP_SIZE: usize = 4;
pub const JUMP_REACH: usize = (128 << 20) - 4;

/// Where BTI lets an indirect call land.
pub const LANDING_PAD: [u8; 4] = BTI_C.to_le_bytes();

const B: u32 = 0x1400_0000;
const BL: u32 = 0x9400_0000;
const DISTANCE: u32 = 0x03ff_ffff;
const BTI_C: u32 = 0xd503_245f;
const BTI_JC: u32 = 0xd503_24df;
const PACIASP: u32 = 0xd503_233f;
const PACIBSP: u32 = 0xd503_237f;
const NOP: u32 = 0xd503_201f;

fn instruction(code: &[u8]) -> Option<u32> {
    code.first_chunk().copied().map(u32::from_le_bytes)
}

/// The two that sign the return address count too. They cannot stay: nothing would remove the
/// signature.
pub fn starts_with_landing_pad(code: &[u8]) -> bool {
    matches!(instruction(code), Some(BTI_C | BTI_JC | PACIASP | PACIBSP))
}

pub fn jump(from: usize, to: usize) -> [u8; JUMP_SIZE] {
    (B | (to.wrapping_sub(from) >> 2) as u32 & DISTANCE).to_le_bytes()
}

/// Code that jumps to the address in the eight bytes after it, through the register that the ABI
/// keeps for this.
pub const TRAMPOLINE: [u8; 8] = 0xd61f_0200_5800_0050_u64.to_le_bytes(); // ldr x16, .+8; br x16

/// Where `code` leads, if it starts with a direct call or jump.
pub fn branch_target(code: &[u8]) -> Option<usize> {
    let branch = instruction(code).filter(|word| matches!(word & !DISTANCE, B | BL))?;
    let distance = (branch << 6) as i32 >> 4;
    Some(code.as_ptr().addr().wrapping_add_signed(distance as isize))
}

/// The size of the instruction that `code` starts with, if it is one that fills gaps.
pub fn padding_size(code: &[u8]) -> Option<usize> {
    matches!(instruction(code)?, NOP | 0).then_some(4)
}

/// What the loader added to `PROT_EXEC` for the object's code.
pub fn extra_protection(object: &Object) -> c_int {
    const HWCAP2_BTI: u64 = 1 << 17;
    const PROT_BTI: c_int = 0x10;
    // After the note's 16-byte header, each property starts a row of eight bytes with its type.
    // This one has its bits in the next row.
    let rows = object.segment(abi::PT_GNU_PROPERTY).unwrap_or_default().chunks(8).skip(2);
    let features = rows
        .map(instruction)
        .skip_while(|&word| word != Some(abi::GNU_PROPERTY_AARCH64_FEATURE_1_AND))
        .nth(1);
    let is_marked = features.flatten().unwrap_or(0) & abi::GNU_PROPERTY_AARCH64_FEATURE_1_BTI != 0;
    // SAFETY: takes no pointer.
    if is_marked && unsafe { libc::getauxval(libc::AT_HWCAP2) } & HWCAP2_BTI != 0 {
        PROT_BTI
    } else {
        0
    }
}

/// # Safety
///
/// The range is mapped.
pub unsafe fn flush_instruction_cache(code: Range<usize>) {
    #[link(name = "gcc", kind = "static", modifiers = "-bundle")]
    unsafe extern "C" {
        fn __clear_cache(start: usize, end: usize);
    }
    // SAFETY: the caller vouches for the range.
    unsafe { __clear_cache(code.start, code.end) }
}
