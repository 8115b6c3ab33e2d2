//! The memory that C owns, made usable from safe Rust.
//!
//! # The contract
//!
//! C allocates every handle and request, re-enters the library from callbacks, and may free an
//! object in its last callback. No borrow checker can see that. So a [`Ptr`] is unsafe to make and
//! safe to use, and one that comes from C is sound by these rules:
//!
//! 1. The caller keeps libuv's rules: what it passes is valid, and stays in place until its last
//!    callback.
//! 2. Shared objects hold `Cell`s, or atomics where threads meet. Nobody forms a `&mut` to one.
//! 3. Whatever can reach a callback takes its `Ptr` by value and holds no borrow across the call.
//!    A close or request callback is the last use of that pointer; after any other, flags are
//!    read again.
//! 4. A [`List`] does not move, and is not dropped, while it has items.
//!
//! The compiler holds nobody to rules 3 and 4. AddressSanitizer sees a breach that a test reaches
//! and that touches freed memory; it does not see one of rule 2.

mod abort;
mod buffers;
mod deferred;
mod enums;
mod error;
pub mod heap;
mod list;
mod mpsc;
mod out;
mod packer;
mod private;
mod ptr;
#[cfg(not(test))]
mod runtime;
mod text;

pub use abort::abort;
pub use buffers::{Buf, Buffers, slice_from_c, total_len};
pub use deferred::Deferred;
pub use enums::{CEnum, Unchecked};
pub(crate) use enums::{c_enum, c_flags};
pub use error::{Error, Result, count_or_code};
pub use heap::Owned;
pub use list::{Link, List};
pub use mpsc::{MpscQueue, WakerGuard};
pub use out::{Out, deliver, deliver_array};
pub use packer::Packer;
pub use private::{Padding, Private};
pub use ptr::{Has, Ptr, Tagged, Taken};
pub(crate) use ptr::{extends, has, tagged};
pub use text::{LentStr, OwnedStr, Str, TextOut, store_cut, with_str};
