//! Atomics that loom schedules and whose orderings it takes literally.
//!
//! In a model the word itself keeps its first value, and loom holds the distance from that. So every
//! schedule finds the statics as new.

use core::cell::Cell;
use core::ptr;
use core::sync::atomic as real;
use core::sync::atomic::Ordering::{self, Relaxed};
use std::rc::Rc;

use loom::sync::atomic::AtomicU64;

use crate::model::{atomic_at, note_read};

thread_local! {
    /// The address and result of the latest operation, if that was a load.
    static LAST_LOAD: Cell<Option<(usize, u64)>> = const { Cell::new(None) };
    static SPINNING_ON: Cell<Option<(usize, u64)>> = const { Cell::new(None) };
}

/// The next load of the same word sees no change, as a real one may. Otherwise every turn of a
/// bounded spin would multiply the schedules.
pub fn spin_loop() {
    SPINNING_ON.set(LAST_LOAD.get());
}

/// loom takes `SeqCst` for `AcqRel`, except on a fence.
fn fence_if_sequential(order: Ordering) {
    if order == Ordering::SeqCst {
        loom::sync::atomic::fence(order);
    }
}

macro_rules! atomic {
    ($name:ident$(<$t:ident>)?: $value:ty, $to_bits:expr, $from_bits:expr) => {
        #[repr(transparent)]
        pub struct $name$(<$t>)?(real::$name$(<$t>)?);

        impl$(<$t>)? Default for $name$(<$t>)? {
            fn default() -> Self {
                Self(Default::default())
            }
        }

        impl$(<$t>)? $name$(<$t>)? {
            pub const fn new(value: $value) -> Self {
                Self(real::$name::new(value))
            }

            pub const fn as_ptr(&self) -> *mut $value {
                self.0.as_ptr()
            }

            pub fn load(&self, order: Ordering) -> $value {
                let address = ptr::from_ref(self).addr();
                let stale = SPINNING_ON.get().filter(|(at, _)| *at == address);
                let Some(shadow) = self.shadow() else { return self.0.load(order) };
                let distance = stale.map_or_else(|| shadow.load(order), |(_, seen)| seen);
                LAST_LOAD.set(Some((address, distance)));
                self.value_at(distance)
            }

            /// As a swap, because loom may order a plain store before an earlier swap.
            pub fn store(&self, value: $value, order: Ordering) {
                self.swap(value, order);
            }

            pub fn swap(&self, value: $value, order: Ordering) -> $value {
                let Some(shadow) = self.shadow() else { return self.0.swap(value, order) };
                let old = shadow.swap(self.distance_to(value), order);
                fence_if_sequential(order);
                self.value_at(old)
            }

            pub fn compare_exchange(
                &self,
                old: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                let Some(shadow) = self.shadow() else {
                    return self.0.compare_exchange(old, new, success, failure);
                };
                let (old, new) = (self.distance_to(old), self.distance_to(new));
                let found = shadow.compare_exchange(old, new, success, failure);
                LAST_LOAD.set(None);
                found.map(|at| self.value_at(at)).map_err(|at| self.value_at(at))
            }

            pub fn fetch_update(
                &self,
                success: Ordering,
                failure: Ordering,
                mut change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let mut old = self.load(failure);
                while let Some(new) = change(old) {
                    match self.compare_exchange(old, new, success, failure) {
                        Ok(_) => return Ok(old),
                        Err(newer) => old = newer,
                    }
                }
                Err(old)
            }

            fn shadow(&self) -> Option<Rc<AtomicU64>> {
                LAST_LOAD.set(None);
                SPINNING_ON.set(None);
                // For `assert_may_free`.
                note_read(self);
                atomic_at(self)
            }

            fn distance_to(&self, value: $value) -> u64 {
                $to_bits(value).wrapping_sub($to_bits(self.0.load(Relaxed)))
            }

            fn value_at(&self, distance: u64) -> $value {
                $from_bits(distance.wrapping_add($to_bits(self.0.load(Relaxed))))
            }
        }
    };
}

atomic!(AtomicBool: bool, u64::from, |bits| bits != 0);
atomic!(AtomicU8: u8, u64::from, |bits| bits as u8);
atomic!(AtomicUsize: usize, |word| word as u64, |bits| bits as usize);
atomic!(AtomicU32: u32, u64::from, |bits| bits as u32);
atomic!(
    AtomicPtr<T>: *mut T,
    |pointer: *mut T| pointer.expose_provenance() as u64,
    |bits| ptr::with_exposed_provenance_mut(bits as usize)
);

impl AtomicU32 {
    pub fn fetch_add(&self, amount: u32, order: Ordering) -> u32 {
        let Some(shadow) = self.shadow() else { return self.0.fetch_add(amount, order) };
        self.value_at(shadow.fetch_add(amount.into(), order))
    }

    pub fn fetch_sub(&self, amount: u32, order: Ordering) -> u32 {
        let Some(shadow) = self.shadow() else { return self.0.fetch_sub(amount, order) };
        self.value_at(shadow.fetch_sub(amount.into(), order))
    }
}
