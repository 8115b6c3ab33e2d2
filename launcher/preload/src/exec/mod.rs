//! Keeps a process in the run even if it is started with an environment of the caller's making.
//!
//! Only under a switch. These functions may be called after `vfork()`, so they change no memory
//! but their stack.

#![allow(clippy::missing_safety_doc, reason = "each has the contract of libc's function")]

mod environment;
mod lists;

use core::ffi::{c_char, c_int, c_void};
use environment::{Strings, completed};

type Text = *const c_char;
type Opaque = *mut c_void;

unsafe extern "C" {
    static mut environ: Strings;
}

mod libc_next {
    use super::*;
    crate::next::next! {
        fn execve(path: Text, arguments: Strings, variables: Strings) -> c_int;
        fn execvpe(file: Text, arguments: Strings, variables: Strings) -> c_int;
        fn fexecve(fd: c_int, arguments: Strings, variables: Strings) -> c_int;
        fn execveat(folder: c_int, path: Text, arguments: Strings, variables: Strings, flags: c_int) -> c_int;
        fn posix_spawn(pid: Opaque, path: Text, actions: Opaque, attributes: Opaque, arguments: Strings, variables: Strings) -> c_int;
        fn posix_spawnp(pid: Opaque, file: Text, actions: Opaque, attributes: Opaque, arguments: Strings, variables: Strings) -> c_int;
        fn system(command: Text) -> c_int;
        fn popen(command: Text, mode: Text) -> Opaque;
    }
}

pub fn set_up() {
    libc_next::resolve();
    // SAFETY: this is the constructor, which runs once and alone.
    unsafe { environment::remember(environ) };
}

/// Each function takes the environment where the `;` is.
macro_rules! complete {
    ($($name:ident($($before:ident: $a:ty),*; $($after:ident: $b:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($before: $a,)* variables: Strings, $($after: $b),*) -> c_int {
            // SAFETY: the caller's arguments are passed on.
            unsafe { completed(variables, |all| libc_next::$name($($before,)* all, $($after),*)) }
        }
    )*};
}

complete! {
    execve(path: Text, arguments: Strings;);
    execvpe(file: Text, arguments: Strings;);
    fexecve(fd: c_int, arguments: Strings;);
    execveat(folder: c_int, path: Text, arguments: Strings; flags: c_int);
    posix_spawn(pid: Opaque, path: Text, actions: Opaque, attributes: Opaque, arguments: Strings;);
    posix_spawnp(pid: Opaque, file: Text, actions: Opaque, attributes: Opaque, arguments: Strings;);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn execv(path: Text, arguments: Strings) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    unsafe { execve(path, arguments, environ) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn execvp(file: Text, arguments: Strings) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    unsafe { execvpe(file, arguments, environ) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn system(command: Text) -> c_int {
    // SAFETY: the caller's argument is passed on.
    unsafe {
        environment::restore();
        libc_next::system(command)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn popen(command: Text, mode: Text) -> Opaque {
    // SAFETY: the caller's arguments are passed on.
    unsafe {
        environment::restore();
        libc_next::popen(command, mode)
    }
}
