//! UTF-16 and WTF-8, which is UTF-8 that may also hold surrogates.

#[allow(unsafe_code)]
mod api;
#[cfg(test)]
mod tests;

use core::iter;

/// The bytes of `units` in WTF-8.
fn to_wtf8(units: &[u16]) -> impl Iterator<Item = u8> {
    char::decode_utf16(units.iter().copied()).flat_map(|decoded| {
        let point = decoded.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from);
        let (marker, following) = match point {
            0..0x80 => (0x00, 0),
            0x80..0x800 => (0xc0, 1),
            0x800..0x1_0000 => (0xe0, 2),
            _ => (0xf0, 3),
        };
        let rest =
            (0..following).rev().map(move |place| 0x80 | (point >> (6 * place)) as u8 & 0x3f);
        iter::once(marker | (point >> (6 * following)) as u8).chain(rest)
    })
}

/// The units of `bytes` in UTF-16, with `None` for each byte that is part of no code point.
fn to_utf16(mut bytes: &[u8]) -> impl Iterator<Item = Option<u16>> {
    let mut low_surrogate = None;
    iter::from_fn(move || {
        if low_surrogate.is_some() {
            return Some(low_surrogate.take());
        }
        let decoded = first_code_point(bytes);
        bytes = bytes.get(decoded.map_or(1, |(_, length)| length)..)?;
        Some(decoded.map(|(point, _)| match point.checked_sub(0x1_0000) {
            None => point as u16,
            Some(offset) => {
                low_surrogate = Some(0xdc00 | offset as u16 & 0x3ff);
                0xd800 | (offset >> 10) as u16
            }
        }))
    })
}

/// The code point and its length. Only the shortest spelling counts: others can hide a NUL or a '/'.
fn first_code_point(bytes: &[u8]) -> Option<(u32, usize)> {
    let lead = *bytes.first()?;
    let (length, least) = match lead.leading_ones() {
        0 => return Some((lead.into(), 1)),
        2 => (2, 0x80),
        3 => (3, 0x800),
        4 => (4, 0x1_0000),
        _ => return None,
    };
    let point = bytes
        .get(1..length)?
        .iter()
        .try_fold(u32::from(lead & 0x7f >> length), |point, byte| {
            (byte & 0xc0 == 0x80).then_some(point << 6 | u32::from(byte & 0x3f))
        })?;
    (least..=char::MAX.into()).contains(&point).then_some((point, length))
}
