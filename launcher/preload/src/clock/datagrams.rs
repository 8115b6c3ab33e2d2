//! Tells the clock where datagrams go, so that only a peer outside the run gets a grace period.

use super::clock;
use core::ffi::{c_int, c_uint, c_void};
use core::net::{IpAddr, Ipv6Addr};
use libc::{mmsghdr, msghdr, sockaddr, sockaddr_in, sockaddr_in6, socklen_t};

pub mod libc_next {
    use super::*;
    crate::next::next! {
        fn sendto(fd: c_int, bytes: *const c_void, size: usize, flags: c_int, to: *const sockaddr, length: socklen_t) -> isize;
        fn sendmsg(fd: c_int, message: *const msghdr, flags: c_int) -> isize;
        fn sendmmsg(fd: c_int, messages: *mut mmsghdr, count: c_uint, flags: c_int) -> c_int;
    }
}

/// Only after the kernel has accepted the address.
unsafe fn note(to: *const sockaddr, length: socklen_t) {
    let Some(clock) = clock().filter(|_| !to.is_null()) else { return };
    // SAFETY: the caller passes an address of that length.
    let (address, port) = unsafe {
        let family = (length >= 2).then(|| to.cast::<libc::sa_family_t>().read_unaligned().into());
        match family {
            Some(libc::AF_INET) if length as usize >= size_of::<sockaddr_in>() => {
                let to = to.cast::<sockaddr_in>().read_unaligned();
                (IpAddr::from(to.sin_addr.s_addr.to_ne_bytes()), to.sin_port)
            }
            Some(libc::AF_INET6) if length as usize >= size_of::<sockaddr_in6>() => {
                let to = to.cast::<sockaddr_in6>().read_unaligned();
                (Ipv6Addr::from(to.sin6_addr.s6_addr).to_canonical(), to.sin6_port)
            }
            Some(libc::AF_UNIX | libc::AF_NETLINK) | None => return,
            _ => return clock.note_datagram(None),
        }
    };
    clock.note_datagram(
        (address.is_loopback() || address.is_unspecified()).then_some(u16::from_be(port)),
    );
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sendto(
    fd: c_int,
    bytes: *const c_void,
    size: usize,
    flags: c_int,
    to: *const sockaddr,
    length: socklen_t,
) -> isize {
    // SAFETY: the caller's arguments are passed on, and are valid if the call succeeds.
    unsafe {
        let result = libc_next::sendto(fd, bytes, size, flags, to, length);
        if result >= 0 {
            note(to, length);
        }
        result
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sendmsg(fd: c_int, message: *const msghdr, flags: c_int) -> isize {
    // SAFETY: as for `sendto`.
    unsafe {
        let result = libc_next::sendmsg(fd, message, flags);
        if result >= 0 {
            note((*message).msg_name.cast(), (*message).msg_namelen);
        }
        result
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sendmmsg(
    fd: c_int,
    messages: *mut mmsghdr,
    count: c_uint,
    flags: c_int,
) -> c_int {
    // SAFETY: as for `sendto`.
    unsafe {
        let sent = libc_next::sendmmsg(fd, messages, count, flags);
        note_batch(messages, sent.into());
        sent
    }
}

pub unsafe fn note_batch(messages: *const mmsghdr, sent: i64) {
    for index in 0..sent.max(0) as usize {
        // SAFETY: the kernel has sent that many of them.
        unsafe {
            let message = &(*messages.add(index)).msg_hdr;
            note(message.msg_name.cast(), message.msg_namelen);
        }
    }
}
