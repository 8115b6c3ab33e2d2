//! Signal handles.

use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::AtomicU64;

use super::{Handle, Letter};
use crate::raw::{Link, Private, Ptr, extends, has};

/// Turns a signal into a callback on the loop's thread.
#[doc(alias = "uv_signal_t", alias = "struct uv_signal_s")]
#[repr(C)]
pub struct Signal {
    pub base: Handle,
    pub signal_cb: Cell<SignalCb>,
    /// The signal being watched, or 0. Read-only.
    pub signum: Cell<c_int>,
    pub(crate) is_one_shot: Cell<bool>,
    /// The place, among all signals caught, of the oldest that is yet to be reported.
    pub(crate) arrival: Private<AtomicU64, 1>,
    pub(crate) letter: Private<Letter, 4>,
}
extends!(Signal: Handle);
has!(Signal: Link = base.link, Letter = letter);

#[doc(alias = "uv_signal_cb")]
pub type SignalCb = Option<extern "C" fn(handle: Ptr<Signal>, signum: c_int)>;
