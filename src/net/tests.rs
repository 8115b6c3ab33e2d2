//! Parsing and printing, held to glibc's, which reads and writes exactly the forms that libuv does.

use std::ffi::CString;

use super::*;
use crate::raw::Str;

#[allow(unsafe_code)]
unsafe extern "C" {
    safe fn inet_pton(family: c_int, text: Str, ip: &mut [u8; 16]) -> c_int;
    safe fn inet_ntop(family: c_int, ip: &[u8; 16], text: &mut [u8; 46], size: u32) -> usize;
}

fn libc_parse(family: c_int, text: &str) -> Option<[u8; 16]> {
    let mut ip = [0; 16];
    (inet_pton(family, CString::new(text).unwrap().as_c_str().into(), &mut ip) == 1).then_some(ip)
}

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
fn accepts_what_glibc_accepts() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let text = near_miss(&mut random);
        let c_text = CString::new(text.clone()).unwrap();
        let quad = libc_parse(libc::AF_INET, &text).map(|[a, b, c, d, ..]| [a, b, c, d].into());
        assert_eq!(parse_ipv4(&c_text).ok(), quad, "{text}");
        let before_zone = text.split('%').next().unwrap();
        let ip = libc_parse(libc::AF_INET6, before_zone).map(Ipv6Addr::from);
        assert_eq!(parse_ipv6(&c_text).ok(), ip, "{text}");
    }
}

#[test]
fn prints_what_glibc_prints() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let (ip, mut text) = (random_ipv6(&mut random), [0; _]);
        inet_ntop(libc::AF_INET6, &ip.octets(), &mut text, 46);
        assert_eq!(Ok(&*format_ip(ip.into())), CStr::from_bytes_until_nul(&text).unwrap().to_str());
    }
}
