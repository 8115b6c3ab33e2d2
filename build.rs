//! Gives the shared library libuv's soname.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libuv.so.1");
    println!("cargo::rerun-if-changed=build.rs");
}
