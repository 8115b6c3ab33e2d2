//! Whether a descriptor that some thread waits on may be about to become ready.
//!
//! A peer inside the tree is asleep like the rest, and will not answer. One outside gets a grace
//! period, from the last moment at which it can have been asked something or been heard from.

use super::diag::{self, Inet};
use super::tree::{Thread, Tree};
use super::{Hold, Reason};
use crate::Clock;
use crate::procfs::{each_open_file, each_piece, field, inode, number, words};
use crate::sys::{self, MILLISECOND, path, real_time};
use arrayvec::ArrayVec;
use core::ffi::c_int;

/// Sockets beyond these count as leading outside.
const MAX_SOCKETS: usize = 16384;
const MAX_CONNECTIONS: usize = 4096;

/// The longest that TCP delays an acknowledgement, for which Nagle's algorithm may be waiting.
const TCP_DELAY: u64 = 250 * MILLISECOND;
/// What is written to a pseudo-terminal reaches the other side by way of a kernel thread.
const TERMINAL_DELAY: u64 = 10 * MILLISECOND;

/// The names of the pipes and terminals that the tree was started with, which lead outside.
#[derive(Clone, Default)]
pub struct Inherited(ArrayVec<ArrayVec<u8, 32>, 64>);

impl Inherited {
    /// Those that this process has open.
    pub fn now() -> Self {
        let mut all = Self::default();
        each_open_file(sys::process_id(), &mut |name| {
            _ = all.0.try_push(name.try_into().unwrap_or_default());
        });
        all
    }

    fn has(&self, name: &[u8]) -> bool {
        self.0.is_full() || self.0.iter().any(|inherited| inherited == name)
    }
}

/// What is at the other end of a descriptor.
#[derive(Clone, Copy, PartialEq)]
enum Peer {
    Inside,
    /// Anybody, but nobody has been asked to call.
    Listener,
    Terminal,
    /// An armed timerfd, which no skip can bring forward.
    Timer,
    /// A pipe or terminal that leads outside. Its peer is asked by a `write` somewhere in the tree.
    OutsideStream,
    /// Its peer may have been asked whenever the process has run.
    Outside,
    /// It depends on the TCP or UDP socket with this inode.
    Inet(u32),
}

pub struct Peers {
    clock: &'static Clock,
    inherited: Inherited,
    grace: u64,
    /// Sockets that are known to stay what they are.
    settled: ArrayVec<(u32, Peer), 256>,
    /// The inodes of all the tree's sockets, in order. Empty until a check needs them.
    sockets: ArrayVec<u32, MAX_SOCKETS>,
    /// Likewise for its TCP and UDP sockets, and the protocols that have been listed so far.
    protocols: ArrayVec<u8, 2>,
    connections: ArrayVec<Inet, MAX_CONNECTIONS>,
    /// How many bytes the tree had read and written, and the real time at which that last changed.
    transferred: (u64, u64),
}

impl Peers {
    pub fn new(clock: &'static Clock, inherited: Inherited, grace: u64) -> Self {
        let (settled, sockets, connections) = (ArrayVec::new(), ArrayVec::new(), ArrayVec::new());
        Self {
            clock,
            protocols: ArrayVec::new(),
            inherited,
            grace,
            settled,
            sockets,
            connections,
            transferred: (0, 0),
        }
    }

    /// Fails while news may be on its way. Returns whether anybody outside could reach the tree.
    pub fn check(&mut self, tree: &Tree) -> Result<bool, Hold> {
        self.sockets.clear();
        self.connections.clear();
        self.protocols.clear();
        let mut is_reachable = false;
        for thread in tree.threads() {
            let mut outcome = Ok(false);
            let listed = thread.wait.descriptors.each(thread.tid, &mut |fd| {
                outcome = outcome.and_then(|so_far| Ok(so_far | self.check_one(tree, thread, fd)?));
            });
            is_reachable |= listed
                .map_or(Err(Reason::Hidden), |()| outcome)
                .map_err(|it| Hold::by(thread.pid, it))?;
        }
        Ok(is_reachable)
    }

