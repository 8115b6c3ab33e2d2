//! The file of known findings, with a `kind:function` on each line.

use super::mistakes::{self, Mistake};
use core::fmt;

/// The longest file, in bytes.
pub const MAX_SIZE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Suppression<'a> {
    kind: &'a [u8],
    function: &'a [u8],
}

/// Why a line cannot be read, and its number.
pub struct BadLine(usize, &'static str);

impl fmt::Display for BadLine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "line {}: {}", self.0, self.1)
    }
}

pub fn parse(file: &[u8]) -> impl Iterator<Item = Result<Suppression<'_>, BadLine>> {
    let line_end = if file.contains(&b'\n') { b'\n' } else { b'\r' };
    file.split(move |byte| *byte == line_end).zip(1..).filter_map(|(line, number)| {
        // On any line, since files get joined.
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let line = split_at(line, b'#').map_or(line, |(code, _comment)| code).trim_ascii();
        (!line.is_empty()).then(|| parse_line(line).map_err(|why| BadLine(number, why)))
    })
}

fn parse_line(line: &[u8]) -> Result<Suppression<'_>, &'static str> {
    if line.contains(&0) {
        return Err("it looks like UTF-16; save the file as UTF-8");
    }
    let (kind, function) = split_at(line, b':').unwrap_or_default();
    let suppression = Suppression { kind: kind.trim_ascii(), function: function.trim_ascii() };
    if suppression.kind.is_empty() || suppression.function.is_empty() {
        return Err("expected KIND:FUNCTION, as at the end of a report");
    }
    let is_known = mistakes::ALL.iter().any(|mistake| suppression.covers(mistake));
    is_known.then_some(suppression).ok_or("that is no kind of finding")
}

impl Suppression<'_> {
    pub fn covers(self, mistake: &Mistake) -> bool {
        self.kind == b"*" || self.kind.eq_ignore_ascii_case(mistake.kind.as_bytes())
    }

    /// `name` is a function's, without its parameters, or a file's.
    pub fn matches(self, name: &[u8]) -> bool {
        matches(self.function, name)
    }
}

/// Only `*` is special: `fnmatch` would stumble over the brackets in C++ names.
fn matches(pattern: &[u8], name: &[u8]) -> bool {
    let Some((first, pattern)) = split_at(pattern, b'*') else { return pattern == name };
    let mut parts = pattern.split(|byte| *byte == b'*');
    let last = parts.next_back().unwrap_or_default();
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let after =
        |rest: &'_ [u8], part: &[u8]| (0..=rest.len()).find(|at| rest[*at..].starts_with(part));
    middle.is_some_and(|middle| {
        parts
            .try_fold(middle, |rest, part| Some(&rest[after(rest, part)? + part.len()..]))
            .is_some()
    })
}

fn split_at(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    text.iter().position(|byte| *byte == separator).map(|at| (&text[..at], &text[at + 1..]))
}

#[cfg(test)]
#[test]
fn stars_match_as_in_the_shell() {
    fn model(pattern: &[u8], name: &[u8]) -> bool {
        match pattern {
            [] => name.is_empty(),
            [b'*', rest @ ..] => (0..=name.len()).any(|at| model(rest, &name[at..])),
            [first, rest @ ..] => name.first() == Some(first) && model(rest, &name[1..]),
        }
    }
    let mut random = fastrand::Rng::with_seed(5);
    let mut word = |letters: &[u8]| -> Vec<u8> {
        (0..random.usize(..7)).map(|_| letters[random.usize(..letters.len())]).collect()
    };
    for _ in 0..50_000 {
        let (pattern, name) = (word(b"ab*"), word(b"ab"));
        assert_eq!(matches(&pattern, &name), model(&pattern, &name));
    }
}
