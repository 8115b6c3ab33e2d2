//! Checks that the C compiler, reading our header, lays out each struct as Rust does.

use core::mem::offset_of;
use std::fs;
use std::path::Path;

use crate::async_handle::*;
use crate::dns::*;
use crate::fs::*;
use crate::net::*;
use crate::os::*;
use crate::phase::*;
use crate::poll::*;
use crate::pool::*;
use crate::process::*;
use crate::raw::Buf;
use crate::reactor::*;
use crate::signal::*;
use crate::stream::*;
use crate::sys::metadata::*;
use crate::thread::*;
use crate::timer::*;
use crate::udp::*;

/// Lists C expressions, each with the value that it has in Rust.
macro_rules! layouts {
    ($($name:ident as $c_name:literal { $($($field:ident).+),* })+) => {
        [$(
            (concat!("sizeof(", $c_name, ")"), size_of::<$name>()),
            (concat!("_Alignof(", $c_name, ")"), align_of::<$name>()),
            $((
                concat!("offsetof(", $c_name, ", ", stringify!($($field).+), ")"),
                offset_of!($name, $($field).+),
            ),)*
        )+]
    };
}

#[test]
fn c_agrees_with_rust() {
    let assertions = include!("table.rs").map(|(expression, value)| {
        let expression = expression.replace("base.", "").replace("r#", "");
        format!("_Static_assert({expression} == {value}, \"Rust has {expression} == {value}\");\n")
    });
    let folder = Path::new(env!("OUT_DIR"));
    let file = folder.join("layout.c");
    fs::write(&file, format!("#include <uv.h>\n{}", assertions.concat())).unwrap();

    let target = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    cc::Build::new()
        .host(&target)
        .target(&target)
        .opt_level(0)
        .cargo_metadata(false)
        .out_dir(folder)
        .include(concat!(env!("CARGO_MANIFEST_DIR"), "/include"))
        .file(file)
        .try_compile_intermediates()
        .expect("the header and the Rust structs disagree; try `make headers`");
}
