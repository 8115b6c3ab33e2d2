//! The program and its libraries, as the dynamic loader has mapped them.

use core::ffi::{CStr, c_int, c_void};
use core::ops::Range;
use core::slice;

use elf::abi;
use elf::dynamic::DynamicTable;
use elf::endian::NativeEndian;
use elf::file::Class::ELF64;
use elf::hash::{GnuHashTable, SysVHashTable};
use elf::parse::ParsingTable;
use elf::relocation::RelaIterator;
use elf::string_table::StringTable;
use elf::symbol::{Symbol, SymbolTable};
use libc::{Elf64_Phdr, dl_phdr_info};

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
        Some(Symbols {
            base: self.base,
            table: SymbolTable::new(NativeEndian, ELF64, self.table(abi::DT_SYMTAB)?),
            names: self.table(abi::DT_STRTAB)?,
            hash: match self.table(abi::DT_GNU_HASH) {
                Some(bytes) => Hash::Gnu(bytes),
                None => Hash::SysV(self.table(abi::DT_HASH)?),
            },
        })
    }

    /// Whether the object asks the loader for a symbol, which a preloaded library then supplies.
    pub fn has_relocation_for(&self, symbol: &Export) -> bool {
        [(abi::DT_JMPREL, abi::DT_PLTRELSZ), (abi::DT_RELA, abi::DT_RELASZ)]
            .into_iter()
            .filter_map(|(table, size)| self.table(table)?.get(..self.dynamic_value(size)?))
            .flat_map(|bytes| RelaIterator::new(NativeEndian, ELF64, bytes))
            .any(|relocation| relocation.r_sym == symbol.index)
    }
}

/// An object's dynamic symbols.
pub struct Symbols<'a> {
    base: usize,
    table: SymbolTable<'a, NativeEndian>,
    names: &'a [u8],
    hash: Hash<'a>,
}

enum Hash<'a> {
    Gnu(&'a [u8]),
    SysV(&'a [u8]),
}

pub struct Export {
    pub index: u32,
    pub address: usize,
    pub size: usize,
    pub is_function: bool,
}

impl<'a> Symbols<'a> {
    pub fn export(&self, name: &[u8]) -> Option<Export> {
        let (table, names) = (&self.table, &StringTable::new(self.names));
        let found = match self.hash {
            Hash::Gnu(bytes) => {
                GnuHashTable::new(NativeEndian, ELF64, bytes).ok()?.find(name, table, names)
            }
            Hash::SysV(bytes) => {
                SysVHashTable::new(NativeEndian, ELF64, bytes).ok()?.find(name, table, names)
            }
        };
        let (index, symbol) = found.ok()??;
        self.defined(index, &symbol)
    }

    /// The exports whose names start with `uv_`.
    pub fn uv_exports(&self) -> impl Iterator<Item = (&'a [u8], Export)> {
        self.first(self.count()).filter_map(|(index, symbol)| {
            self.name_onwards(&symbol).strip_prefix(b"uv_")?;
            let name = CStr::from_bytes_until_nul(self.name_onwards(&symbol)).ok()?;
            Some((name.to_bytes(), self.defined(index, &symbol)?))
        })
    }

    pub fn imports(&self, name: &CStr) -> bool {
        // A GNU hash table leaves out the imports, which come first.
        let count = match self.hash {
            Hash::Gnu(bytes) => words(bytes).get(1).ok().map(|first| first as usize),
            Hash::SysV(_) => self.count(),
        };
        self.first(count).any(|(_, symbol)| {
            symbol.is_undefined()
                && self.name_onwards(&symbol).starts_with(name.to_bytes_with_nul())
        })
    }

    /// Only the hash table tells how many symbols there are.
    pub fn count(&self) -> Option<usize> {
        let bytes = match self.hash {
            Hash::SysV(bytes) => return Some(words(bytes).get(1).ok()? as usize),
            Hash::Gnu(bytes) => bytes,
        };
        let header = GnuHashTable::new(NativeEndian, ELF64, bytes).ok()?.hdr;
        let buckets = bytes.get(size_of::<[u32; 4]>() + header.nbloom as usize * 8..)?;
        let (buckets, chains) = buckets.split_at_checked(header.nbucket as usize * 4)?;
        let last_chain = words(buckets).iter().max()? as usize;
        let links = chains.get(last_chain.checked_sub(header.table_start_idx as usize)? * 4..)?;
        Some(last_chain + words(links).iter().position(|hash| hash & 1 != 0)? + 1)
    }

    fn first(&self, count: Option<usize>) -> impl Iterator<Item = (usize, Symbol)> {
        self.table.iter().take(count.unwrap_or(0)).enumerate()
    }

    /// Not cut at its end, since to measure each of Node.js's 90,000 names would take too long.
    fn name_onwards(&self, symbol: &Symbol) -> &'a [u8] {
        self.names.get(symbol.st_name as usize..).unwrap_or_default()
    }

    fn defined(&self, index: usize, symbol: &Symbol) -> Option<Export> {
        (!symbol.is_undefined()).then(|| Export {
            index: index as u32,
            address: self.base.wrapping_add(symbol.st_value as usize),
            size: symbol.st_size as usize,
            is_function: symbol.st_symtype() == abi::STT_FUNC,
        })
    }
}

fn words(bytes: &[u8]) -> ParsingTable<'_, NativeEndian, u32> {
    ParsingTable::new(NativeEndian, ELF64, bytes)
}
