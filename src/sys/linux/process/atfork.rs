//! Finds out whether a caller of `uv_spawn` counts on `pthread_atfork` handlers.
//!
//! uvloop runs the user's `preexec_fn` in one, which may drop privileges, so it must get a real
//! `fork()` without being asked. Nearly every process has such handlers somewhere, in an allocator
//! or a TLS library that does not care about a child that execs. What marks uvloop is that one and
//! the same object both spawns and registers a handler, and that shows in what it imports.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use elf::abi;
use elf::dynamic::DynamicTable;
use elf::endian::NativeEndian;
use elf::file::Class::ELF64;
use elf::parse::ParseAt;
use elf::relocation::{Rela, RelaIterator};
use elf::symbol::{Symbol, SymbolTable};
use libc::dl_phdr_info;

use super::loader_lock;
use crate::raw::slice_from_c;

/// How many objects had ever been loaded when all were last found not to need `fork()`.
/// musl counts from 0.
static CLEARED: AtomicU64 = AtomicU64::new(u64::MAX);

struct Search {
    loads: u64,
    is_found: bool,
}

pub fn handlers_matter() -> bool {
    if !loader_lock::can_be_taken() {
        return true;
    }
    let mut search = Search { loads: 0, is_found: false };
    // SAFETY: `visit` gets the `Search` that it expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    if !search.is_found {
        CLEARED.store(search.loads, Relaxed);
    }
    search.is_found
}

/// Returns non-zero to end the search.
unsafe extern "C" fn visit(object: *mut dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
    // SAFETY: the loader passes a valid object, and `handlers_matter` a valid search.
    let (object, search) = unsafe { (Object(&*object), &mut *search.cast::<Search>()) };
    search.loads = object.0.dlpi_adds;
    if search.loads == CLEARED.load(Relaxed) {
        return 1;
    }
    search.is_found = object.needs_fork();
    search.is_found.into()
}

/// A loaded program or library. The loader's lock keeps it mapped while it is visited.
#[derive(Clone, Copy)]
struct Object<'a>(&'a dl_phdr_info);

impl<'a> Object<'a> {
    fn needs_fork(self) -> bool {
        if self.contains((&raw const CLEARED).addr() as u64) {
            // Linked statically, our own imports hide the program's, so assume the worst.
            return self.soname() != Some(c"libuv.so.1");
        }
        let registers = |name| name == c"__register_atfork" || name == c"pthread_atfork";
        self.imports().any(registers) && self.imports().any(|name| name == c"uv_spawn")
    }

    /// The dynamic section gives no count of symbols, so they are reached through relocations.
    fn imports(self) -> impl Iterator<Item = &'a CStr> {
        let relative = self.tag(abi::DT_RELACOUNT).unwrap_or(0) as usize;
        let others = self.relocations(abi::DT_RELA, abi::DT_RELASZ, relative);
        let (symbols, strings) = (self.table(abi::DT_SYMTAB), self.table(abi::DT_STRTAB));
        self.relocations(abi::DT_JMPREL, abi::DT_PLTRELSZ, 0).chain(others).filter_map(move |it| {
            let index = it.r_sym as usize;
            // SAFETY: a relocation holds an index into the symbol table.
            let table = unsafe { slice_from_c(symbols?, (index + 1) * Symbol::size_for(ELF64)) };
            let symbol = SymbolTable::new(NativeEndian, ELF64, table).get(index).ok()?;
            symbol.is_undefined().then(|| string_at(strings, symbol.st_name.into()))?
        })
    }

    fn relocations(self, table: i64, size: i64, skip: usize) -> RelaIterator<'a, NativeEndian> {
        let size = self.tag(size).unwrap_or(0) as usize;
        // SAFETY: the two tags give the table and its size.
        let table = self.table(table).map(|table| unsafe { slice_from_c(table, size) });
        let rest = table.and_then(|table| table.get(skip * Rela::size_for(ELF64)..));
        RelaIterator::new(NativeEndian, ELF64, rest.unwrap_or_default())
    }

    fn soname(self) -> Option<&'a CStr> {
        string_at(self.table(abi::DT_STRTAB), self.tag(abi::DT_SONAME)?)
    }

    /// The loader turns these offsets into addresses, unless the section is read-only.
    fn table(self, tag: i64) -> Option<*const u8> {
        let value = self.tag(tag)?;
        Some(if self.contains(value) { value } else { value.wrapping_add(self.0.dlpi_addr) } as _)
    }

    fn tag(self, wanted: i64) -> Option<u64> {
        let Range { start, end } = self.segments(abi::PT_DYNAMIC).next()?;
        // SAFETY: the segment is mapped.
        let section = unsafe { slice_from_c(start as *const u8, (end - start) as usize) };
        let entries = DynamicTable::new(NativeEndian, ELF64, section).into_iter();
        let mut entries = entries.take_while(|entry| entry.d_tag != abi::DT_NULL);
        entries.find(|entry| entry.d_tag == wanted).map(|entry| entry.d_val())
    }

    fn contains(self, address: u64) -> bool {
        self.segments(abi::PT_LOAD).any(|segment| segment.contains(&address))
    }

    fn segments(self, kind: u32) -> impl Iterator<Item = Range<u64>> {
        // SAFETY: the loader gives the headers and their count.
        let headers = unsafe { slice_from_c(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        headers.iter().filter(move |header| header.p_type == kind).map(move |header| {
            let start = self.0.dlpi_addr.wrapping_add(header.p_vaddr);
            start..start + header.p_memsz
        })
    }
}

fn string_at<'a>(strings: Option<*const u8>, offset: u64) -> Option<&'a CStr> {
    // SAFETY: offsets in an object's tables lead to terminated strings.
    Some(unsafe { CStr::from_ptr(strings?.cast::<c_char>().add(offset as usize)) })
}
