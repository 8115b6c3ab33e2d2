//! Async handles on a running loop.

use core::model::{assert_may_free, spawn};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::{close_loop, explore, open_loop};
use crate::async_handle::Async;
use crate::async_handle::api::{uv_async_init, uv_async_send};
use crate::raw::Ptr;
use crate::reactor::{Handle, Loop, Uninit};
use crate::run::{RunMode, close};

fn start(event_loop: Ptr<Loop>, callback: extern "C" fn(Ptr<Async>)) -> Ptr<Async> {
    let handle = Uninit::leak();
    assert_eq!(uv_async_init(event_loop.into(), handle, Some(callback)), Ok(()));
    handle.assume_zeroed()
}

#[test]
fn the_callback_sees_the_senders_data_and_may_free_everything() {
    extern "C" fn on_close(handle: Ptr<Handle>) {
        assert_may_free(&*handle.downcast::<Async>().unwrap());
    }
    extern "C" fn on_wake(handle: Ptr<Async>) {
        assert!(!handle.data.get().is_null());
        close::begin(handle.handle(), Some(on_close));
        assert!(
            !handle.r#loop.reactor.remote.queue.is_being_woken(),
            "the close overtook the send"
        );
    }
    explore(None, || {
        let event_loop = open_loop();
        let handle = start(event_loop, on_wake);
        let sender = spawn(move || {
            handle.data.set(handle.raw().cast());
            uv_async_send(handle.into()).unwrap();
        });
        crate::run::run(event_loop, RunMode::Default);
        close_loop(event_loop);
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
        let event_loop = open_loop();
        let handle = start(event_loop, on_wake);
        let senders = [(); 2].map(|()| {
            spawn(move || {
                SENDS.fetch_add(1, Relaxed);
                uv_async_send(handle.into()).unwrap();
            })
        });
        // In steps, so that sends also find the loop outside `uv_run`.
        while crate::run::run(event_loop, RunMode::Once) {}
        senders.into_iter().for_each(|sender| sender.join().unwrap());
        close_loop(event_loop);
    });
}

#[test]
fn a_close_withdraws_a_racing_send_and_no_other() {
    extern "C" fn on_wake(handle: Ptr<Async>) {
        assert!(!handle.is_closing());
        close::begin(handle.handle(), None);
    }
    explore(Some(3), || {
        let event_loop = open_loop();
        let [doomed, other] = [(); 2].map(|()| start(event_loop, on_wake));
        let senders = [doomed, other].map(|handle| spawn(move || _ = uv_async_send(handle.into())));
        close::begin(doomed.handle(), None);
        crate::run::run(event_loop, RunMode::Default);
        senders.into_iter().for_each(|sender| sender.join().unwrap());
        assert!(event_loop.reactor.remote.is_empty(), "a notification outlived its handle");
        close_loop(event_loop);
    });
}
