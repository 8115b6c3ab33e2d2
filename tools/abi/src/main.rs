//! Compares our header with libuv's, both as bindgen reads them for one target.

mod facts;

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use anyhow::{Result, bail, ensure};

use facts::Facts;

/// Fields that libuv calls private, and that real programs use all the same.
const RELIED_ON: [&str; 12] = [
    "uv__io_s.fd",
    "uv_handle_s.flags",
    "uv_pipe_s.flags",
    "uv_poll_s.io_watcher",
    "uv_stream_s.io_watcher",
    "uv_tcp_s.io_watcher",
    "uv_pipe_s.io_watcher",
    "uv_udp_s.io_watcher",
    "uv_timer_s.timeout",
    "uv_getaddrinfo_s.addrinfo",
    "uv_getnameinfo_s.host",
    "uv_getnameinfo_s.service",
];

/// Private fields that libuv declares outside its `UV_*_PRIVATE_FIELDS` macros.
/// An entry that starts with a dot stands for that field of any struct.
const PRIVATE: [&str; 12] = [
    ".handle_queue",
    ".reserved",
    ".u",
    ".unused",
    "uv_fs_event_s.path",
    "uv_fs_poll_s.poll_ctx",
    "uv_loop_s.internal_fields",
    "uv_random_s.buf",
    "uv_random_s.buflen",
    "uv_random_s.cb",
    "uv_random_s.status",
    "uv_random_s.work_req",
];

/// From libuv 1.53, so compared only with a reference that has them.
const NEWER: [&str; 1] = ["uv_write_nwritten"];

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [target, reference, ours] = arguments.as_slice() else {
        bail!("usage: uvrs-abi TARGET_TRIPLE REFERENCE_INCLUDE_FOLDER OUR_INCLUDE_FOLDER");
    };
    let header = |folder: &str| fs::read_to_string(Path::new(folder).join("uv.h"));
    let public = facts::read(&without_private_fields(&header(reference)?), reference, target)?;
    let reference = facts::read(&header(reference)?, reference, target)?;
    let ours = facts::read(&header(ours)?, ours, target)?;

    // All that libuv promises must be in our header, and all that we show must be as in libuv's.
    let promised = reference.keys().filter(|subject| is_promised(subject, &public));
    let is_ahead = |subject: &str| NEWER.contains(&subject) && !reference.contains_key(subject);
    let shown = ours.keys().filter(|subject| !subject.contains(".private_") && !is_ahead(subject));
    let subjects: BTreeSet<_> = promised.chain(shown).collect();

    let mut differences = 0;
    for subject in subjects.iter().filter(|it| reference.get(**it) != ours.get(**it)) {
        let describe =
            |facts: &Facts| facts.get(*subject).map_or("missing".into(), |it| it.join(", "));
        println!("{subject}\n  libuv: {}\n  uvrs:  {}", describe(&reference), describe(&ours));
        differences += 1;
    }
    ensure!(
        differences == 0,
        "{differences} of {} declarations differ on {target}",
        subjects.len()
    );
    println!("{} declarations and fields agree with libuv's on {target}", subjects.len());
    Ok(())
}

fn without_private_fields(header: &str) -> String {
    let is_private =
        |line: &str| line.trim_start().starts_with("UV_") && line.contains("_PRIVATE_FIELDS");
    // A line that goes may have ended a macro, or continued one.
    let blank = |line: &str| if line.ends_with('\\') { "\\" } else { "" };
    header
        .lines()
        .map(|line| if is_private(line) { blank(line) } else { line })
        .collect::<Vec<_>>()
        .join("\n")
}

fn is_promised(name: &str, public: &Facts) -> bool {
    let is_internal = name.to_lowercase().starts_with("uv__");
    let is_private = PRIVATE.iter().any(|field| format!("{name}.").contains(&format!("{field}.")));
    RELIED_ON.contains(&name) || public.contains_key(name) && !is_internal && !is_private
}
