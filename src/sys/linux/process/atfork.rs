//! Finds out whether a caller of `uv_spawn` counts on `pthread_atfork` handlers.
//!
//! uvloop runs the user's `preexec_fn` in one, which may drop privileges, so it must get a real
//! `fork()` without being asked. Nearly every process has such handlers somewhere, in an allocator
//! or a TLS library that does not care about a child that execs. What marks uvloop is that one and
//! the same object both spawns and registers a handler, and that shows in what it imports.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use libc::{Elf64_Rela, Elf64_Sym, dl_phdr_info};

use crate::raw::slice_from_c;

/// How many objects had ever been loaded when all were last found not to need `fork()`.
static CLEARED: AtomicU64 = AtomicU64::new(0);

struct Search {
    loads: u64,
    is_found: bool,
}

pub fn handlers_matter() -> bool {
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

// Tags in an object's dynamic section.
const PLT_RELOCATIONS: [u64; 2] = [23, 2];
const OTHER_RELOCATIONS: [u64; 2] = [7, 8];
const LEADING_RELATIVE_RELOCATIONS: u64 = 0x6fff_fff9;
const STRINGS: u64 = 5;
const SYMBOLS: u64 = 6;
const SONAME: u64 = 14;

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

    fn imports(self) -> impl Iterator<Item = &'a CStr> {
        let symbols = self.table(SYMBOLS).map(<*const c_void>::cast::<Elf64_Sym>);
        let relative = self.tag(LEADING_RELATIVE_RELOCATIONS).unwrap_or(0) as usize;
        let others = self.relocations(OTHER_RELOCATIONS).iter().skip(relative);
        let strings = self.table(STRINGS);
        self.relocations(PLT_RELOCATIONS).iter().chain(others).filter_map(move |relocation| {
            // SAFETY: a relocation holds an index into the symbol table.
            let symbol = unsafe { &*symbols?.add((relocation.r_info >> 32) as usize) };
            (symbol.st_shndx == 0).then(|| string_at(strings, symbol.st_name.into()))?
        })
    }

    fn relocations(self, [table, size]: [u64; 2]) -> &'a [Elf64_Rela] {
        let count = self.tag(size).unwrap_or(0) as usize / size_of::<Elf64_Rela>();
        // SAFETY: the two tags give the table and its size.
        self.table(table).map_or(&[], |table| unsafe { slice_from_c(table.cast(), count) })
    }

    fn soname(self) -> Option<&'a CStr> {
        string_at(self.table(STRINGS), self.tag(SONAME)?)
    }

    /// The loader turns these offsets into addresses, unless the section is read-only.
    fn table(self, tag: u64) -> Option<*const c_void> {
        let value = self.tag(tag)?;
        Some(if self.contains(value) { value } else { value.wrapping_add(self.0.dlpi_addr) } as _)
    }

    fn tag(self, wanted: u64) -> Option<u64> {
        let entries = self.segments(libc::PT_DYNAMIC).next()?.start as *const [u64; 2];
        // SAFETY: the section is a list of tags and values, which ends with tag 0.
        let entries = (0..).map(|index| unsafe { *entries.add(index) });
        entries
            .take_while(|[tag, _]| *tag != 0)
            .find(|[tag, _]| *tag == wanted)
            .map(|[_, value]| value)
    }

    fn contains(self, address: u64) -> bool {
        self.segments(libc::PT_LOAD).any(|segment| segment.contains(&address))
    }

    fn segments(self, kind: u32) -> impl Iterator<Item = core::ops::Range<u64>> {
        // SAFETY: the loader gives the headers and their count.
        let headers = unsafe { slice_from_c(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        headers.iter().filter(move |header| header.p_type == kind).map(move |header| {
            let start = self.0.dlpi_addr.wrapping_add(header.p_vaddr);
            start..start + header.p_memsz
        })
    }
}

fn string_at<'a>(strings: Option<*const c_void>, offset: u64) -> Option<&'a CStr> {
    // SAFETY: offsets in an object's tables lead to terminated strings.
    Some(unsafe { CStr::from_ptr(strings?.cast::<c_char>().add(offset as usize)) })
}
