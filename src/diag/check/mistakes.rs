//! What UVRS_CHECK can report.

pub struct Mistake {
    pub what: &'static str,
    pub fix: &'static str,
    /// Going on would corrupt memory.
    pub is_fatal: bool,
}

const fn fatal(what: &'static str, fix: &'static str) -> Mistake {
    Mistake { what, fix, is_fatal: true }
}

const fn warning(what: &'static str, fix: &'static str) -> Mistake {
    Mistake { what, fix, is_fatal: false }
}

const KEEP_HANDLE: &str = "keep the handle in place until uv_close() has called back";
const KEEP_REQUEST: &str = "leave the request alone until its callback; use another meanwhile";
const FORGET_HANDLE: &str = "drop every pointer to the handle by the time of its close callback";
const STOP_SENDERS: &str = "stop or join the senders before uv_close(), or share a lock with them";
const USE_ASYNC: &str = "use uv_async_send() to have the loop's own thread do it";

pub static HANDLE_LOST: Mistake =
    fatal("a handle was freed or overwritten before its close callback", KEEP_HANDLE);
pub static HANDLE_MOVED: Mistake =
    fatal("a handle was moved or copied, and the copy was used", KEEP_HANDLE);
pub static DOUBLE_INIT: Mistake =
    fatal("a handle was initialised again before its close callback", KEEP_HANDLE);
pub static DOUBLE_CLOSE: Mistake =
    fatal("a handle was closed twice", "close it once; uv_is_closing() says whether that was done");
pub static USED_AFTER_CLOSE: Mistake = warning("a handle was used after close", FORGET_HANDLE);
pub static USED_AFTER_FREE: Mistake =
    fatal("a handle was used after close, and its memory is gone", FORGET_HANDLE);
pub static NOT_A_HANDLE: Mistake = fatal(
    "a handle was used that was never initialised, or is long gone",
    "check the pointer, and the result of the handle's init function",
);
pub static ZEROED_HANDLE: Mistake =
    warning("a handle was used that was never initialised", "call its init function first");
pub static SEND_DURING_CLOSE: Mistake =
    warning("uv_async_send() raced with uv_close()", STOP_SENDERS);
pub static DESCRIPTOR_CLOSED: Mistake = warning(
    "a descriptor was closed behind its handle",
    "let uv_close() close it, or hand over a dup(); stop a poll handle before close()",
);

pub static REQUEST_LOST: Mistake =
    fatal("a request was freed or overwritten before its callback", KEEP_REQUEST);
pub static REQUEST_REUSED: Mistake =
    fatal("a request was reused or cleaned up before its callback", KEEP_REQUEST);
pub static BUFFER_CHANGED: Mistake = warning(
    "a write's buffer was changed or freed while it waited to be sent",
    "keep the bytes as they are until the write's callback, or write a copy",
);

pub static WRONG_THREAD: Mistake =
    fatal("a call came from the wrong thread: another is running the loop", USE_ASYNC);
pub static STOPPED_FROM_AFAR: Mistake =
    warning("uv_stop() came from the wrong thread, and will not wake the loop", USE_ASYNC);
pub static NESTED_RUN: Mistake = fatal(
    "uv_run() was called inside a callback of the same loop",
    "return from the callback and go on in a later one, or run a loop of its own",
);
pub static CLOSED_WHILE_RUNNING: Mistake = fatal(
    "a loop was closed inside one of its own callbacks",
    "call uv_loop_close() after uv_run() has returned",
);
pub static NOT_A_LOOP: Mistake = fatal(
    "a loop was used that was never initialised, has been closed, or has moved",
    "keep the loop in place from uv_loop_init() until uv_loop_close()",
);
pub static LOOP_BUSY: Mistake = warning(
    "uv_loop_close() found handles or requests left, and returns UV_EBUSY",
    "uv_close() every handle, as with uv_walk(), and uv_run() the loop before closing it",
);
pub static BLOCKED: Mistake = warning(
    "a callback blocked the loop",
    "move slow work to uv_queue_work(), or raise UVRS_BLOCKED_MS",
);
