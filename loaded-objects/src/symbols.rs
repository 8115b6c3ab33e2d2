//! An object's dynamic symbols.
//!
//! Node.js has up to 90,000. Scans read the tables in place, ten times as fast as parsing them.

use core::ffi::CStr;

use elf::abi::{SHN_UNDEF, STT_FUNC};
use elf::endian::NativeEndian;
use elf::file::Class::ELF64;
use elf::hash::{GnuHashTable, SysVHashTable};
use elf::string_table::StringTable;
use elf::symbol::SymbolTable;
use libc::Elf64_Sym;

/// The loader is not told where the tables end, so each runs to the end of its segment.
pub struct Symbols<'a> {
    pub(crate) base: usize,
    pub(crate) table: &'a [u8],
    pub(crate) names: &'a [u8],
    pub(crate) hash: Hash<'a>,
}

pub(crate) enum Hash<'a> {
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
        let table = &SymbolTable::new(NativeEndian, ELF64, self.table);
        let names = &StringTable::new(self.names);
        let found = match self.hash {
            Hash::Gnu(bytes) => {
                GnuHashTable::new(NativeEndian, ELF64, bytes).ok()?.find(name, table, names)
            }
            Hash::SysV(bytes) => {
                SysVHashTable::new(NativeEndian, ELF64, bytes).ok()?.find(name, table, names)
            }
        };
        self.export_at(found.ok()??.0)
    }

    /// The exports whose names start with `uv_`.
    pub fn uv_exports(&self) -> impl Iterator<Item = (&'a [u8], Export)> {
        let all = self.first(self.count()).iter().enumerate();
        all.filter(|(_, symbol)| matches!(self.name_onwards(symbol), [b'u', b'v', b'_', ..]))
            .filter_map(|(index, symbol)| {
                let name = CStr::from_bytes_until_nul(self.name_onwards(symbol)).ok()?;
                Some((name.to_bytes(), self.export_at(index)?))
            })
    }

    pub fn imports(&self, name: &CStr) -> bool {
        // A GNU hash table leaves out the imports, which come first.
        let count = match self.hash {
            Hash::Gnu(bytes) => words(bytes).get(1).map(|&first| first as usize),
            Hash::SysV(_) => self.count(),
        };
        (0..count.unwrap_or(0)).any(|index| self.is_import(index, name))
    }

    pub fn is_import(&self, index: usize, name: &CStr) -> bool {
        self.entries().get(index).is_some_and(|symbol| {
            symbol.st_shndx == SHN_UNDEF
                && self.name_onwards(symbol).starts_with(name.to_bytes_with_nul())
        })
    }

    /// Only the hash table tells how many symbols there are.
    pub fn count(&self) -> Option<usize> {
        let table = match self.hash {
            Hash::SysV(bytes) => return words(bytes).get(1).map(|&count| count as usize),
            Hash::Gnu(bytes) => words(bytes),
        };
        let (&[buckets, first, bloom, _], rest) = table.split_first_chunk()?;
        let (buckets, chains) =
            rest.get(2 * bloom as usize..)?.split_at_checked(buckets as usize)?;
        // Chains follow in the order of their buckets, and an odd hash ends each.
        let last_chain = *buckets.iter().rfind(|&&start| start != 0)?;
        let hashes = chains.get(last_chain.checked_sub(first)? as usize..)?;
        Some(last_chain as usize + hashes.iter().position(|hash| hash & 1 != 0)? + 1)
    }

    fn entries(&self) -> &'a [Elf64_Sym] {
        // SAFETY: any bytes are a valid symbol.
        unsafe { self.table.align_to() }.1
    }

    fn first(&self, count: Option<usize>) -> &'a [Elf64_Sym] {
        self.entries().get(..count.unwrap_or(0)).unwrap_or_default()
    }

    fn name_onwards(&self, symbol: &Elf64_Sym) -> &'a [u8] {
        self.names.get(symbol.st_name as usize..).unwrap_or_default()
    }

    fn export_at(&self, index: usize) -> Option<Export> {
        let symbol = self.entries().get(index).filter(|symbol| symbol.st_shndx != SHN_UNDEF)?;
        Some(Export {
            index: index as u32,
            address: self.base.wrapping_add(symbol.st_value as usize),
            size: symbol.st_size as usize,
            is_function: symbol.st_info & 0xf == STT_FUNC,
        })
    }
}

fn words(bytes: &[u8]) -> &[u32] {
    // SAFETY: any bytes are a valid word.
    unsafe { bytes.align_to() }.1
}
