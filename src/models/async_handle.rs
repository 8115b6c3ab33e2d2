//! Async handles on a running loop.

use core::model::{assert_may_free, spawn};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::{Room, explore};
use crate::async_handle::Async;
use crate::async_handle::api::{uv_async_init, uv_async_send};
use crate::raw::Ptr;
use crate::reactor::{Handle, Loop};
use crate::run::{RunMode, close};

fn start(event_loop: &Room<Loop>, callback: extern "C" fn(Ptr<Async>)) -> Room<Async> {
    let handle = Room::new();
    assert_eq!(uv_async_init(event_loop.ptr(), handle.ptr(), Some(callback)), 0);
    handle
}

#[test]
fn the_callback_sees_the_senders_data_and_may_free_everything() {
    extern "C" fn on_close(handle: Ptr<Handle>) {
        assert_may_free(&*handle.whole::<Async>());
    }
    extern "C" fn on_wake(handle: Ptr<Async>) {
        assert!(!handle.data.get().is_null());
        close::begin(handle.handle(), Some(on_close));
    }
    explore(None, || {
        let event_loop = Room::open_loop();
        let room = start(&event_loop, on_wake);
        let handle = room.ptr();
        let sender = spawn(move || {
            handle.data.set(handle.raw().cast());
            uv_async_send(handle);
        });
        event_loop.ptr().run(RunMode::Default);
        event_loop.close_loop();
        sender.join().unwrap();
    });
}

#[test]
fn the_last_of_several_sends_is_never_lost() {
    static SENDS: AtomicU32 = AtomicU32::new(0);
    extern "C" fn on_wake(handle: Ptr<Async>) {
        if SENDS.load(Relaxed) == 2 {
            close::begin(handle.handle(), None);
        }
    }
    explore(Some(2), || {
        let event_loop = Room::open_loop();
        let room = start(&event_loop, on_wake);
        let handle = room.ptr();
        let senders = [(); 2].map(|()| {
            spawn(move || {
                SENDS.fetch_add(1, Relaxed);
                uv_async_send(handle);
            })
        });
        // In steps, so that sends also find the loop outside `uv_run`.
        while event_loop.ptr().run(RunMode::Once) {}
        senders.into_iter().for_each(|sender| sender.join().unwrap());
        event_loop.close_loop();
    });
}

#[test]
fn a_close_withdraws_a_racing_send_and_no_other() {
    extern "C" fn on_wake(handle: Ptr<Async>) {
        assert!(!handle.is_closing());
        close::begin(handle.handle(), None);
    }
    explore(Some(3), || {
        let event_loop = Room::open_loop();
        let rooms = [start(&event_loop, on_wake), start(&event_loop, on_wake)];
        let [doomed, other] = rooms.each_ref().map(Room::ptr);
        let senders = [doomed, other].map(|handle| spawn(move || _ = uv_async_send(handle)));
        close::begin(doomed.handle(), None);
        event_loop.ptr().run(RunMode::Default);
        senders.into_iter().for_each(|sender| sender.join().unwrap());
        assert!(!event_loop.ptr().reactor.remote.collect(), "a letter outlived its handle");
        event_loop.close_loop();
    });
}
