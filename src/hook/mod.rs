//! Idle, prepare and check handles: the same thing, run at three points of an iteration.

#[allow(unsafe_code)]
mod api;

use core::cell::Cell;

use crate::abi::{Check, Handle, HandleKind, Idle, Loop, Prepare};
use crate::raw::{Error, Has, List, Private, Ptr, Result};

type HookCb<T> = Option<extern "C" fn(Ptr<T>)>;

pub trait Hook: Has<Handle> + Sized {
    const KIND: HandleKind;

    fn new(base: Handle) -> Self;
    fn callback(&self) -> &Cell<HookCb<Self>>;
    fn started(event_loop: &Loop) -> &List<Handle>;
}

macro_rules! hooks {
    ($($name:ident = $index:literal),+) => {$(
        impl Hook for $name {
            const KIND: HandleKind = HandleKind::$name;

            fn new(base: Handle) -> Self {
                Self { base, callback: Private::default() }
            }

            fn callback(&self) -> &Cell<HookCb<Self>> {
                &self.callback
            }

            fn started(event_loop: &Loop) -> &List<Handle> {
                &event_loop.features.hooks[$index]
            }
        }
    )+};
}
hooks!(Idle = 0, Prepare = 1, Check = 2);

fn init<T: Hook>(hook: Ptr<T>, event_loop: Ptr<Loop>) -> Result {
    hook.init_handle(event_loop, T::KIND, T::new);
    Ok(())
}

fn start<T: Hook>(hook: Ptr<T>, callback: HookCb<T>) -> Result {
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
pub fn run<T: Hook>(event_loop: Ptr<Loop>) {
    T::started(&event_loop).cycle(|handle| {
        let hook = handle.whole::<T>();
        hook.call(hook.callback().get(), ());
    });
}
