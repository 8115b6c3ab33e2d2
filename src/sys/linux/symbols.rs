//! Names for addresses in code.
//!
//! The loader knows only exported functions, and callbacks are nearly always `static`. So the rest
//! are looked up in the symbol table of the object's file, unless that has been stripped.

use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;
use core::ptr;

use elf::ElfBytes;
use elf::abi::{ET_EXEC, STT_FUNC};
use elf::endian::NativeEndian;

use super::{fd, loader};
use crate::raw::Str;

/// Where some code is.
pub struct Symbol<'a> {
    /// The name of the program's or library's file, without its folder.
    pub object: &'a [u8],
    /// The address as `addr2line` takes it.
    pub offset: usize,
    pub function: Option<&'a CStr>,
    pub is_rust: bool,
}

/// Lends `visit` what is at `address`. Code made at run time has an empty `object`.
pub fn locate(address: usize, visit: &mut dyn FnMut(Symbol)) {
    let Some(info) = dladdr(address) else {
        return visit(Symbol { object: b"", offset: address, function: None, is_rust: false });
    };
    // SAFETY: an object's mapping starts with its header.
    let is_at_fixed_address =
        unsafe { *info.dli_fbase.cast::<libc::Elf64_Ehdr>() }.e_type == ET_EXEC;
    let offset = if is_at_fixed_address { address } else { address - info.dli_fbase.addr() };
    // SAFETY: takes no pointer.
    let program = dladdr(unsafe { libc::getauxval(libc::AT_PHDR) } as usize);
    // The loader knows the program only by `argv[0]`.
    let is_library = program.is_none_or(|program| program.dli_fbase != info.dli_fbase);
    // SAFETY: each is null or a string of the loader's.
    let [file, exported] =
        [info.dli_fname, info.dli_sname].map(|it| unsafe { Str::from_raw(it) }.get());
    let path = file.filter(|_| is_library).unwrap_or(c"/proc/self/exe");
    let image = if exported.is_none() { Image::of(path) } else { None };
    let function = exported.or_else(|| image.as_ref()?.function_at(offset as u64));
    let is_rust = function.is_some_and(|name| is_rust(name.to_bytes()));
    let readable = function.map_or(ptr::null_mut(), demangle);
    let file = file.unwrap_or(path).to_bytes();
    let object = file.rsplit(|byte| *byte == b'/').next().unwrap_or(file);
    // SAFETY: it is null, or a string from `malloc`.
    unsafe {
        visit(Symbol {
            object,
            offset,
            function: Str::from_raw(readable).get().or(function),
            is_rust,
        });
        libc::free(readable.cast());
    }
}

fn dladdr(address: usize) -> Option<libc::Dl_info> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: a call that finds the address fills the result.
    unsafe { (libc::dladdr(address as _, info.as_mut_ptr()) != 0).then(|| info.assume_init()) }
}

/// Rust's names are mangled as C++'s are, but end in "17h", a hash and "E".
fn is_rust(name: &[u8]) -> bool {
    name.starts_with(b"_ZN") && name.last_chunk::<20>().is_some_and(|end| end.starts_with(b"17h"))
}

/// A C++ name as it was written, from `malloc`. Null for any other name.
fn demangle(name: &CStr) -> *mut c_char {
    type Demangle = extern "C" fn(Str, usize, usize, usize) -> *mut c_char;
    // SAFETY: this is the signature in <cxxabi.h>, whose last three arguments may be null.
    let find = || unsafe { loader::function::<Demangle>(c"__cxa_demangle") };
    let demangle = name.to_bytes().starts_with(b"_Z").then(find).flatten();
    demangle.map_or(ptr::null_mut(), |demangle| demangle(name.into(), 0, 0, 0))
}

/// An ELF file, mapped for reading.
struct Image(&'static [u8]);

impl Image {
    fn of(path: &CStr) -> Option<Self> {
        let file = fd::open(path, libc::O_RDONLY).ok()?;
        // SAFETY: the mapping is new, and stays until this is dropped.
        unsafe {
            let len = usize::try_from(libc::lseek(file.0, 0, libc::SEEK_END)).ok()?;
            let at =
                libc::mmap(ptr::null_mut(), len, libc::PROT_READ, libc::MAP_PRIVATE, file.0, 0);
            (at != libc::MAP_FAILED).then(|| Self(core::slice::from_raw_parts(at.cast(), len)))
        }
    }

    fn function_at(&self, offset: u64) -> Option<&CStr> {
        let file = ElfBytes::<NativeEndian>::minimal_parse(self.0).ok()?;
        let (symbols, names) = file.symbol_table().ok()??;
        let symbol = symbols.iter().find(|symbol| {
            symbol.st_symtype() == STT_FUNC && offset.wrapping_sub(symbol.st_value) < symbol.st_size
        })?;
        let name = names.get_raw(symbol.st_name as usize).ok()?;
        // SAFETY: it comes without its NUL, which the crate has found just behind it.
        Some(unsafe { CStr::from_ptr(name.as_ptr().cast()) })
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: nothing borrows from the mapping any more.
        unsafe { libc::munmap(self.0.as_ptr().cast_mut().cast(), self.0.len()) };
    }
}
