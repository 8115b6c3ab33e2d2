//! `core`, with its cells and atomics under loom's control, so that loom can explore the library's
//! source as it stands.
//!
//! loom's own types are larger than the real ones and cannot be made in a constant. These have the
//! real layout, and find their loom counterpart by address.

pub use core::*;

pub mod cell;
pub mod model;

mod atomic;

pub mod sync {
    pub mod atomic {
        pub use crate::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicUsize};
        pub use core::sync::atomic::*;
    }
}

pub mod hint {
    pub use crate::atomic::spin_loop;
    pub use core::hint::*;
}
