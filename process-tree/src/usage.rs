//! Which processes of a run are on uvrs, and why the others are not.

use arrayvec::{ArrayString, ArrayVec};
use core::ffi::CStr;
use core::fmt::{self, Write};
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicU64};

/// Why a program or a library keeps the libuv that is built into it.
#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// A guess from what it imports, which the launcher confirms.
    Hidden = 1,
    TooLate,
    OtherVersion,
    NotExported,
    LinkTimeOptimised,
    UnknownExport,
    SharedEntry,
    NoRoom,
    NoMemoryNearby,
    NotWritable,
}

impl Reason {
    const ALL: [Self; 10] = [
        Self::Hidden,
        Self::TooLate,
        Self::OtherVersion,
        Self::NotExported,
        Self::LinkTimeOptimised,
        Self::UnknownExport,
        Self::SharedEntry,
        Self::NoRoom,
        Self::NoMemoryNearby,
        Self::NotWritable,
    ];

    /// The name of a function follows those that end in a space.
    pub fn text(self) -> &'static str {
        match self {
            Self::Hidden => "it does not export libuv's functions; link it with libuv.so.1",
            Self::TooLate => "its code may have run before it could be swapped",
            Self::OtherVersion => "that libuv is not version 1",
            Self::NotExported => "it exports only some of libuv's functions, and not ",
            Self::LinkTimeOptimised => "link-time optimisation may have inlined libuv's functions",
            Self::UnknownExport => "uvrs lacks its export ",
            Self::SharedEntry => "another function shares the code of ",
            Self::NoRoom => "there is no room for a jump at the start of ",
            Self::NoMemoryNearby => "no memory is free within a jump of its code",
            Self::NotWritable => "the system forbids changing its code in memory",
        }
    }
}

pub const PATH_SIZE: usize = libc::PATH_MAX as usize;
const NAME_SIZE: usize = 64;

/// A file that kept its own libuv.
pub struct Notice<'a> {
    pub file: &'a [u8],
    pub reason: Reason,
    pub function: &'a [u8],
}

impl fmt::Display for Notice<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_char('"')?;
        write_text(out, self.file)?;
        out.write_str("\" kept its own libuv: ")?;
        out.write_str(self.reason.text())?;
        write_text(out, self.function)
    }
}

/// Escapes what is not text, or would steer a terminal.
fn write_text(out: &mut fmt::Formatter, bytes: &[u8]) -> fmt::Result {
    let escape = |out: &mut fmt::Formatter, bytes: &[u8]| {
        bytes.escape_ascii().try_for_each(|byte| out.write_char(byte.into()))
    };
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            if letter.is_control() {
                escape(out, letter.encode_utf8(&mut [0; 4]).as_bytes())?;
            } else {
                out.write_char(letter)?;
            }
        }
        escape(out, chunk.invalid())?;
    }
    Ok(())
}

#[repr(C)]
pub struct Usage {
    has_loop: AtomicU8,
    has_more_notices: AtomicU8,
    slots: [Slot; 32],
}

#[repr(C)]
struct Slot {
    /// A hash of `file`, set by the process that takes the slot.
    key: AtomicU64,
    /// Set once the rest is written.
    reason: AtomicU8,
    function: Text<NAME_SIZE>,
    file: Text<PATH_SIZE>,
}

impl Usage {
    /// A process has made a loop on uvrs. To have the library loaded is not to use it.
    pub fn note_loop(&self) {
        self.has_loop.store(1, Relaxed);
    }

    pub fn has_loop(&self) -> bool {
        self.has_loop.load(Relaxed) != 0
    }

    /// Keeps the first notice about each file.
    pub fn add(&self, notice: &Notice) {
        let fnv = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let key = notice.file.iter().fold(0xcbf2_9ce4_8422_2325, fnv).max(1);
        for slot in &self.slots {
            match slot.key.compare_exchange(0, key, Relaxed, Relaxed) {
                Ok(_) => {
                    slot.file.store(notice.file);
                    slot.function.store(notice.function);
                    return slot.reason.store(notice.reason as u8, Release);
                }
                Err(taken) if taken == key => return,
                Err(_) => {}
            }
        }
        self.has_more_notices.store(1, Relaxed);
    }

    pub fn for_each_notice(&self, mut visit: impl FnMut(&Notice)) {
        for slot in &self.slots {
            let code = slot.reason.load(Acquire);
            if let Some(reason) = Reason::ALL.into_iter().find(|&reason| reason as u8 == code) {
                visit(&Notice { file: &slot.file.load(), reason, function: &slot.function.load() });
            }
        }
    }

    /// Whether some found no room.
    pub fn has_more_notices(&self) -> bool {
        self.has_more_notices.load(Relaxed) != 0
    }
}

/// Bytes up to the first zero.
#[repr(C)]
struct Text<const SIZE: usize>([AtomicU8; SIZE]);

impl<const SIZE: usize> Text<SIZE> {
    fn store(&self, bytes: &[u8]) {
        self.0.iter().zip(bytes).for_each(|(place, &byte)| place.store(byte, Relaxed));
    }

    fn load(&self) -> ArrayVec<u8, SIZE> {
        self.0.iter().map(|byte| byte.load(Relaxed)).take_while(|&byte| byte != 0).collect()
    }
}

/// Holds the launcher's [`identity`]. With no switch it becomes the program, which must then give
/// its own notice.
pub const LAUNCHER_VARIABLE: &CStr = c"UVRS_LAUNCHER";

/// Names this process and the file that is its stderr.
pub fn identity() -> ArrayString<64> {
    let mut stderr = MaybeUninit::<libc::stat>::zeroed();
    // SAFETY: `stderr` outlives the call, and zeros are valid if that fails.
    let (pid, stderr) = unsafe {
        // Before glibc 2.33, the preload library's own `fstat` has none to pass the call to.
        libc::syscall(libc::SYS_fstat, libc::STDERR_FILENO, stderr.as_mut_ptr());
        (libc::getpid(), stderr.assume_init())
    };
    let mut identity = ArrayString::new();
    _ = write!(identity, "{pid}:{}:{}", stderr.st_dev, stderr.st_ino);
    identity
}
