//! UTF-16 and WTF-8, which is UTF-8 that may also hold surrogates.

#[allow(unsafe_code)]
mod api;
#[cfg(test)]
mod tests;

use core::mem::MaybeUninit;

/// Writes as much of `units` in WTF-8 as fits in `buf`, and returns the length of the whole.
fn to_wtf8(mut units: &[u16], buf: &mut [MaybeUninit<u8>]) -> usize {
    let size = buf.len();
    let mut buf = buf;
    while let Some(slots) = buf.first_chunk_mut::<4>() {
        let (bytes, length, rest) = match ascii_quartet(units) {
            Some((bytes, rest)) => (bytes, 4, rest),
            None if units.is_empty() => break,
            None => first_as_wtf8(units),
        };
        // Each length is a case of its own, so that none needs a call to `memcpy`.
        match length {
            1 => slots[..1].write_copy_of_slice(&bytes[..1]),
            2 => slots[..2].write_copy_of_slice(&bytes[..2]),
            3 => slots[..3].write_copy_of_slice(&bytes[..3]),
            _ => slots.write_copy_of_slice(&bytes),
        };
        (units, buf) = (rest, &mut buf[length..]);
    }
    // The last few bytes may end within a character.
    let mut total = size - buf.len();
    while !buf.is_empty() && !units.is_empty() {
        let (bytes, length, rest) = first_as_wtf8(units);
        let (slots, left) = buf.split_at_mut(length.min(buf.len()));
        slots.write_copy_of_slice(&bytes[..slots.len()]);
        (units, buf, total) = (rest, left, total + length);
    }
    total + length_as_wtf8(units)
}

fn length_as_wtf8(units: &[u16]) -> usize {
    let (mut total, mut previous) = (units.len(), 0);
    for &unit in units {
        if unit >= 0x80 {
            // The first half of a surrogate pair has counted three of its four bytes.
            let ends_pair = unit & 0xfc00 == 0xdc00 && previous & 0xfc00 == 0xd800;
            total += if ends_pair { 0 } else { 1 + usize::from(unit >= 0x800) };
        }
        previous = unit;
    }
    total
}

/// The first four units as bytes, and the rest, if those four are ASCII.
#[inline(always)] // For the call_utf16 and call_wtf8 benchmarks.
fn ascii_quartet(units: &[u16]) -> Option<([u8; 4], &[u16])> {
    let &[a @ ..0x80, b, c, d, ref rest @ ..] = units else { return None };
    (b | c | d < 0x80).then_some(([a as u8, b as u8, c as u8, d as u8], rest))
}

/// The bytes of the first code point, how many they are, and the units that follow.
#[inline(always)] // For the call_utf16 and call_wtf8 benchmarks.
fn first_as_wtf8(units: &[u16]) -> ([u8; 4], usize, &[u16]) {
    let tail = |bits: u16| 0x80 | bits as u8 & 0x3f;
    match *units {
        [] => ([0; 4], 0, units),
        [unit @ ..0x80, ref rest @ ..] => ([unit as u8, 0, 0, 0], 1, rest),
        [unit @ ..0x800, ref rest @ ..] => ([0xc0 | (unit >> 6) as u8, tail(unit), 0, 0], 2, rest),
        [high @ 0xd800..0xdc00, low @ 0xdc00..0xe000, ref rest @ ..] => {
            // The code point, less the ten bits that `low` holds.
            let top = (high & 0x3ff) + 0x40;
            let middle = top << 4 | low >> 6 & 0xf;
            ([0xf0 | (top >> 8) as u8, tail(top >> 2), tail(middle), tail(low)], 4, rest)
        }
        [unit, ref rest @ ..] => {
            ([0xe0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit), 0], 3, rest)
        }
    }
}

/// Gives `put` the units of `bytes` in UTF-16, with `None` for each byte that is in no code point.
#[inline(always)] // For the call_utf16 and call_wtf8 benchmarks.
fn to_utf16(mut bytes: &[u8], mut put: impl FnMut(Option<u16>)) {
    while !bytes.is_empty() {
        let decoded = first_code_point(bytes);
        bytes = &bytes[decoded.map_or(1, |(_, length)| length)..];
        match decoded {
            None => put(None),
            Some((point @ ..0x1_0000, _)) => put(Some(point as u16)),
            Some((point, _)) => {
                put(Some(0xd800 | ((point - 0x1_0000) >> 10) as u16));
                put(Some(0xdc00 | point as u16 & 0x3ff));
            }
        }
    }
}

fn length_as_utf16(bytes: &[u8]) -> Option<usize> {
    let (mut length, mut is_valid) = (0, true);
    to_utf16(bytes, |unit| (length, is_valid) = (length + 1, is_valid && unit.is_some()));
    is_valid.then_some(length)
}

/// The code point and its length. Only the shortest spelling counts: others can hide a NUL or a '/'.
#[inline(always)] // For the call_utf16 and call_wtf8 benchmarks.
fn first_code_point(bytes: &[u8]) -> Option<(u32, usize)> {
    let lead = *bytes.first()?;
    let (length, minimum) = match lead {
        ..0x80 => return Some((lead.into(), 1)),
        0xc0..0xe0 => (2, 0x80),
        0xe0..0xf0 => (3, 0x800),
        0xf0..0xf8 => (4, 0x1_0000),
        _ => return None,
    };
    let point = bytes
        .get(1..length)?
        .iter()
        .try_fold(u32::from(lead & 0x7f >> length), |point, byte| {
            (byte & 0xc0 == 0x80).then_some(point << 6 | u32::from(byte & 0x3f))
        })?;
    (minimum..=char::MAX.into()).contains(&point).then_some((point, length))
}
