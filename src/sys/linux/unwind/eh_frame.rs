//! Finding a frame's rule in an object's unwinding tables.

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, NativeEndian, Register, RegisterRule,
    UnwindContext, UnwindContextStorage, UnwindSection, UnwindTableRow, Vendor,
};
use loaded_objects::Object;

use super::{Rule, arch};

struct OnStack;

impl UnwindContextStorage<usize> for OnStack {
    /// AArch64's callees save up to 20 registers.
    type Rules = [(Register, RegisterRule<usize>); 24];
    type Stack = [UnwindTableRow<usize, Self>; 3];
}

pub fn find(object: &Object, pc: usize) -> Option<Rule> {
    object.segment_at(pc)?;
    let header = object.segment(libc::PT_GNU_EH_FRAME)?;
    let bases = BaseAddresses::default().set_eh_frame_hdr(header.as_ptr() as u64);
    let header = EhFrameHdr::new(header, NativeEndian).parse(&bases, 8).ok()?;
    let start = header.eh_frame_ptr().direct().ok()?;
    let mut frames = EhFrame::new(object.bytes_from(start as usize)?, NativeEndian);
    frames.set_vendor(Vendor::AArch64);
    let (bases, mut context) = (bases.set_eh_frame(start), UnwindContext::<_, OnStack>::new_in());
    let row = (header.table()?)
        .unwind_info_for_address(&frames, &bases, &mut context, pc as u64, EhFrame::cie_from_offset)
        .ok()?;

    let CfaRule::RegisterAndOffset { register: base @ (arch::SP | arch::FP), offset } = *row.cfa()
    else {
        return None;
    };
    let saved = |register| match row.register(register)? {
        RegisterRule::Offset(offset) => offset.try_into().ok(),
        _ => None,
    };
    Some(Rule {
        ends_from_fp: base == arch::FP,
        end: offset.try_into().ok()?,
        return_address: saved(arch::RETURN_ADDRESS),
        fp: saved(arch::FP),
        is_guess: false,
    })
}
