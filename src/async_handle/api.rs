use super::{Async, AsyncCb};
use crate::raw::Result;
use crate::reactor::{Access, In, Loop, Uninit};

/// Initialises an async handle, which is active until closed. `async_cb` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn uv_async_init(
    r#loop: In<Loop>,
    handle: Uninit<Async>,
    async_cb: AsyncCb,
) -> Result {
    let build = |base| Async { base, callback: async_cb, notification: Default::default() };
    handle.init_handle(r#loop.enter(), build).activate();
    Ok(())
}

/// Has the callback run on the loop's thread, where it sees all that you wrote before this call.
/// Safe from any thread and from a signal handler. Sends that come close together share a callback.
#[unsafe(no_mangle)]
pub extern "C" fn uv_async_send(handle: In<Async>) -> Result {
    handle.enter_to(Access::Send).send();
    Ok(())
}
