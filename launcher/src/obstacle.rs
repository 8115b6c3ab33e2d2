//! Tells when a preloaded library would have no effect, of which the loader says little or nothing.

use crate::sys;
use elf::abi::PT_INTERP;
use elf::endian::AnyEndian;
use elf::string_table::StringTable;
use elf::symbol::SymbolTable;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fmt};

type Elf = elf::ElfStream<AnyEndian, File>;

pub enum Obstacle {
    Privileged,
    Foreign,
    Static,
    OwnLibuv,
    TracesOfLibuv,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Privileged => {
                "it is setuid, setgid or has capabilities, so the loader ignores LD_PRELOAD"
            }
            Self::Foreign => "it is built for another architecture",
            Self::Static => "it is statically linked, so it loads no library",
            Self::OwnLibuv => {
                "it carries its own static copy of libuv; use a build that links libuv.so.1"
            }
            Self::TracesOfLibuv => {
                "it seems to carry its own static copy of libuv; use a build that links \
                 libuv.so.1, or `uvrs env PROGRAM` to run it all the same"
            }
        })
    }
}

/// The obstacle, and the file that has it: the program, or for a script its interpreter.
/// A file that is missing or unreadable has none, and is left for `exec` to judge.
pub fn find(program: &Path) -> Option<(PathBuf, Obstacle)> {
    const MOST_NESTED_SCRIPTS: usize = 5;
    let mut file = locate(program)?;
    for _ in 0..MOST_NESTED_SCRIPTS {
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
    const LONGEST_LINE: u64 = 256;
    let mut head = Vec::new();
    File::open(script).ok()?.take(LONGEST_LINE).read_to_end(&mut head).ok()?;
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
    let launcher = env::current_exe().ok()?;
    let (mut elf, native) = (open(file)?, open(&launcher)?.ehdr);
    if (elf.ehdr.class, elf.ehdr.e_machine) != (native.class, native.e_machine) {
        return Some(Obstacle::Foreign);
    }
    if !elf.segments().iter().any(|segment| segment.p_type == PT_INTERP) {
        return Some(Obstacle::Static);
    }
    let exported = linkage(elf.dynamic_symbol_table().ok()?);
    match exported.or_else(|| linkage(elf.symbol_table().ok()?)) {
        Some(Linkage::Defines) => Some(Obstacle::OwnLibuv),
        Some(Linkage::Imports) => None,
        // The launcher itself holds the texts that it looks for.
        None if file.canonicalize().ok()? == launcher => None,
        None => has_traces_of_libuv(&mut elf)?.then_some(Obstacle::TracesOfLibuv),
    }
}

fn open(file: &Path) -> Option<Elf> {
    Elf::open_stream(File::open(file).ok()?).ok()
}

enum Linkage {
    Defines,
    Imports,
}

/// How a program comes by the functions that make and run a loop, if the table names any.
fn linkage(table: Option<(SymbolTable<AnyEndian>, StringTable)>) -> Option<Linkage> {
    let (symbols, names) = table?;
    let symbol = symbols.iter().find(|symbol| {
        matches!(names.get(symbol.st_name as usize), Ok("uv_run" | "uv_loop_init"))
    })?;
    Some(if symbol.is_undefined() { Linkage::Imports } else { Linkage::Defines })
}

/// Whether the program holds text of libuv's or of ours, which stripping leaves in.
fn has_traces_of_libuv(elf: &mut Elf) -> Option<bool> {
    const TEXTS: [&[u8]; 4] =
        [b"UV_USE_IO_URING", b"libuv-worker", b"uv__io_poll", b"uvrs: internal error"];
    let section = *elf.section_header_by_name(".rodata").ok()??;
    let (constants, _) = elf.section_data(&section).ok()?;
    Some(TEXTS.iter().any(|text| sys::contains(constants, text)))
}