    fn check_one(&mut self, tree: &Tree, thread: &Thread, fd: c_int) -> Result<bool, Reason> {
        let (mut buf, tid) = ([0; 32], thread.tid);
        let Some(name) = path!("/proc/{tid}/fd/{fd}").read_link(&mut buf) else { return Ok(false) };
        if name == b"anon_inode:[eventpoll]" {
            // The kernel allows no cycle of these, and only a few levels.
            let mut outcome = Ok(false);
            let listed = each_piece(&path!("/proc/{tid}/fdinfo/{fd}"), b'\n', &mut |line| {
                if let Some(member) = field(line, "tfd:").and_then(number)
                    && member != fd
                {
                    outcome = outcome
                        .and_then(|so_far| Ok(so_far | self.check_one(tree, thread, member)?));
                }
            });
            return listed.map_or(Err(Reason::Hidden), |()| outcome);
        }

        let (silence, needed, reason) = match self.classify(tree, thread, fd, name) {
            Peer::Inside => return Ok(false),
            Peer::Listener => return Ok(true),
            Peer::Timer => return Err(Reason::TimedWait),
            Peer::Terminal => (self.time_without_io(tree), TERMINAL_DELAY, Reason::InTransit),
            Peer::OutsideStream => (self.time_without_io(tree), self.grace, Reason::Grace),
            Peer::Outside => (tree.asleep_for(Some(thread.pid)), self.grace, Reason::Grace),
            Peer::Inet(inode) => {
                let index = self.connections.binary_search_by_key(&inode, |it| it.inode);
                let silence = match index.map(|index| &self.connections[index]) {
                    Ok(socket) if socket.protocol == diag::TCP => return self.check_tcp(socket),
                    Ok(socket) if self.is_connected_inside(socket) => return Ok(false),
                    Ok(socket) if socket.state != diag::ESTABLISHED => {
                        self.time_since_datagram(thread)
                    }
                    _ => None,
                };
                let silence = silence.unwrap_or_else(|| tree.asleep_for(Some(thread.pid)));
                (silence, self.grace, Reason::Grace)
            }
        };
        if silence < needed { Err(reason) } else { Ok(reason == Reason::Grace) }
    }

    fn classify(&mut self, tree: &Tree, thread: &Thread, fd: c_int, name: &[u8]) -> Peer {
        let tid = thread.tid;
        if let Some(inode) = inode(name, "socket") {
            return self.classify_socket(tree, inode, &path!("/proc/{tid}/fd/{fd}"));
        }
        match name {
            b"anon_inode:[timerfd]" => {
                let mut peer = Peer::Inside;
                each_piece(&path!("/proc/{tid}/fdinfo/{fd}"), b'\n', &mut |line| {
                    if line.starts_with(b"it_value:") && line != b"it_value: (0, 0)" {
                        peer = Peer::Timer;
                    }
                });
                peer
            }
            _ if name.starts_with(b"anon_inode:") => Peer::Inside,
            _ if self.inherited.has(name) => Peer::OutsideStream,
            _ if name.starts_with(b"pipe:") => Peer::Inside,
            _ if name == b"/dev/ptmx" || name.starts_with(b"/dev/pts/") => Peer::Terminal,
            // A device, or a FIFO that anybody may have open.
            _ => Peer::OutsideStream,
        }
    }

    fn classify_socket(&mut self, tree: &Tree, inode: u32, link: &sys::Path) -> Peer {
        if let Some(&(_, peer)) = self.settled.iter().find(|(settled, _)| *settled == inode) {
            return peer;
        }
        self.list_sockets(tree);
        let peer = match link.protocol(&mut [0; 32]) {
            Some([b'U', b'N', b'I', b'X', ..]) => match diag::unix(inode) {
                Some(socket) if socket.state == diag::LISTEN => Peer::Listener,
                Some(socket) if self.sockets.binary_search(&socket.peer).is_ok() => Peer::Inside,
                _ => return Peer::Outside,
            },
            Some([b'T', b'C', b'P', ..]) => {
                self.list_connections(diag::TCP);
                let found = self.connections.binary_search_by_key(&inode, |it| it.inode);
                if !found.is_ok_and(|index| self.connections[index].state == diag::LISTEN) {
                    return Peer::Inet(inode);
                }
                Peer::Listener
            }
            Some(b"UDP\0" | b"UDPv6\0") => {
                self.list_connections(diag::UDP);
                return Peer::Inet(inode);
            }
            _ => return Peer::Outside,
        };
        if self.settled.is_full() {
            self.settled.clear();
        }
        self.settled.push((inode, peer));
        peer
    }

