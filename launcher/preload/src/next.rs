//! The definitions in libc that this library's own stand in front of.

use core::ffi::{CStr, c_void};
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

/// Declares, for each function, one of the same name that calls the next definition, and `resolve`.
macro_rules! next {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        $(
            pub mod $name {
                pub static SYMBOL: $crate::next::Symbol =
                    $crate::next::Symbol::new(concat!(stringify!($name), "\0"));
            }
            pub unsafe fn $name($($argument: $type),*) -> $result {
                type Function = unsafe extern "C" fn($($type),*) -> $result;
                // SAFETY: this is the function's signature. The caller vouches for the arguments.
                unsafe {
                    let next: Option<Function> = core::mem::transmute($name::SYMBOL.get());
                    if let Some(next) = next {
                        return next($($argument),*);
                    }
                    // A program that probes for a function finds ours, even if libc has none.
                    *libc::__errno_location() = libc::ENOSYS;
                }
                usize::MAX as $result // -1. Those that return a pointer are in every libc.
            }
        )*

        /// Looks them all up now, which is not safe later in a signal handler or after a `fork()`.
        pub fn resolve() {
            $($name::SYMBOL.get();)*
        }
    };
}
pub(crate) use next;

pub struct Symbol {
    name: &'static CStr,
    address: AtomicPtr<c_void>,
}

impl Symbol {
    pub const fn new(name: &'static str) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { panic!("no C string") };
        Self { name, address: AtomicPtr::new(ptr::null_mut()) }
    }

    pub fn is_resolved(&self) -> bool {
        !self.address.load(Relaxed).is_null()
    }

    /// Null if libc lacks it.
    pub fn get(&self) -> *mut c_void {
        if !self.is_resolved() {
            self.address.store(look_up(self.name), Relaxed);
        }
        self.address.load(Relaxed)
    }
}

#[cold]
fn look_up(name: &CStr) -> *mut c_void {
    // SAFETY: the names are strings.
    unsafe {
        #[cfg(target_env = "gnu")]
        if let Some(version) = version_of(name.to_bytes()) {
            return forget_error(libc::dlvsym(libc::RTLD_NEXT, name.as_ptr(), version.as_ptr()));
        }
        forget_error(libc::dlsym(libc::RTLD_NEXT, name.as_ptr()))
    }
}

/// Before glibc 2.36, `dlsym` finds the oldest version of a function. Nor does it find one that is
/// kept only for old programs.
#[cfg(target_env = "gnu")]
fn version_of(name: &[u8]) -> Option<&'static CStr> {
    match name {
        _ if cfg!(target_arch = "aarch64") => name.starts_with(b"__").then_some(c"GLIBC_2.17"),
        b"pthread_cond_timedwait" => Some(c"GLIBC_2.3.2"),
        b"timer_settime" | b"timer_delete" => Some(c"GLIBC_2.3.3"),
        b"posix_spawn" | b"posix_spawnp" => Some(c"GLIBC_2.15"),
        b"__fxstatat" | b"__fxstatat64" => Some(c"GLIBC_2.4"),
        _ => name.starts_with(b"__").then_some(c"GLIBC_2.2.5"),
    }
}

fn forget_error(found: *mut c_void) -> *mut c_void {
    if found.is_null() {
        // SAFETY: takes no argument.
        unsafe { libc::dlerror() };
    }
    found
}
