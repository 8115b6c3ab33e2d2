//! UTF-16 and WTF-8, which is UTF-8 that may also hold surrogates.

#[allow(unsafe_code)]
mod api;
#[cfg(test)]
mod tests;

/// Gives `put` the bytes of `units` in WTF-8.
#[inline(always)]
fn to_wtf8(mut units: &[u16], mut put: impl FnMut(u8)) {
    loop {
        let point;
        (point, units) = match *units {
            [] => return,
            [high @ 0xd800..0xdc00, low @ 0xdc00..0xe000, ref rest @ ..] => {
                (0x1_0000 + (u32::from(high & 0x3ff) << 10 | u32::from(low & 0x3ff)), rest)
            }
            [unit, ref rest @ ..] => (unit.into(), rest),
        };
        let (marker, following) = match point {
            0..0x80 => {
                put(point as u8);
                continue;
            }
            0x80..0x800 => (0xc0, 1),
            0x800..0x1_0000 => (0xe0, 2),
            _ => (0xf0, 3),
        };
        put(marker | (point >> (6 * following)) as u8);
        (0..following).rev().for_each(|place| put(0x80 | (point >> (6 * place)) as u8 & 0x3f));
    }
}

fn length_as_wtf8(units: &[u16]) -> usize {
    let mut length = 0;
    to_wtf8(units, |_| length += 1);
    length
}

/// Gives `put` the units of `bytes` in UTF-16, with `None` for each byte that is in no code point.
#[inline(always)]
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
#[inline(always)]
fn first_code_point(bytes: &[u8]) -> Option<(u32, usize)> {
    let lead = *bytes.first()?;
    let (length, least) = match lead {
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
    (least..=char::MAX.into()).contains(&point).then_some((point, length))
}
