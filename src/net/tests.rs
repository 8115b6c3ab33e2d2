//! Parsing and printing, held to the standard library's.

use std::ffi::CString;
use std::mem::MaybeUninit;

use super::*;

fn random_ipv6(random: &mut fastrand::Rng) -> Ipv6Addr {
    let groups = [(); 8].map(|()| [0, 0, 0, 1, 0xffff, random.u16(..)][random.usize(..6)]);
    groups.into()
}

/// A valid address with a few bytes changed, added or removed.
fn near_miss(random: &mut fastrand::Rng) -> String {
    let quad = Ipv4Addr::from_bits(random.u32(..));
    let mut text = match random.u8(..4) {
        0 => quad.to_string(),
        1 => format!("0000:0000:0000:0000:0000:ffff:{quad}"),
        _ => random_ipv6(random).to_string(),
    };
    for _ in 0..random.u8(..3) {
        let start = random.usize(..=text.len());
        let end = random.usize(start..=text.len().min(start + 2));
        let pieces = ["", "0", "9", "F", "g", ":", "::", ".", " ", "%", "%lo", "256"];
        text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
    }
    text
}

#[test]
fn accepts_what_the_standard_library_accepts() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let text = near_miss(&mut random);
        let c_text = CString::new(text.clone()).unwrap();
        assert_eq!(parse_ipv4(&c_text).ok(), text.parse().ok(), "{text}");
        let before_zone = text.split('%').next().unwrap();
        assert_eq!(parse_ipv6(&c_text).ok(), before_zone.parse().ok(), "{text}");
    }
}

#[test]
fn prints_only_into_room_that_is_enough() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..5_000 {
        let ip = random_ipv6(&mut random);
        if ip.segments()[..6] == [0; 6] {
            // libuv ends these in a dotted quad, which the standard library no longer does.
            continue;
        }
        let mut room = vec![MaybeUninit::uninit(); random.usize(..48)];
        let fits = ip.to_string().len() < room.len();
        assert_eq!(socket::print_ip(ip.into(), &mut room).is_ok(), fits, "{ip}");
    }
}
