//! Hearing of changes to files, through inotify.

use core::ffi::{CStr, c_int};

use crate::raw::Result;
use crate::sys::fd::{Fd, OwnedFd};
use crate::sys::linux::retry;

const CONTENT: u32 = libc::IN_ATTRIB | libc::IN_MODIFY;
const NAMING: u32 =
    libc::IN_CREATE | libc::IN_DELETE | libc::IN_DELETE_SELF | libc::IN_MOVE | libc::IN_MOVE_SELF;

/// Identifies a watched file. All paths to it get the same number, and numbers count up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WatchId(pub c_int);

#[derive(Debug, PartialEq)]
pub struct Event<'a> {
    pub watch: WatchId,
    /// The entry of a watched directory that it concerns, or none for the watched file itself.
    pub name: Option<&'a CStr>,
    mask: u32,
}

impl Event<'_> {
    /// The kernel's queue was full, and events for any watch may have been dropped.
    pub fn is_overflow(&self) -> bool {
        self.mask & libc::IN_Q_OVERFLOW != 0
    }

    pub fn is_change(&self) -> bool {
        self.mask & CONTENT != 0
    }

    /// As in libuv, any other bit counts, even the one that only marks a directory.
    pub fn is_rename(&self) -> bool {
        self.mask & !CONTENT != 0
    }
}

/// A non-blocking descriptor to read events from.
pub fn open() -> Result<OwnedFd> {
    // SAFETY: takes no pointer.
    OwnedFd::from_call(unsafe { libc::inotify_init1(libc::IN_NONBLOCK | libc::IN_CLOEXEC) })?
        .clear_of_stdio()
}

pub fn watch(source: Fd, path: &CStr) -> Result<WatchId> {
    // SAFETY: `path` is terminated.
    retry(|| unsafe { libc::inotify_add_watch(source.0, path.as_ptr(), CONTENT | NAMING) })
        .map(WatchId)
}

pub fn unwatch(source: Fd, watch: WatchId) {
    // SAFETY: takes no pointer. It fails only if the watch has gone already, with its file.
    unsafe { libc::inotify_rm_watch(source.0, watch.0) };
}

/// The events in what one read returned.
pub fn parse(mut bytes: &[u8]) -> impl Iterator<Item = Event<'_>> {
    core::iter::from_fn(move || {
        let mut word = || {
            let (word, rest) = bytes.split_first_chunk()?;
            bytes = rest;
            Some(u32::from_ne_bytes(*word))
        };
        let (watch, mask, _cookie, padded_len) = (word()?, word()?, word()?, word()?);
        let name = CStr::from_bytes_until_nul(bytes.split_off(..padded_len as usize)?).ok();
        Some(Event { watch: WatchId(watch.cast_signed()), name, mask })
    })
}

#[cfg(test)]
mod tests {
    use std::ffi::CString;

    use super::*;

    fn encode(event: &Event) -> Vec<u8> {
        let mut name = event.name.map_or(Vec::new(), |name| name.to_bytes_with_nul().to_vec());
        name.resize(name.len().next_multiple_of(size_of::<libc::inotify_event>()), 0);
        let header = [event.watch.0.cast_unsigned(), event.mask, 7, name.len() as u32];
        header.into_iter().flat_map(u32::to_ne_bytes).chain(name).collect()
    }

    #[test]
    fn yields_exactly_the_whole_records_wherever_the_input_is_cut() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let names: Vec<_> = (0..random.usize(..6))
                .map(|_| (0..random.usize(1..256)).map(|_| random.u8(1..)).collect::<Vec<_>>())
                .map(|name| CString::new(name).unwrap())
                .collect();
            let mut events: Vec<_> = (names.iter())
                .map(|name| Event {
                    watch: WatchId(random.i32(-1..)),
                    name: random.bool().then_some(name),
                    mask: random.u32(..),
                })
                .collect();
            let bytes: Vec<_> = events.iter().flat_map(encode).collect();
            assert_eq!(parse(&bytes).collect::<Vec<_>>(), events);

            let cut = random.usize(..=bytes.len());
            while events.iter().flat_map(encode).count() > cut {
                events.pop();
            }
            assert_eq!(parse(&bytes[..cut]).collect::<Vec<_>>(), events);
        }
    }

    #[test]
    fn finds_no_more_in_noise_than_it_can_hold() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let mut byte = || if random.u8(..4) == 0 { random.u8(..40) } else { 0 };
            let noise: Vec<_> = (0..200).map(|_| byte()).collect();
            assert!(parse(&noise).map(|event| encode(&event).len().min(17)).sum::<usize>() <= 200);
        }
    }
}
