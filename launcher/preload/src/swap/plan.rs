//! Decides whether every call into a built-in libuv can be redirected, and changes nothing.

use core::ffi::c_uint;
use core::mem;

use arrayvec::ArrayVec;
use process_tree::usage::Reason;

use super::arch;
use loaded_objects::Object;
use loaded_objects::{Export, Symbols};

/// Functions that linking any loop brings in. If one is not exported, then exports were picked, and
/// the functions that were left out would work on uvrs's handles.
const ALWAYS_LINKED: &str = "uv_async_send uv_cancel uv_check_stop uv_close uv_fs_event_stop \
    uv_fs_poll_start uv_fs_stat uv_idle_stop uv_is_active uv_loop_fork uv_loop_init uv_now \
    uv_pipe_open uv_poll_stop uv_prepare_stop uv_process_kill uv_read_stop uv_rwlock_init \
    uv_signal_stop uv_tcp_open uv_timer_again uv_udp_open uv_walk";

/// Calls from one of libuv's source files to a function of a line or two in another. An optimiser
/// that sees across files inlines them, as it would inline libuv into the program. Unlike the
/// symbol table's signs of that, these outlast stripping.
const CALLS_ACROSS_FILES: [(&str, &str); 2] =
    [("uv_fs_poll_start", "uv_now"), ("uv_loop_init", "uv_rwlock_init")];

/// libuv has some 320.
const MAX_FUNCTIONS: usize = 512;

/// Why a copy stays, and the function that shows it, if one does.
pub struct Refusal<'a>(pub Reason, pub &'a [u8]);

/// The start of a function, where there is room for a jump.
pub struct Entry {
    pub address: usize,
    pub has_landing_pad: bool,
    /// The function's place among uvrs's symbols.
    pub replacement: u32,
}

impl Entry {
    pub fn jump_address(&self) -> usize {
        self.address + if self.has_landing_pad { arch::LANDING_PAD.len() } else { 0 }
    }

    pub fn end(&self) -> usize {
        self.jump_address() + arch::JUMP_SIZE
    }
}

pub type Plan = ArrayVec<Entry, MAX_FUNCTIONS>;

/// An object that exports a libuv.
pub struct BuiltIn<'r, 'a> {
    pub object: &'r Object<'a>,
    pub symbols: &'r Symbols<'a>,
}

impl<'a> BuiltIn<'_, 'a> {
    pub fn plan(&self, uvrs: &Symbols, plan: &mut Plan) -> Result<(), Refusal<'a>> {
        if self.major_version().is_some_and(|major| major != 1) {
            return Err(Refusal(Reason::OtherVersion, b""));
        }
        let mut required = ALWAYS_LINKED.as_bytes().split(|&byte| byte == b' ');
        if let Some(name) = required.find(|name| self.symbols.export(name).is_none()) {
            return Err(Refusal(Reason::NotExported, name));
        }
        if !CALLS_ACROSS_FILES.iter().all(|(caller, callee)| self.calls(caller, callee)) {
            return Err(Refusal(Reason::LinkTimeOptimised, b""));
        }
        // Some builds export libuv's internals too, which only the replaced functions call.
        for (name, own) in self.symbols.uv_exports().filter(|(name, _)| !name.starts_with(b"uv__"))
        {
            let refusal = |reason| Refusal(reason, name);
            let replacement = uvrs.export(name).filter(|_| own.is_function);
            let replacement = replacement.ok_or(refusal(Reason::UnknownExport))?;
            let entry = self.entry(&own, &replacement).ok_or(refusal(Reason::NoRoom))?;
            match plan.iter().find(|e| e.address < entry.end() && entry.address < e.end()) {
                Some(e) if e.address == entry.address => return Err(refusal(Reason::SharedEntry)),
                Some(_) => return Err(refusal(Reason::NoRoom)),
                None => plan.try_push(entry).or(Err(refusal(Reason::UnknownExport)))?,
            }
        }
        Ok(())
    }

    /// Whether its calls go through the loader, and so to uvrs with no help from here.
    pub fn is_interposed(&self) -> bool {
        CALLS_ACROSS_FILES.iter().all(|(_, callee)| {
            let callee = self.symbols.export(callee.as_bytes());
            callee.is_some_and(|callee| self.object.has_relocation_for(&callee))
        })
    }

    /// Whether a function starts by leaving the object, as only a redirected one does.
    pub fn is_redirected(&self, function: &Export) -> bool {
        let code = self.object.bytes_from(function.address).unwrap_or_default();
        let target = arch::branch_target(code.strip_prefix(&arch::LANDING_PAD).unwrap_or(code));
        target.is_some_and(|target| self.object.segment_at(target).is_none())
    }

    fn major_version(&self) -> Option<c_uint> {
        let function = self.symbols.export(b"uv_version").filter(|export| export.is_function)?;
        // SAFETY: that is its type in every libuv, and it only returns a constant.
        let uv_version: extern "C" fn() -> c_uint = unsafe { mem::transmute(function.address) };
        Some(uv_version() >> 16)
    }

    fn calls(&self, caller: &str, callee: &str) -> bool {
        let [Some(caller), Some(callee)] =
            [caller, callee].map(|f| self.symbols.export(f.as_ref()))
        else {
            return false;
        };
        let code = self.object.bytes_from(caller.address).unwrap_or_default();
        let mut targets = (0..caller.size).filter_map(|at| arch::branch_target(code.get(at..)?));
        targets.any(|target| target == callee.address) || self.object.has_relocation_for(&callee)
    }

    /// A function that is shorter than the jump must be followed by padding, not by other code.
    fn entry(&self, own: &Export, replacement: &Export) -> Option<Entry> {
        let code = self.object.bytes_from(own.address)?;
        let entry = Entry {
            address: own.address,
            has_landing_pad: arch::starts_with_landing_pad(code),
            replacement: replacement.index,
        };
        let mut capacity = own.size;
        while capacity < entry.end() - entry.address {
            capacity += arch::padding_size(code.get(capacity..)?)?;
        }
        Some(entry)
    }
}
