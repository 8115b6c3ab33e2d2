//! Finds the handles that watch a file.
//!
//! A hash table whose chains are the handles themselves. The kernel numbers watches in sequence,
//! so the low bits are as good a hash as any.

use alloc::vec::Vec;
use core::cell::{Cell, Ref, RefCell};
use core::iter;

use super::FsEvent;
use crate::raw::heap::try_collect;
use crate::raw::{List, Ptr, Result};
use crate::sys::file::notify::WatchId;

#[derive(Default)]
pub struct WatchTable {
    buckets: RefCell<Vec<List<FsEvent>>>,
    len: Cell<usize>,
}

impl WatchTable {
    /// Grows, if need be, to hold one more handle.
    pub fn reserve(&self) -> Result {
        let capacity = self.buckets.borrow().len();
        if self.len.get() == capacity {
            let grown = try_collect(iter::repeat_with(List::new).take(8.max(2 * capacity)))?;
            for bucket in &self.buckets.replace(grown) {
                bucket.drain(|handle| self.bucket(handle.watch.get()).push_back(handle));
            }
        }
        Ok(())
    }

    pub fn insert(&self, handle: Ptr<FsEvent>) {
        self.bucket(handle.watch.get()).push_back(handle);
        self.len.update(|len| len + 1);
    }

    pub fn remove(&self, handle: Ptr<FsEvent>) {
        handle.link.unlink();
        self.len.update(|len| len - 1);
    }

    pub fn contains(&self, watch: WatchId) -> bool {
        self.handles_of(watch).next().is_some()
    }

    /// The handles of `watch`, in the order that they came.
    pub fn handles_of(&self, watch: WatchId) -> impl Iterator<Item = Ptr<FsEvent>> {
        let next = move |handle: &Ptr<FsEvent>| self.bucket(watch).after(*handle);
        iter::successors(self.bucket(watch).front(), next).filter(move |it| it.watch.get() == watch)
    }

    fn bucket(&self, watch: WatchId) -> Ref<'_, List<FsEvent>> {
        Ref::map(self.buckets.borrow(), |buckets| &buckets[watch.0 as usize & (buckets.len() - 1)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reactor::{Handle, Uninit};

    #[test]
    fn behaves_like_a_filtered_vector() {
        let mut random = fastrand::Rng::with_seed(5);
        let event_loop = crate::run::init(Uninit::leak()).unwrap();
        let make = |_| Ptr::leak(Handle::build(event_loop, FsEvent::new));
        let handles: Vec<_> = (0..300).map(make).collect();
        let (table, mut model) = (WatchTable::default(), Vec::new());
        for _ in 0..20_000 {
            let handle = handles[random.usize(..handles.len())];
            let watch = WatchId(random.i32(..).rem_euclid(40) << random.u8(..8));
            if model.contains(&handle) {
                table.remove(handle);
                model.retain(|&other| other != handle);
            } else {
                table.reserve().unwrap();
                handle.watch.set(watch);
                table.insert(handle);
                model.push(handle);
            }
            let expected: Vec<_> = model.iter().filter(|it| it.watch.get() == watch).collect();
            assert!(table.handles_of(watch).eq(expected.iter().map(|it| **it)));
            assert_eq!(table.contains(watch), !expected.is_empty());
            assert_eq!(table.len.get(), model.len());
        }
    }
}
