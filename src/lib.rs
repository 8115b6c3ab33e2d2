//! libuv 1.52.1, written anew in Rust.
//!
//! The crate is built in layers, listed here from the top. `docs/architecture.md` is the tour.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(not(feature = "diag"), allow(dead_code, unused_imports))]
#![cfg_attr(test, allow(clippy::disallowed_methods, clippy::disallowed_macros))]

extern crate alloc;

// For `make check-loom`.
#[cfg(loom)]
extern crate loom_core as core;
#[cfg(loom)]
extern crate loom_libc as libc;
#[cfg(loom)]
mod models;

#[cfg(test)]
mod layout;

// The switches for test builds.
#[cfg(feature = "diag")]
mod diag;

// The loop's phases, its set-up and tear-down, and what concerns the library as a whole.
mod library;
mod run;

// Features: each holds its structs, its private state, its logic and an `api` of thin exports.
mod async_handle;
mod dns;
mod fs;
mod net;
mod os;
mod phase;
mod poll;
mod pool;
mod process;
mod signal;
mod stream;
mod text;
mod thread;
mod timer;
mod udp;

// What features share.
mod reactor;

// System calls, and the memory that C owns.
#[allow(unsafe_code)]
mod raw;
#[allow(unsafe_code)]
mod sys;
