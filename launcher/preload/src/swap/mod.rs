//! Redirects a program's built-in libuv to uvrs.

pub fn set_up() {}
