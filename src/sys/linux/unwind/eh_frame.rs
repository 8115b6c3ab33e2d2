//! Reading DWARF's call frame information, as the Linux Standard Base lays it out.
//!
//! It takes only the encodings that linkers emit, and follows only three registers. `gimli` does
//! all of it, but would add 15 KiB to the library.

use super::{Rule, arch};

/// Version 1; a relative 32-bit pointer; a 32-bit count; a table of 32-bit offsets.
const INDEX_FORMAT: [u8; 4] = [1, 0x1b, 0x03, 0x3b];

/// The rule at `pc`, by the `.eh_frame_hdr` at `index`. `bytes_at` gives an address's bytes, up to
/// the end of their segment.
pub fn find<'a>(
    pc: usize,
    index: usize,
    bytes_at: &dyn Fn(usize) -> Option<&'a [u8]>,
) -> Option<Rule> {
    let mut header = Reader(bytes_at(index)?.strip_prefix(&INDEX_FORMAT)?.get(4..)?);
    let count = header.fixed(4)?;
    let (table, _) = header.take(count * 8)?.0.as_chunks::<8>();
    let address = |entry: &[u8; 8], half: usize| {
        index.wrapping_add_signed(i32::from_le_bytes(entry.as_chunks().0[half]) as isize)
    };
    let entry = &table[table.partition_point(|it| address(it, 0) <= pc).checked_sub(1)?];
    let (offset, fde_address) = (pc - address(entry, 0), address(entry, 1));

    let mut fde = Reader(bytes_at(fde_address)?).entry()?;
    let mut cie = Reader(bytes_at((fde_address + 4).checked_sub(fde.fixed(4)?)?)?).entry()?;
    let (_start, len) = (fde.fixed(4)?, fde.fixed(4)? as i32);
    let (_id, _version) = (cie.fixed(4)?, cie.fixed(1)?);
    // "z" means that both entries say how long their augmentation is.
    if offset >= usize::try_from(len).ok()? || !cie.0.starts_with(b"z") {
        return None;
    }
    while cie.fixed(1)? != 0 {}
    let (code_unit, data_unit, _return_register) = (cie.unsigned()?, cie.signed()?, cie.fixed(1)?);

    let (mut rule, mut remembered, mut location) = (Rule::OUTERMOST, Rule::OUTERMOST, 0_usize);
    for mut code in [cie, fde] {
        code.block()?;
        while let Some(opcode) = code.fixed(1).filter(|_| location <= offset) {
            let mut advance =
                |by: usize| location = location.saturating_add(by.wrapping_mul(code_unit));
            let scaled = |offset: isize| offset.checked_mul(data_unit)?.try_into().ok();
            match opcode {
                0x40..0x80 => advance(opcode - 0x40), // advance_loc
                0x02..=0x04 => advance(code.fixed(1 << (opcode - 2))?), // advance_loc1, 2 and 4
                0x80..0xc0 => rule.save(opcode - 0x80, scaled(code.unsigned()? as _)), // offset
                0x05 => rule.save(code.unsigned()?, scaled(code.unsigned()? as _)), // offset_extended
                0x11 => rule.save(code.unsigned()?, scaled(code.signed()?)), // offset_extended_sf
                0xc0.. => rule.save(opcode - 0xc0, None),                    // restore
                0x06..=0x08 => rule.save(code.unsigned()?, None), // restore_extended, undefined, same_value
                0x0a => remembered = rule,                        // remember_state
                0x0b => rule = remembered,                        // restore_state
                0x0c..=0x0e => {
                    // def_cfa, def_cfa_register, def_cfa_offset
                    if opcode != 0x0e {
                        let base =
                            code.unsigned().filter(|it| [arch::SP, arch::FP].contains(it))?;
                        rule.ends_from_fp = base == arch::FP;
                    }
                    if opcode != 0x0d {
                        rule.end = code.unsigned()?.try_into().ok()?;
                    }
                }
                0x2e => _ = code.unsigned()?, // GNU_args_size
                0x00 | 0x2d => {}             // nop, AARCH64_negate_ra_state
                _ => return None,
            }
        }
    }
    Some(rule)
}

impl Rule {
    fn save(&mut self, register: usize, offset: Option<i32>) {
        match register {
            arch::RETURN_ADDRESS => self.return_address = offset,
            arch::FP => self.fp = offset,
            _ => {}
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take(&mut self, len: usize) -> Option<Self> {
        self.0.split_off(..len).map(Self)
    }

    fn fixed(&mut self, len: usize) -> Option<usize> {
        Some(self.take(len)?.0.iter().rfold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    /// LEB128, and how many bits it has.
    fn variable(&mut self) -> Option<(usize, usize)> {
        let len = 1 + self.0.iter().take(9).position(|byte| byte & 0x80 == 0)?;
        let bytes = self.take(len)?.0.iter();
        Some((bytes.rfold(0, |number, byte| number << 7 | usize::from(byte & 0x7f)), len * 7))
    }

    fn unsigned(&mut self) -> Option<usize> {
        Some(self.variable()?.0)
    }

    fn signed(&mut self) -> Option<isize> {
        self.variable().map(|(number, bits)| (number << (64 - bits)) as isize >> (64 - bits))
    }

    fn entry(mut self) -> Option<Self> {
        self.fixed(4).and_then(|len| self.take(len))
    }

    fn block(&mut self) -> Option<Self> {
        self.unsigned().and_then(|len| self.take(len))
    }
}
