//! Where datagrams have gone, of which an unconnected socket keeps no record.

use super::Clock;
use crate::sys::{self, real_time};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use libc::pid_t;

#[repr(C)]
pub struct Datagrams {
    /// The real time at which one last went to an address other than loopback.
    last_remote: AtomicU64,
    /// The loopback ports that have been sent one since the keeper last looked.
    ports: Bits<{ (1 << 16) / 64 }>,
    /// The processes that have run a loop, and so send through libc.
    reporters: Bits<{ (1 << 22) / 64 }>,
}

#[repr(C)]
struct Bits<const WORDS: usize>([AtomicU64; WORDS]);

impl<const WORDS: usize> Bits<WORDS> {
    fn set(&self, index: usize) {
        self.0[index / 64 % WORDS].fetch_or(1 << (index % 64), Relaxed);
    }

    fn has(&self, index: usize) -> bool {
        self.0[index / 64 % WORDS].load(Relaxed) >> (index % 64) & 1 != 0
    }
}

impl Clock {
    /// This process has sent a datagram to that loopback port, or else to another host.
    pub fn note_datagram(&self, loopback_port: Option<u16>) {
        match loopback_port {
            Some(port) => self.datagrams.ports.set(port.into()),
            None => self.datagrams.last_remote.store(real_time(), Relaxed),
        }
    }

    pub fn note_process_with_loop(&self) {
        self.datagrams.reporters.set(sys::process_id() as usize);
    }

    /// The real time at which a datagram last left the tree, if this process reports its own.
    pub(crate) fn last_datagram_out(
        &self,
        pid: pid_t,
        is_inside: impl Fn(u16) -> bool,
    ) -> Option<u64> {
        let Datagrams { last_remote, ports, reporters } = &self.datagrams;
        for (index, word) in ports.0.iter().enumerate().filter(|(_, word)| word.load(Relaxed) != 0)
        {
            let bits = word.swap(0, Relaxed);
            if (0..64).any(|bit| bits >> bit & 1 != 0 && !is_inside((index * 64 + bit) as u16)) {
                last_remote.store(real_time(), Relaxed);
            }
        }
        (self.is_launched() && reporters.has(pid as usize)).then(|| last_remote.load(Relaxed))
    }
}
