//! Tells when a preloaded library would have no effect, of which the loader says little or nothing.

use crate::sys;
use elf::abi::PT_INTERP;
use elf::endian::AnyEndian;
use elf::string_table::StringTable;
use elf::symbol::SymbolTable;
use memmap2::Mmap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fmt};

type Elf<'a> = elf::ElfBytes<'a, AnyEndian>;

const RUN: &[u8] = b"uv_run";

pub enum Obstacle {
    Privileged,
    Foreign,
    Static,
    HiddenLibuv,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Privileged => {
                "it is setuid, setgid or has capabilities, so the loader ignores LD_PRELOAD"
            }
            Self::Foreign => "it is built for another architecture",
            Self::Static => "it is statically linked, so it loads no library",
            Self::HiddenLibuv => {
                "it carries its own libuv and does not export it; use a build that links \
                 libuv.so.1, or `uvrs env PROGRAM` to run it all the same"
            }
        })
    }
}

/// The obstacle, and the file that has it: the program, or for a script its interpreter.
/// A file that is missing or unreadable has none, and is left for `exec` to judge.
pub fn find(program: &Path) -> Option<(PathBuf, Obstacle)> {
    const MAX_NESTED_SCRIPTS: usize = 5;
    let mut file = locate(program)?;
    for _ in 0..MAX_NESTED_SCRIPTS {
        let Some(interpreter) = interpreter(&file) else { break };
        file = locate(&interpreter)?;
    }
    inspect(&file).map(|obstacle| (file, obstacle))
}

/// The file that `execvp` would run.
fn locate(program: &Path) -> Option<PathBuf> {
    if program.as_os_str().as_bytes().contains(&b'/') {
        return sys::is_executable(program).then(|| program.to_owned());
    }
    let folders = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    env::split_paths(&folders).map(|at| at.join(program)).find(|file| sys::is_executable(file))
}

/// The program on a script's `#!` line, seen through `env`.
fn interpreter(script: &Path) -> Option<PathBuf> {
    const MAX_LINE: u64 = 256;
    let mut head = Vec::new();
    File::open(script).ok()?.take(MAX_LINE).read_to_end(&mut head).ok()?;
    let line = head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let mut name = words.next()?;
    if name.ends_with(b"/env") {
        name = words.find(|word| !word.starts_with(b"-") && !word.contains(&b'='))?;
    }
    Some(OsStr::from_bytes(name).into())
}

fn inspect(file: &Path) -> Option<Obstacle> {
    if sys::changes_privileges(file) {
        return Some(Obstacle::Privileged);
    }
    let (program, launcher) = (map(file)?, map(&env::current_exe().ok()?)?);
    let (elf, native) = (Elf::minimal_parse(&program).ok()?, Elf::minimal_parse(&launcher).ok()?);
    if (elf.ehdr.class, elf.ehdr.e_machine) != (native.ehdr.class, native.ehdr.e_machine) {
        return Some(Obstacle::Foreign);
    }
    if !elf.segments()?.iter().any(|segment| segment.p_type == PT_INTERP) {
        return Some(Obstacle::Static);
    }
    has_hidden_libuv(&elf)?.then_some(Obstacle::HiddenLibuv)
}

/// Whether a program or a library has a libuv built in that it does not export, if it can be read.
pub fn hides_libuv(file: &Path) -> Option<bool> {
    has_hidden_libuv(&Elf::minimal_parse(&map(file)?).ok()?)
}

/// Mapped, because to read Node.js's symbols would take several milliseconds.
fn map(file: &Path) -> Option<Mmap> {
    // SAFETY: the loader, too, counts on a program not being rewritten while it starts.
    unsafe { Mmap::map(&File::open(file).ok()?) }.ok()
}

fn has_hidden_libuv(elf: &Elf) -> Option<bool> {
    /// Stripping leaves these in.
    const TEXTS_OF_LIBUV: [&[u8]; 3] = [b"UV_USE_IO_URING", b"libuv-worker", b"uv__io_poll"];
    /// uvrs's own `libuv.a` obeys the switches with no swap. The launcher holds this text too.
    const TEXT_OF_UVRS: &[u8] = b"UVRS_CHECK";

    let tables = elf.find_common_data().ok()?;
    let (symbols, names) = (tables.dynsyms?, tables.dynsyms_strs?);
    // Whether an exported libuv can be swapped is for the preload library to judge.
    let is_exported =
        tables.gnu_hash.is_some_and(|hash| matches!(hash.find(RUN, &symbols, &names), Ok(Some(_))));
    if is_exported || has_run(&symbols, &names) {
        return Some(false);
    }
    let constants = elf.section_data(&elf.section_header_by_name(".rodata").ok()??).ok()?.0;
    let has_libuv = TEXTS_OF_LIBUV.iter().any(|text| sys::contains(constants, text))
        || tables.symtab.zip(tables.symtab_strs).is_some_and(|(all, names)| has_run(&all, &names));
    Some(has_libuv && !sys::contains(constants, TEXT_OF_UVRS))
}

fn has_run(symbols: &SymbolTable<AnyEndian>, names: &StringTable) -> bool {
    symbols.iter().any(|symbol| names.get_raw(symbol.st_name as usize).is_ok_and(|it| it == RUN))
}
