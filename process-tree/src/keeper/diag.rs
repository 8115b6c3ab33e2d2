//! Where sockets lead, from sock_diag(7).

use crate::sys::{File, MILLISECOND};
use core::net::{Ipv4Addr, Ipv6Addr};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const HEADER: usize = size_of::<libc::nlmsghdr>();

// The states of TCP, which other sockets borrow.
pub const ESTABLISHED: u8 = 1;
pub const SYN_SENT: u8 = 2;
pub const FIN_WAIT1: u8 = 4;
pub const FIN_WAIT2: u8 = 5;
const TIME_WAIT: u8 = 6;
pub const LISTEN: u8 = 10;

pub const TCP: u8 = libc::IPPROTO_TCP as u8;
pub const UDP: u8 = libc::IPPROTO_UDP as u8;

#[derive(Clone, Copy, PartialEq)]
pub struct Endpoint {
    pub port: u16,
    /// IPv4 addresses are mapped into IPv6.
    pub address: Ipv6Addr,
}

/// A TCP or UDP socket. The counts are for TCP only.
pub struct Inet {
    pub protocol: u8,
    pub inode: u32,
    pub state: u8,
    pub local: Endpoint,
    pub remote: Endpoint,
    /// Nanoseconds since anything was sent or received.
    pub silence: u64,
    /// Bytes that the program has written, or on Linux 4.18 only those that are yet to be sent.
    pub written: u64,
    pub unsent: u32,
    pub received: u64,
}

pub struct Unix {
    pub state: u8,
    /// The inode of the other end, or zero.
    pub peer: u32,
}

/// Visits every socket of that protocol in the keeper's network namespace.
pub fn each_inet(protocol: u8, visit: &mut dyn FnMut(Inet)) -> Option<()> {
    const INET_DIAG_INFO: u16 = 2;
    for family in [libc::AF_INET, libc::AF_INET6] {
        // An `inet_diag_req_v2`.
        let mut request = [[0; 4]; 14];
        request[0] = [family as u8, protocol, 1 << (INET_DIAG_INFO - 1), 0];
        request[1] = (!(1_u32 << TIME_WAIT)).to_ne_bytes();
        // An `inet_diag_msg`, and a `tcp_info` that is shorter on older kernels.
        ask(request.as_flattened(), libc::NLM_F_DUMP, &mut |message| {
            let info = attribute(message.get(72..)?, INET_DIAG_INFO).unwrap_or_default();
            let [sent, received, acknowledged, unsent] = [44, 52, 56, 144].map(|at| word(info, at));
            let [bytes_in, bytes_out, resent] =
                [128, 200, 208].map(|at| bytes(info, at).map_or(0, u64::from_ne_bytes));
            let endpoint = |port, address| {
                let address = match family {
                    libc::AF_INET => {
                        Ipv4Addr::from_octets(bytes(message, address)?).to_ipv6_mapped()
                    }
                    _ => Ipv6Addr::from_octets(bytes(message, address)?),
                };
                Some(Endpoint { port: u16::from_be_bytes(bytes(message, port)?), address })
            };
            visit(Inet {
                protocol,
                inode: word(message, 68),
                state: *message.get(1)?,
                local: endpoint(4, 8)?,
                remote: endpoint(6, 24)?,
                silence: u64::from(sent.min(received).min(acknowledged)) * MILLISECOND,
                written: bytes_out.saturating_sub(resent) + u64::from(unsent),
                unsent,
                received: bytes_in,
            });
            Some(())
        })?;
    }
    Some(())
}

pub fn unix(inode: u32) -> Option<Unix> {
    const UDIAG_SHOW_PEER: u32 = 4;
    const UNIX_DIAG_PEER: u16 = 2;
    // A `unix_diag_req`: the family, any state, the inode, what to show, and any cookie.
    let family = u32::from_ne_bytes([libc::AF_UNIX as u8, 0, 0, 0]);
    let request = [family, !0, inode, UDIAG_SHOW_PEER, !0, !0].map(u32::to_ne_bytes);
    let mut found = None;
    ask(request.as_flattened(), 0, &mut |message| {
        let peer = attribute(message.get(16..)?, UNIX_DIAG_PEER).unwrap_or_default();
        found = Some(Unix { state: *message.get(2)?, peer: word(peer, 0) });
        Some(())
    })?;
    found
}

fn ask(request: &[u8], flags: i32, visit: &mut dyn FnMut(&[u8]) -> Option<()>) -> Option<()> {
    let (socket, mut buf) = (File::sock_diag()?, [0; 8192]);
    // An `nlmsghdr`, whose sequence number and port are zero, and then the request.
    let message: [&[u8]; _] = [
        &((HEADER + request.len()) as u32).to_ne_bytes(),
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &((libc::NLM_F_REQUEST | flags) as u16).to_ne_bytes(),
        &[0; 8],
        request,
    ];
    buf.iter_mut().zip(message.into_iter().flatten()).for_each(|(to, byte)| *to = *byte);
    socket.write(buf.get(..HEADER + request.len())?)?;
    loop {
        let mut batch = socket.read(&mut buf)?;
        while !batch.is_empty() {
            let length = word(batch, 0) as usize;
            match u16::from_ne_bytes(bytes(batch, 4)?) {
                SOCK_DIAG_BY_FAMILY => visit(batch.get(HEADER..length)?)?,
                kind => return (i32::from(kind) == libc::NLMSG_DONE).then_some(()),
            }
            batch = batch.get(length.next_multiple_of(4)..).unwrap_or_default();
        }
        if flags != libc::NLM_F_DUMP {
            return Some(());
        }
    }
}

fn attribute(mut attributes: &[u8], kind: u16) -> Option<&[u8]> {
    loop {
        let length = usize::from(u16::from_ne_bytes(bytes(attributes, 0)?));
        let value = attributes.get(4..length)?;
        if bytes(attributes, 2)? == kind.to_ne_bytes() {
            return Some(value);
        }
        attributes = attributes.get(length.next_multiple_of(4)..)?;
    }
}

fn bytes<const N: usize>(from: &[u8], at: usize) -> Option<[u8; N]> {
    from.get(at..)?.first_chunk().copied()
}

/// Zero if the field is missing.
fn word(from: &[u8], at: usize) -> u32 {
    bytes(from, at).map_or(0, u32::from_ne_bytes)
}
