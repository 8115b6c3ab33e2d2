//! Holds the conversions to the standard library's, on seeded text that favours the boundaries.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use super::*;

const EDGE_UNITS: [u16; 12] =
    [0, 0x41, 0x7f, 0x80, 0x7ff, 0x800, 0xd7ff, 0xd800, 0xdbff, 0xdc00, 0xdfff, 0xffff];
const EDGE_BYTES: [u8; 16] = *b"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xe0\xed\xf0\xf4\xf5\xff";

/// WTF-8 spells a lone surrogate as UTF-8 spells the character 0x1000 below, but for the first byte.
fn model_wtf8(units: &[u16]) -> Vec<u8> {
    let spell = |decoded: core::result::Result<char, core::char::DecodeUtf16Error>| match decoded {
        Ok(character) => character.to_string().into_bytes(),
        Err(lone) => {
            let below = String::from_utf16(&[lone.unpaired_surrogate() - 0x1000]).unwrap();
            [&[0xed], &below.as_bytes()[1..]].concat()
        }
    };
    char::decode_utf16(units.iter().copied()).flat_map(spell).collect()
}

fn utf16_of(bytes: &[u8]) -> Option<Vec<u16>> {
    let mut units = Vec::new();
    to_utf16(bytes, |unit| units.extend([unit]));
    assert!(units.len() <= bytes.len());
    let units: Option<Vec<_>> = units.into_iter().collect();
    assert_eq!(length_as_utf16(bytes), units.as_ref().map(Vec::len));
    units
}

#[test]
#[allow(unsafe_code)]
fn any_utf16_survives_the_round_trip() {
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..50_000 {
        let units: Vec<_> = (0..random.usize(..8))
            .flat_map(|_| match random.u8(..5) {
                0 => vec![random.u16(..0x80); random.usize(..6)],
                1 | 2 => vec![random.u16(..)],
                _ => vec![random.choice(EDGE_UNITS).unwrap()],
            })
            .collect();
        let bytes = model_wtf8(&units);
        let capacity = random.usize(..bytes.len() + 6);
        let mut out = vec![MaybeUninit::new(0xff); capacity];
        assert_eq!([to_wtf8(&units, &mut out), length_as_wtf8(&units)], [bytes.len(); 2]);
        let expected = bytes.iter().copied().chain(core::iter::repeat(0xff)).take(capacity);
        // SAFETY: every byte was given a value.
        assert!(out.iter().map(|byte| unsafe { byte.assume_init() }).eq(expected));
        assert_eq!(utf16_of(&bytes), Some(units));
    }
}

#[test]
fn bytes_are_wtf8_if_they_are_utf8_but_for_surrogates() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..200_000 {
        let bytes: Vec<_> =
            (0..random.usize(..6)).map(|_| random.choice(EDGE_BYTES).unwrap()).collect();
        let decoded = utf16_of(&bytes);
        // After 0xec, unlike 0xed, UTF-8 allows every continuation.
        let relaxed: Vec<_> =
            bytes.iter().map(|&byte| if byte == 0xed { 0xec } else { byte }).collect();
        assert_eq!(decoded.is_some(), str::from_utf8(&relaxed).is_ok(), "{bytes:x?}");
        if let Ok(text) = str::from_utf8(&bytes) {
            assert_eq!(decoded, Some(text.encode_utf16().collect()));
        }
    }
}
