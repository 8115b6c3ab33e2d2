//! Refuses targets that uvrs does not support, and gives the shared library libuv's soname.

use std::env;

fn main() {
    let cfg = |name| env::var(["CARGO_CFG_TARGET_", name].concat()).unwrap_or_default();
    let is_supported = cfg("OS") == "linux"
        && matches!(&*cfg("ARCH"), "x86_64" | "aarch64")
        && matches!(&*cfg("ENV"), "gnu" | "musl")
        && cfg("POINTER_WIDTH") == "64"
        && cfg("ENDIAN") == "little";
    if !is_supported {
        let target = env::var("TARGET").unwrap_or_default();
        println!(
            "cargo::error=uvrs supports Linux on x86-64 and AArch64, with glibc or musl; not {target}"
        );
    }
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libuv.so.1");
    println!("cargo::rerun-if-changed=build.rs");
}
