//! The program and its libraries, as the dynamic loader has mapped them.

#![cfg_attr(not(test), no_std)]

mod symbols;

use core::ffi::{CStr, c_int, c_void};
use core::ops::Range;
use core::slice;

use elf::abi;
use elf::dynamic::DynamicTable;
use elf::endian::NativeEndian;
use elf::file::Class::ELF64;
use elf::parse::ParseAt;
use elf::relocation::{Rela, RelaIterator};
use libc::{Elf64_Phdr, dl_phdr_info};

use symbols::Hash;
pub use symbols::{Export, Symbols};

/// Visits each object, oldest first. None can be unloaded meanwhile.
pub fn for_each<F: FnMut(&dl_phdr_info)>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&dl_phdr_info)>(
        info: *mut dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid description, and the closure from below.
        unsafe { (*visit.cast::<F>())(&*info) };
        0
    }
    // SAFETY: the closure outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), (&raw mut visit).cast()) };
}

pub struct Object<'a> {
    /// The program's is empty under glibc.
    pub path: &'a CStr,
    base: usize,
    segments: &'a [Elf64_Phdr],
}

impl<'a> Object<'a> {
    /// # Safety
    ///
    /// `info` is from the loader, and the object stays loaded for `'a`.
    pub unsafe fn new(info: &dl_phdr_info) -> Self {
        // SAFETY: the name and the headers last as long as the object.
        unsafe {
            Self {
                path: if info.dlpi_name.is_null() { c"" } else { CStr::from_ptr(info.dlpi_name) },
                base: info.dlpi_addr as usize,
                segments: slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
            }
        }
    }

    fn span(&self, segment: &Elf64_Phdr) -> Range<usize> {
        let start = self.base.wrapping_add(segment.p_vaddr as usize);
        start..start + segment.p_memsz as usize
    }

    /// The loaded segment that holds an address, and its `PF_` flags.
    pub fn segment_at(&self, address: usize) -> Option<(Range<usize>, u32)> {
        let loaded = self.segments.iter().filter(|segment| segment.p_type == abi::PT_LOAD);
        loaded
            .map(|segment| (self.span(segment), segment.p_flags))
            .find(|(span, _)| span.contains(&address))
    }

    /// The bytes from an address to the end of its segment.
    pub fn bytes_from(&self, address: usize) -> Option<&'a [u8]> {
        let (span, _) = self.segment_at(address).filter(|(_, flags)| flags & abi::PF_R != 0)?;
        // SAFETY: the segment is mapped and readable.
        Some(unsafe { slice::from_raw_parts(address as *const u8, span.end - address) })
    }

    /// The contents of the segment of a `PT_` type.
    pub fn segment(&self, kind: u32) -> Option<&'a [u8]> {
        let span = self.span(self.segments.iter().find(|segment| segment.p_type == kind)?);
        self.bytes_from(span.start)?.get(..span.len())
    }

    fn dynamic_value(&self, tag: i64) -> Option<usize> {
        let entries = DynamicTable::new(NativeEndian, ELF64, self.segment(abi::PT_DYNAMIC)?);
        let mut entries = entries.iter().take_while(|entry| entry.d_tag != abi::DT_NULL);
        Some(entries.find(|entry| entry.d_tag == tag)?.d_val() as usize)
    }

    /// The table that a `DT_` tag points to, and the rest of its segment.
    fn table(&self, tag: i64) -> Option<&'a [u8]> {
        // glibc has added the base, except in a read-only dynamic section. musl never does.
        let address = self.dynamic_value(tag)?;
        self.bytes_from(address).or_else(|| self.bytes_from(self.base.wrapping_add(address)))
    }

    pub fn symbols(&self) -> Option<Symbols<'a>> {
        let hash = match self.table(abi::DT_GNU_HASH) {
            Some(bytes) => Hash::Gnu(bytes),
            None => Hash::SysV(self.table(abi::DT_HASH)?),
        };
        let (table, names) = (self.table(abi::DT_SYMTAB)?, self.table(abi::DT_STRTAB)?);
        Some(Symbols { base: self.base, table, names, hash })
    }

    pub fn soname(&self) -> Option<&'a CStr> {
        let names = self.table(abi::DT_STRTAB)?;
        CStr::from_bytes_until_nul(names.get(self.dynamic_value(abi::DT_SONAME)?..)?).ok()
    }

    /// The index of each symbol that the object asks the loader for.
    pub fn relocated_symbols(&self) -> impl Iterator<Item = u32> {
        // Relative relocations, which name no symbol, come first and are most of them.
        let relative = self.dynamic_value(abi::DT_RELACOUNT).unwrap_or(0) * Rela::size_for(ELF64);
        [(abi::DT_JMPREL, 0, abi::DT_PLTRELSZ), (abi::DT_RELA, relative, abi::DT_RELASZ)]
            .into_iter()
            .filter_map(|(table, skip, size)| {
                self.table(table)?.get(skip..self.dynamic_value(size)?)
            })
            .flat_map(|bytes| RelaIterator::new(NativeEndian, ELF64, bytes))
            .map(|relocation| relocation.r_sym)
    }

    /// Whether the object asks the loader for a symbol, which a preloaded library then supplies.
    pub fn has_relocation_for(&self, symbol: &Export) -> bool {
        self.relocated_symbols().any(|index| index == symbol.index)
    }
}
