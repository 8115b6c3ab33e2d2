//! Reading /proc without allocating.

pub use crate::sys::{Path, path};
use core::str::{self, FromStr};
use libc::pid_t;

pub fn number<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

pub fn hexadecimal(text: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(text).ok()?.trim_start_matches("0x"), 16).ok()
}

pub fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The first word after `label`, if the line starts with that.
pub fn field<'a>(line: &'a [u8], label: &str) -> Option<&'a [u8]> {
    words(line.strip_prefix(label.as_bytes())?).next()
}

/// The inode in a link's target such as "socket:[123]".
pub fn inode(link: &[u8], kind: &str) -> Option<u32> {
    number(link.strip_prefix(kind.as_bytes())?.strip_prefix(b":[")?.strip_suffix(b"]")?)
}

/// Visits each piece of a file that ends in `separator`. A piece of over 2 KiB is cut up.
pub fn each_piece(path: &Path, separator: u8, visit: &mut dyn FnMut(&[u8])) -> Option<()> {
    let (file, mut buf, mut kept) = (path.open()?, [0; 2048], 0);
    loop {
        let end = match file.read(&mut buf[kept..])?.len() {
            0 => return Some(()),
            count => kept + count,
        };
        let mut pieces = buf[..end].split(|&byte| byte == separator);
        kept = pieces.next_back().map_or(0, <[u8]>::len) % buf.len();
        pieces.for_each(&mut *visit);
        buf.copy_within(end - kept..end, 0);
    }
}

/// Visits the names in a directory that are numbers, for as long as `visit` returns true.
pub fn each_entry(path: &Path, visit: &mut dyn FnMut(i32) -> bool) -> Option<()> {
    const LENGTH: usize = 16;
    const NAME: usize = 19;
    let (directory, mut buf) = (path.open()?, [0; 2048]);
    loop {
        let mut records = directory.read_entries(&mut buf)?;
        if records.is_empty() {
            return Some(());
        }
        while let Some(&[low, high]) = records.get(LENGTH..LENGTH + 2) {
            let (record, rest) =
                records.split_at_checked(u16::from_ne_bytes([low, high]).into())?;
            let name = record.get(NAME..)?.split(|&byte| byte == 0).next()?;
            if number(name).is_some_and(|number| !visit(number)) {
                return Some(());
            }
            records = rest;
        }
    }
}

/// Visits the start of the name of each file that a process has open.
pub fn each_open_file(pid: pid_t, visit: &mut dyn FnMut(&[u8])) {
    each_entry(&path!("/proc/{pid}/fd"), &mut |fd| {
        path!("/proc/{pid}/fd/{fd}").read_link(&mut [0; 32]).map(&mut *visit);
        true
    });
}

/// Two processes mean the same by a pid only if this is equal. Zero without /proc.
pub fn pid_namespace() -> u32 {
    let mut buf = [0; 32];
    path!("/proc/self/ns/pid").read_link(&mut buf).and_then(|link| inode(link, "pid")).unwrap_or(0)
}

#[cfg(test)]
#[test]
fn pieces_are_whole_across_reads() {
    let mut random = fastrand::Rng::with_seed(1);
    let lines: Vec<_> =
        (0..300).map(|_| vec![random.alphabetic() as u8; random.usize(..500)]).collect();
    let name = format!("/tmp/uvrs-pieces-{}", std::process::id());
    std::fs::write(&name, [lines.join(&b'\n'), b"\n".to_vec()].concat()).unwrap();
    let mut found = Vec::new();
    each_piece(&path!("{name}"), b'\n', &mut |line| found.push(line.to_vec()));
    std::fs::remove_file(name).unwrap();
    assert_eq!(found, lines);
}
