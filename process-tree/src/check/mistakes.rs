//! What the checker can report.

pub struct Mistake {
    /// Its name in a file of suppressions.
    pub kind: &'static str,
    pub severity: Severity,
    pub what: &'static str,
    pub fix: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Warning,
    /// It aborts the program, unless that is to keep going.
    Error,
    /// The library's next step would corrupt memory, so it aborts even then.
    Fatal,
}

macro_rules! mistakes {
    ($($name:ident = $severity:ident $kind:literal, $what:literal, $fix:expr;)*) => {
        $(pub static $name: Mistake =
            Mistake { kind: $kind, severity: Severity::$severity, what: $what, fix: $fix };)*
        pub(super) static ALL: &[&Mistake] = &[$(&$name),*];
    };
}

const KEEP_HANDLE: &str = "keep the handle in place until uv_close() has called back";
const KEEP_REQUEST: &str = "leave the request alone until its callback; use another meanwhile";
const FORGET_HANDLE: &str = "drop every pointer to the handle by the time of its close callback";
const USE_ASYNC: &str = "use uv_async_send() to have the loop's own thread do it";

mistakes! {
    HANDLE_LOST = Fatal "handle-freed",
        "a handle was freed or overwritten before its close callback", KEEP_HANDLE;
    HANDLE_MOVED = Fatal "handle-moved",
        "a handle was moved or copied, and the copy was used", KEEP_HANDLE;
    DOUBLE_INIT = Fatal "double-init",
        "a handle was initialised again before its close callback", KEEP_HANDLE;
    STOPPED_DOUBLE_INIT = Error "double-init",
        "a handle was initialised again after it was stopped, but not closed",
        "initialise it once, or uv_close() it and wait for the callback";
    DOUBLE_CLOSE = Error "double-close",
        "a handle was closed twice",
        "close it once; uv_is_closing() says whether that was done";
    DOUBLE_CLOSE_AFTER_FREE = Fatal "double-close",
        "a handle was closed twice, and its memory is gone", FORGET_HANDLE;
    USED_AFTER_CLOSE = Warning "use-after-close",
        "a handle was used after close", FORGET_HANDLE;
    USED_AFTER_FREE = Fatal "use-after-free",
        "a handle was used after close, and its memory is gone", FORGET_HANDLE;
    NOT_A_HANDLE = Fatal "uninitialised",
        "a handle was used that was never initialised, or is long gone",
        "check the pointer, and the result of the handle's init function";
    ZEROED_HANDLE = Warning "uninitialised",
        "a handle was used that was never initialised",
        "call its init function first";
    SEND_DURING_CLOSE = Warning "send-during-close",
        "uv_async_send() raced with uv_close()",
        "stop or join the senders before uv_close(), or share a lock with them";
    DESCRIPTOR_CLOSED = Warning "descriptor-closed",
        "a descriptor was closed behind its handle",
        "let uv_close() close it, or hand over a dup(); stop a poll handle before close()";
    FRAME_RETURNED = Fatal "stack-returned",
        "a handle or request is on the stack of a function that has returned",
        "allocate it, or make it static, so that it lasts until its last callback";

    REQUEST_LOST = Fatal "request-freed",
        "a request was freed or overwritten before its callback", KEEP_REQUEST;
    REQUEST_REUSED = Fatal "request-reused",
        "a request was reused or cleaned up before its callback", KEEP_REQUEST;
    REQUEST_LEAKED = Warning "request-leaked",
        "a file request leaked: it was used again or dropped without uv_fs_req_cleanup()",
        "call uv_fs_req_cleanup() after each use";
    BUFFER_CHANGED = Warning "buffer-changed",
        "a write's buffer was changed or freed before its callback",
        "keep the bytes as they are until the write's callback, or write a copy";

    WRONG_THREAD = Error "wrong-thread",
        "a call came from the wrong thread: another is running the loop", USE_ASYNC;
    USED_FROM_JOB = Error "wrong-thread",
        "a call came from the wrong thread: a pool job used its own loop",
        "do it in the job's after-work callback, or use uv_async_send()";
    STOPPED_FROM_AFAR = Warning "wrong-thread",
        "uv_stop() came from the wrong thread, and will not wake the loop", USE_ASYNC;
    NESTED_RUN = Error "nested-run",
        "uv_run() was called inside a callback of the same loop",
        "return from the callback and go on in a later one, or run a loop of its own";
    CLOSED_WHILE_RUNNING = Fatal "loop-closed-in-callback",
        "a loop was closed inside one of its own callbacks",
        "call uv_loop_close() after uv_run() has returned";
    NOT_A_LOOP = Fatal "uninitialised",
        "a loop was used that was never initialised, has been closed, or has moved",
        "keep the loop in place from uv_loop_init() until uv_loop_close()";
    LOOP_BUSY = Warning "loop-busy",
        "uv_loop_close() found handles or requests left, and its UV_EBUSY was ignored",
        "uv_close() every handle, as with uv_walk(), and uv_run() the loop before closing it";
    BLOCKED = Warning "blocked",
        "a callback blocked the loop",
        "move slow work to uv_queue_work(), or raise UVRS_BLOCKED_MS";
}