    fn list_sockets(&mut self, tree: &Tree) {
        if self.sockets.is_empty() {
            for &pid in tree.processes() {
                each_open_file(pid, &mut |name| {
                    // Inodes mostly rise, so this is nearly always the end.
                    let Some(inode) = inode(name, "socket") else { return };
                    _ = self
                        .sockets
                        .try_insert(self.sockets.partition_point(|it| *it < inode), inode);
                });
            }
        }
    }

    fn list_connections(&mut self, protocol: u8) {
        if !self.protocols.contains(&protocol) {
            self.protocols.push(protocol);
            diag::each_inet(protocol, &mut |socket| {
                if self.sockets.binary_search(&socket.inode).is_ok() {
                    let place = self.connections.partition_point(|it| it.inode < socket.inode);
                    _ = self.connections.try_insert(place, socket);
                }
            });
        }
    }

    fn check_tcp(&self, socket: &Inet) -> Result<bool, Reason> {
        let is_peer = |other: &&Inet| {
            (other.protocol, other.local, other.remote) == (diag::TCP, socket.remote, socket.local)
        };
        match (self.connections.iter().find(is_peer), socket.state) {
            (Some(peer), _) => {
                let is_pending =
                    |from: &Inet, to: &Inet| from.unsent > 0 || from.written > to.received;
                let is_in_transit = is_pending(socket, peer) || is_pending(peer, socket);
                // After that long, the receiver has simply stopped reading.
                if is_in_transit && socket.silence < TCP_DELAY {
                    Err(Reason::InTransit)
                } else {
                    Ok(false)
                }
            }
            (None, diag::SYN_SENT | diag::FIN_WAIT1) => Err(Reason::Grace),
            (None, diag::ESTABLISHED | diag::FIN_WAIT2) if socket.silence < self.grace => {
                Err(Reason::Grace)
            }
            (None, _) => Ok(true),
        }
    }

    fn has_udp_port(&self, port: u16) -> bool {
        self.connections.iter().any(|it| (it.protocol, it.local.port) == (diag::UDP, port))
    }

    fn is_connected_inside(&self, socket: &Inet) -> bool {
        socket.remote.address.to_canonical().is_loopback() && self.has_udp_port(socket.remote.port)
    }

    /// Real nanoseconds since one left the tree, if that is known.
    fn time_since_datagram(&self, thread: &Thread) -> Option<u64> {
        let last = self.clock.last_datagram_out(thread.pid, |port| self.has_udp_port(port))?;
        Some(if last == 0 { u64::MAX } else { real_time().saturating_sub(last) })
    }

    /// Real nanoseconds since a thread last called `read` or `write`, or at least that many.
    fn time_without_io(&mut self, tree: &Tree) -> u64 {
        let mut total = 0_u64;
        for Thread { pid, tid, asleep_since, .. } in tree.threads() {
            let counted = each_piece(&path!("/proc/{pid}/task/{tid}/io"), b'\n', &mut |line| {
                if line.starts_with(b"rchar:") || line.starts_with(b"wchar:") {
                    total = total.wrapping_add(words(line).nth(1).and_then(number).unwrap_or(0));
                }
            });
            // Where the kernel keeps no such count, any run of the thread will do.
            total = total.wrapping_add(counted.map_or(*asleep_since, |()| 0));
        }
        if total != self.transferred.0 {
            self.transferred = (total, real_time());
        }
        real_time() - self.transferred.1
    }
}
