//! Idle, prepare and check handles: the same thing, run at three points of an iteration.

#[allow(unsafe_code)]
mod api;

use core::cell::Cell;

use crate::raw::{Error, Has, List, Private, Ptr, Result, extends};
use crate::reactor::{Handle, HandleKind, Loop};

/// Calls back on every iteration, and keeps the loop from waiting.
#[doc(alias = "uv_idle_t", alias = "struct uv_idle_s")]
#[repr(C)]
pub struct Idle {
    pub base: Handle,
    pub(crate) callback: Private<Cell<IdleCb>, 3>,
}
extends!(Idle: Handle);

#[doc(alias = "uv_idle_cb")]
pub type IdleCb = Option<extern "C" fn(handle: Ptr<Idle>)>;

/// Calls back on every iteration, just before the loop waits.
#[doc(alias = "uv_prepare_t", alias = "struct uv_prepare_s")]
#[repr(C)]
pub struct Prepare {
    pub base: Handle,
    pub(crate) callback: Private<Cell<PrepareCb>, 3>,
}
extends!(Prepare: Handle);

#[doc(alias = "uv_prepare_cb")]
pub type PrepareCb = Option<extern "C" fn(handle: Ptr<Prepare>)>;

/// Calls back on every iteration, just after the loop has handled I/O.
#[doc(alias = "uv_check_t", alias = "struct uv_check_s")]
#[repr(C)]
pub struct Check {
    pub base: Handle,
    pub(crate) callback: Private<Cell<CheckCb>, 3>,
}
extends!(Check: Handle);

#[doc(alias = "uv_check_cb")]
pub type CheckCb = Option<extern "C" fn(handle: Ptr<Check>)>;

type PhaseCb<T> = Option<extern "C" fn(Ptr<T>)>;

pub trait PhaseHandle: Has<Handle> + Sized {
    const KIND: HandleKind;

    fn new(base: Handle) -> Self;
    fn callback(&self) -> &Cell<PhaseCb<Self>>;
    fn started(event_loop: &Loop) -> &List<Handle>;
}

macro_rules! phase_handles {
    ($($name:ident = $index:literal),+) => {$(
        impl PhaseHandle for $name {
            const KIND: HandleKind = HandleKind::$name;

            fn new(base: Handle) -> Self {
                Self { base, callback: Private::default() }
            }

            fn callback(&self) -> &Cell<PhaseCb<Self>> {
                &self.callback
            }

            fn started(event_loop: &Loop) -> &List<Handle> {
                &event_loop.features.phase_handles[$index]
            }
        }
    )+};
}
phase_handles!(Idle = 0, Prepare = 1, Check = 2);

fn init<T: PhaseHandle>(hook: Ptr<T>, event_loop: Ptr<Loop>) -> Result {
    hook.init_handle(event_loop, T::KIND, T::new);
    Ok(())
}

fn start<T: PhaseHandle>(hook: Ptr<T>, callback: PhaseCb<T>) -> Result {
    let handle = hook.handle();
    if !handle.is_active() {
        handle.ensure_open()?;
        hook.callback().set(Some(callback.ok_or(Error::EINVAL)?));
        T::started(&handle.r#loop).push_front(handle);
        handle.activate();
    }
    Ok(())
}

pub fn stop(hook: Ptr<Handle>) {
    if hook.is_active() {
        hook.link.unlink();
        hook.deactivate();
    }
}

#[inline]
pub fn run<T: PhaseHandle>(event_loop: Ptr<Loop>) {
    T::started(&event_loop).cycle(|handle| {
        let hook = handle.whole::<T>();
        hook.call(hook.callback().get(), ());
    });
}
