//! Writes a jump over the start of each function, to a trampoline that can reach uvrs.

use core::ffi::{c_int, c_void};
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use elf::abi::PF_W;
use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};
use process_tree::usage::Reason;

use super::arch;
use super::plan::Entry;
use loaded_objects::Object;
use loaded_objects::Symbols;

#[repr(C)]
struct Trampoline {
    code: [u8; 8],
    target: usize,
}

/// Every step that can fail comes before the first change to the code.
///
/// # Safety
///
/// The entries are the plan for this object, and no thread has run its libuv.
pub unsafe fn apply(object: &Object, entries: &[Entry], uvrs: &Symbols) -> Result<(), Reason> {
    let start = entries.iter().map(|entry| entry.address).min().unwrap_or(0);
    let end = entries.iter().map(Entry::end).max().unwrap_or(0);
    // The whole segment changes, so that it stays one mapping: Node.js looks for that one.
    let segment = object.segment_at(start).filter(|(segment, _)| end <= segment.end);
    let (segment, flags) = segment.ok_or(Reason::NotWritable)?;
    let trampolines = trampolines_near(&(start..end), uvrs)?;

    // It stays executable, because a policy may forbid making it so again.
    let writable = if flags & PF_W != 0 { PROT_WRITE } else { 0 };
    let protection = PROT_READ | PROT_EXEC | writable | arch::extra_protection(object);
    // SAFETY: no access is taken away, and the plan found room at each entry.
    unsafe {
        protect(&segment, protection | PROT_WRITE)?;
        for entry in entries {
            if entry.has_landing_pad {
                (entry.address as *mut [u8; _]).write(arch::LANDING_PAD);
            }
            let from = entry.jump_address();
            let to = trampolines + entry.replacement as usize * size_of::<Trampoline>();
            (from as *mut [u8; _]).write(arch::jump(from, to));
            arch::flush_instruction_cache(entry.address..entry.end());
        }
        _ = protect(&segment, protection);
    }
    Ok(())
}

/// The address of a table that has a trampoline for each of uvrs's symbols.
fn trampolines_near(code: &Range<usize>, uvrs: &Symbols) -> Result<usize, Reason> {
    // Reused, so that a library can be loaded and unloaded any number of times.
    static LATEST: AtomicUsize = AtomicUsize::new(0);

    let size = uvrs.count().unwrap_or(0) * size_of::<Trampoline>();
    let latest = LATEST.load(Relaxed);
    if latest != 0 && is_in_reach(code, latest, size) {
        return Ok(latest);
    }
    let table = map_near(code, size).ok_or(Reason::NoMemoryNearby)?;
    // SAFETY: the mapping is new, and has a place for each index.
    unsafe {
        for (_, export) in uvrs.uv_exports() {
            let trampoline = Trampoline { code: arch::TRAMPOLINE, target: export.address };
            (table as *mut Trampoline).add(export.index as usize).write(trampoline);
        }
        arch::flush_instruction_cache(table..table + size);
        protect(&(table..table + size), PROT_READ | PROT_EXEC)
            .inspect_err(|_| _ = libc::munmap(table as *mut c_void, size))?;
    }
    LATEST.store(table, Relaxed);
    Ok(table)
}

fn is_in_reach(code: &Range<usize>, table: usize, size: usize) -> bool {
    code.end.max(table + size) - code.start.min(table) <= arch::JUMP_REACH
}

/// Tries below the code first, because a program's heap grows above it.
fn map_near(code: &Range<usize>, size: usize) -> Option<usize> {
    const STEP: usize = 1 << 20;
    let distances = (STEP..arch::JUMP_REACH).step_by(STEP);
    let below = distances.clone().map_while(|distance| code.start.checked_sub(distance));
    below.chain(distances.map(|distance| code.end + distance)).find_map(|hint| {
        let (hint, flags) = ((hint & !(STEP - 1)) as *mut c_void, MAP_PRIVATE | MAP_ANONYMOUS);
        // SAFETY: without MAP_FIXED, the kernel goes elsewhere if the place is taken.
        let mapped = unsafe { libc::mmap(hint, size, PROT_READ | PROT_WRITE, flags, -1, 0) };
        if mapped == MAP_FAILED {
            return None;
        }
        if !is_in_reach(code, mapped.addr(), size) {
            // SAFETY: nothing uses it.
            unsafe { libc::munmap(mapped, size) };
            return None;
        }
        Some(mapped.addr())
    })
}

unsafe fn protect(range: &Range<usize>, protection: c_int) -> Result<(), Reason> {
    // SAFETY: the caller vouches for the change.
    let result = unsafe {
        let start = range.start & !(libc::getauxval(libc::AT_PAGESZ) as usize - 1);
        libc::mprotect(start as *mut c_void, range.end - start, protection)
    };
    if result == 0 { Ok(()) } else { Err(Reason::NotWritable) }
}
