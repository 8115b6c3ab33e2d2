//! Host names in ASCII. As in libuv, a label that is not ASCII becomes Punycode (RFC 3492) just as
//! it stands, with no case folding or normalisation.

use arrayvec::ArrayVec;

use crate::raw::{Error, Result};

const MAX_NAME_LEN: usize = 255;

/// The full stops that IDNA knows.
const DOTS: [char; 4] = ['.', '\u{3002}', '\u{ff0e}', '\u{ff61}'];

const DIGITS: &[u8; BASE as usize] = b"abcdefghijklmnopqrstuvwxyz0123456789";

// Punycode's parameters, by their names in the RFC.
const BASE: u32 = 36;
const T_MIN: u32 = 1;
const T_MAX: u32 = 26;
const SKEW: u32 = 38;
const DAMP: u32 = 700;
const INITIAL_BIAS: u32 = 72;
const INITIAL_N: u32 = 128;

type Name = ArrayVec<u8, MAX_NAME_LEN>;

/// `EINVAL` for a name that is empty, is not UTF-8, or comes out too long.
pub fn to_ascii(name: &[u8]) -> Result<Name> {
    let name = str::from_utf8(name).ok().filter(|name| !name.is_empty()).ok_or(Error::EINVAL)?;
    let mut ascii = Name::new();
    let mut label = ArrayVec::<u32, MAX_NAME_LEN>::new();
    for character in name.chars() {
        if DOTS.contains(&character) {
            put_label(&mut ascii, &label)?;
            label.clear();
            put(&mut ascii, b".")?;
        } else {
            label.try_push(character.into()).or(Err(Error::EINVAL))?;
        }
    }
    put_label(&mut ascii, &label).map(|()| ascii)
}

/// A label is too short for `delta` to overflow.
fn put_label(out: &mut Name, label: &[u32]) -> Result {
    let basic = || label.iter().filter(|&&point| point < INITIAL_N);
    let basic_count = basic().count();
    if basic_count < label.len() {
        put(out, b"xn--")?;
    }
    basic().try_for_each(|&point| put(out, &[point as u8]))?;
    if (1..label.len()).contains(&basic_count) {
        put(out, b"-")?;
    }

    let (mut floor, mut bias, mut damping) = (INITIAL_N, INITIAL_BIAS, DAMP);
    let (mut delta, mut handled) = (0, basic_count as u32);
    while let Some(&next) = label.iter().filter(|&&point| point >= floor).min() {
        delta += (next - floor) * (handled + 1);
        for &point in label {
            delta += u32::from(point < next);
            if point == next {
                put_number(out, delta, bias)?;
                handled += 1;
                bias = adapted_bias(delta / damping, handled);
                (delta, damping) = (0, 2);
            }
        }
        (delta, floor) = (delta + 1, next + 1);
    }
    Ok(())
}

/// A number in which a digit below its place's threshold is the last.
fn put_number(out: &mut Name, mut number: u32, bias: u32) -> Result {
    let mut place = BASE;
    loop {
        let threshold = place.saturating_sub(bias).clamp(T_MIN, T_MAX);
        let Some(excess) = number.checked_sub(threshold) else {
            return put(out, &[DIGITS[number as usize]]);
        };
        put(out, &[DIGITS[(threshold + excess % (BASE - threshold)) as usize]])?;
        number = excess / (BASE - threshold);
        place += BASE;
    }
}

fn adapted_bias(damped_delta: u32, handled: u32) -> u32 {
    let (mut delta, mut place) = (damped_delta + damped_delta / handled, 0);
    while delta > (BASE - T_MIN) * T_MAX / 2 {
        delta /= BASE - T_MIN;
        place += BASE;
    }
    place + (BASE - T_MIN + 1) * delta / (delta + SKEW)
}

fn put(out: &mut Name, bytes: &[u8]) -> Result {
    out.try_extend_from_slice(bytes).or(Err(Error::EINVAL))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(name: &str) -> Option<String> {
        to_ascii(name.as_bytes()).ok().map(|ascii| String::from_utf8(ascii.to_vec()).unwrap())
    }

    fn model(name: &str) -> Option<String> {
        let encode = |label: &str| match label.is_ascii() {
            true => label.to_owned(),
            false => format!("xn--{}", punycode::encode(label).unwrap()),
        };
        let ascii = name.split(DOTS).map(encode).collect::<Vec<_>>().join(".");
        (1..=MAX_NAME_LEN).contains(&ascii.len()).then_some(ascii)
    }

    #[test]
    fn encodes_the_samples_of_the_rfc() {
        assert_eq!(convert("他们为什么不说中文").unwrap(), "xn--ihqwcrb4cv8a8dqg056pqjye");
        assert_eq!(convert("3年B組金八先生。jp.").unwrap(), "xn--3B-ww4c5e180e575a65lsy2b.jp.");
    }

    #[test]
    fn agrees_with_another_encoder() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let longest = [8, 60, 300][random.usize(..3)];
            let name: String = (0..random.usize(..longest))
                .map(|_| match random.u8(..20) {
                    0 => DOTS[random.usize(..4)],
                    1 => random.char('\u{80}'..),
                    2..6 => random.char('à'..='ÿ'),
                    _ => random.alphanumeric(),
                })
                .collect();
            assert_eq!(convert(&name), model(&name), "{name}");
        }
    }

    #[test]
    fn refuses_what_is_not_utf8_and_survives_the_largest_deltas() {
        for name in [&b"\xff"[..], b"a\xc3", b"\xc0\xae", b"\xed\xa0\x80", b"\xe2\x28\x28"] {
            assert_eq!(to_ascii(name).err(), Some(Error::EINVAL));
        }
        for len in 235..260 {
            let name = "a".repeat(len) + "\u{10ffff}";
            assert_eq!(convert(&name), model(&name));
        }
    }
}
