//! Listing directories. The names of one request share one block of memory.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{CStr, c_char, c_void};
use core::ptr;

use super::call::FsOutput;
use super::request::{FsKind, FsRequest};
use crate::raw::heap::TryGrow;
use crate::raw::{Error, Private, Ptr, Result, heap};
use crate::sys::file::directory::{Directory, MAX_NAME};
use crate::sys::metadata::FileKind;

/// An entry of a directory.
#[doc(alias = "uv_dirent_t", alias = "struct uv_dirent_s")]
#[repr(C)]
pub struct Dirent {
    pub name: *const c_char,
    pub r#type: FileKind,
}

/// A directory that uv_fs_opendir() has opened.
#[doc(alias = "uv_dir_t", alias = "struct uv_dir_s")]
#[repr(C)]
pub struct Dir {
    /// Your array, for uv_fs_readdir() to fill.
    pub dirents: Cell<*mut Dirent>,
    /// How many entries it can hold.
    pub nentries: Cell<usize>,
    pub reserved: [*mut c_void; 4],
    stream: Private<Cell<Option<Directory>>, 1>,
}

#[derive(Default)]
pub struct Listing {
    /// Each with its terminator.
    names: Vec<u8>,
    entries: Vec<Entry>,
    /// How many entries uv_fs_scandir_next() has given out.
    taken: Cell<usize>,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The part of the name that [`sort`] has reached, padded with zeros.
    key: u64,
    start: usize,
    len: u32,
    kind: FileKind,
}

impl Listing {
    /// Adds entries until there are `limit`, or no more.
    fn extend_from(&mut self, directory: &mut Directory, limit: usize) -> Result {
        while self.entries.len() < limit {
            // An entry cannot be put back, so reserve for it first.
            self.names.try_reserve(MAX_NAME)?;
            self.entries.try_reserve(1)?;
            let Some((name, kind)) = directory.next_entry()? else { break };
            let (start, len) = (self.names.len(), name.count_bytes() as u32);
            self.names.try_extend(name.to_bytes_with_nul().iter().copied())?;
            self.entries.try_push(Entry { key: 0, start, len, kind })?;
        }
        Ok(())
    }

    fn dirent(&self, entry: &Entry) -> Dirent {
        Dirent { name: self.names[entry.start..].as_ptr().cast(), r#type: entry.kind }
    }
}

/// Orders names that agree in their first `depth` bytes. It takes eight bytes at a time, so that
/// comparisons are of integers, however long the prefixes that names share. With one sort by
/// whole names, a listing takes 60% more instructions, which is more than in libuv.
fn sort(entries: &mut [Entry], names: &[u8], depth: usize) {
    for entry in &mut *entries {
        let rest = &names[entry.start..][depth..entry.len as usize];
        let mut key = [0; 8];
        let len = rest.len().min(key.len());
        key[..len].copy_from_slice(&rest[..len]);
        entry.key = u64::from_be_bytes(key);
    }
    entries.sort_unstable_by_key(|entry| entry.key);
    for ties in entries.chunk_by_mut(|a, b| a.key == b.key) {
        let names_go_on = ties[0].key & 0xff != 0;
        if ties.len() > 1 && names_go_on {
            sort(ties, names, depth + 8);
        }
    }
}

/// The whole directory in order, unless it is empty.
pub fn scan(path: &CStr) -> Result<Option<Box<Listing>>> {
    let mut listing = Listing::default();
    listing.extend_from(&mut Directory::open(path)?, usize::MAX)?;
    sort(&mut listing.entries, &listing.names, 0);
    (!listing.entries.is_empty()).then(|| heap::try_box(listing)).transpose()
}

impl FsOutput for Option<Box<Listing>> {
    fn store(self, request: &FsRequest) -> usize {
        let count = self.as_ref().map_or(0, |listing| listing.entries.len());
        request.ptr.set(self.map_or(ptr::null_mut(), Box::into_raw).cast());
        count
    }
}

impl FsRequest {
    pub(super) fn next_scanned(&self) -> Result<Dirent> {
        self.outcome()?;
        let listing = self.listing().ok_or(Error::EOF)?;
        let Some(entry) = listing.entries.get(listing.taken.get()) else {
            self.release_listing();
            return Err(Error::EOF);
        };
        listing.taken.update(|taken| taken + 1);
        Ok(listing.dirent(entry))
    }

    pub(super) fn release_listing(&self) {
        if let Some(listing) = self.listing() {
            self.ptr.take();
            // SAFETY: it came from a box, and the request no longer points at it.
            drop(unsafe { Box::from_raw(listing.raw()) });
        }
    }

    fn listing(&self) -> Option<Ptr<Listing>> {
        let found = (self.fs_type == FsKind::Scandir).then(|| self.ptr.get())?;
        // SAFETY: such a request points at nothing else.
        unsafe { Ptr::from_raw(found.cast()) }
    }

    /// Fills the caller's array. An error that follows some entries is left for the next call.
    ///
    /// # Safety
    ///
    /// `dir.dirents` can hold `dir.nentries`.
    pub(super) unsafe fn read_directory(&self, dir: Ptr<Dir>) -> Result<usize> {
        let mut listing = Listing::default();
        let mut stream = dir.stream.take().ok_or(Error::EINVAL)?;
        let result = listing.extend_from(&mut stream, dir.nentries.get());
        dir.stream.set(Some(stream));
        if listing.entries.is_empty() {
            result?;
        }
        for (index, entry) in listing.entries.iter().enumerate() {
            // SAFETY: the caller's array holds `nentries`, and no more were read.
            unsafe { dir.dirents.get().add(index).write(listing.dirent(entry)) };
        }
        self.work.paths.set(listing.names);
        Ok(listing.entries.len())
    }

    /// Takes the names that are about to be freed out of the caller's array.
    ///
    /// # Safety
    ///
    /// The directory and its array are as uv_fs_readdir() left them.
    pub(super) unsafe fn clear_dirents(&self) {
        if self.fs_type == FsKind::Readdir
            && let Ok(count @ 1..) = usize::try_from(self.result.get())
            // SAFETY: such a request points at its directory, which is closed only after this.
            && let Some(dir) = unsafe { self.ptr.get().cast::<Dir>().as_ref() }
            && !dir.dirents.get().is_null()
        {
            for index in 0..count {
                // SAFETY: that many entries were stored there.
                unsafe { (*dir.dirents.get().add(index)).name = ptr::null() };
            }
        }
    }
}

pub fn open(path: &CStr) -> Result<Box<Dir>> {
    let stream = Directory::open(path)?;
    let dir = heap::try_box(Dir {
        dirents: Cell::default(),
        nentries: Cell::new(0),
        reserved: [ptr::null_mut(); 4],
        stream: Private::default(),
    })?;
    dir.stream.set(Some(stream));
    Ok(dir)
}

impl Drop for Dir {
    fn drop(&mut self) {
        self.stream.take();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_as_byte_strings_do() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let (mut names, mut entries, mut model) = (Vec::new(), Vec::new(), Vec::new());
            for _ in 0..random.usize(..80) {
                let len = random.u32(1..26);
                let byte = |_| if random.u8(..12) == 0 { random.u8(1..) } else { b'a' };
                let name: Vec<_> = (0..len).map(byte).collect();
                entries.push(Entry { key: 0, start: names.len(), len, kind: FileKind::File });
                names.extend(name.iter().chain(&[0]));
                model.push(name);
            }
            sort(&mut entries, &names, 0);
            model.sort();
            assert!(entries.iter().map(|it| &names[it.start..][..it.len as usize]).eq(&model));
        }
    }
}
