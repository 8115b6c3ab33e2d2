//! Idle, prepare and check handles: the same thing, run at three points of an iteration.

#[allow(unsafe_code)]
mod api;

use core::cell::Cell;

use crate::raw::{Error, Has, Link, List, Private, Ptr, Result, extends, has};
use crate::reactor::{Handle, HandleKind, HandleType, In, Loop, Uninit};

/// Calls back on every iteration, and keeps the loop from waiting.
#[doc(alias = "uv_idle_t", alias = "struct uv_idle_s")]
#[repr(C)]
pub struct Idle {
    pub base: Handle,
    callback: Private<Cell<IdleCb>, 3>,
}
extends!(Idle: Handle, HandleKind::Idle);

#[doc(alias = "uv_idle_cb")]
pub type IdleCb = Option<extern "C" fn(handle: Ptr<Idle>)>;

/// Calls back on every iteration, just before the loop waits.
#[doc(alias = "uv_prepare_t", alias = "struct uv_prepare_s")]
#[repr(C)]
pub struct Prepare {
    pub base: Handle,
    callback: Private<Cell<PrepareCb>, 3>,
}
extends!(Prepare: Handle, HandleKind::Prepare);

#[doc(alias = "uv_prepare_cb")]
pub type PrepareCb = Option<extern "C" fn(handle: Ptr<Prepare>)>;

/// Calls back on every iteration, just after the loop has handled I/O.
#[doc(alias = "uv_check_t", alias = "struct uv_check_s")]
#[repr(C)]
pub struct Check {
    pub base: Handle,
    callback: Private<Cell<CheckCb>, 3>,
}
extends!(Check: Handle, HandleKind::Check);

#[doc(alias = "uv_check_cb")]
pub type CheckCb = Option<extern "C" fn(handle: Ptr<Check>)>;

type PhaseCb<T> = Option<extern "C" fn(Ptr<T>)>;

/// The started handles of a loop, newest first.
#[derive(Default)]
pub struct Started {
    idle: List<Idle>,
    prepare: List<Prepare>,
    check: List<Check>,
}

pub trait PhaseHandle: HandleType + Has<Link> {
    fn new(base: Handle) -> Self;
    fn callback(&self) -> &Cell<PhaseCb<Self>>;
    fn started(event_loop: &Loop) -> &List<Self>;
}

macro_rules! phase_handles {
    ($($name:ident in $list:ident),+) => {$(
        has!($name: Link = base.link);

        impl PhaseHandle for $name {
            fn new(base: Handle) -> Self {
                Self { base, callback: Private::default() }
            }

            fn callback(&self) -> &Cell<PhaseCb<Self>> {
                &self.callback
            }

            fn started(event_loop: &Loop) -> &List<Self> {
                &event_loop.features.phase_handles.$list
            }
        }
    )+};
}
phase_handles!(Idle in idle, Prepare in prepare, Check in check);

fn init<T: PhaseHandle>(memory: Uninit<T>, event_loop: In<Loop>) -> Result {
    memory.init_handle(event_loop.enter(), T::new);
    Ok(())
}

fn start<T: PhaseHandle>(this: Ptr<T>, callback: PhaseCb<T>) -> Result {
    let handle = this.handle();
    if !handle.is_active() {
        handle.ensure_open()?;
        this.callback().set(Some(callback.ok_or(Error::EINVAL)?));
        T::started(&handle.r#loop).push_front(this);
        handle.activate();
    }
    Ok(())
}

pub fn stop(handle: Ptr<Handle>) {
    if handle.is_active() {
        handle.link.unlink();
        handle.deactivate();
    }
}

#[inline(always)] // For `loop_iterate`.
pub fn run<T: PhaseHandle>(event_loop: Ptr<Loop>) {
    T::started(&event_loop).cycle(|this| this.call(this.callback().get(), ()));
}
