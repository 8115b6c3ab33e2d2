//! How each terminal was before its mode was changed, for uv_close() and uv_tty_reset_mode().
//!
//! The entries are on the heap, because a program may reset at exit, when its handles are gone.

use core::cell::Cell;
use core::iter;

use crate::raw::{Error, Ptr, Result};
use crate::sys::Lock;
use crate::sys::fd::Fd;
use crate::sys::terminal::{Device, Settings, When};

/// Newest first.
static SAVED: Lock<Option<Ptr<Saved>>> = Lock::new(None);

struct Saved {
    /// The descriptor of the first handle to change the terminal. A later one finds it changed.
    fd: Fd,
    device: Option<Device>,
    settings: Settings,
    next: Cell<Option<Ptr<Self>>>,
}

impl Saved {
    fn restore(&self) -> Result {
        self.fd.set_terminal_settings(&self.settings, When::Now)
    }
}

fn entries(first: Option<Ptr<Saved>>) -> impl Iterator<Item = Ptr<Saved>> {
    iter::successors(first, |entry| entry.next.get())
}

/// Keeps `settings`, unless there are some for this terminal already.
pub fn save(fd: Fd, settings: Settings) -> Result {
    let device = fd.terminal_device().ok();
    // The program's allocator must not run under the lock.
    let entry = Ptr::allocate(Saved { fd, device, settings, next: Cell::new(None) })?;
    let mut first = SAVED.lock();
    if entries(*first).any(|it| it.fd == fd || it.device == device) {
        drop(first);
        entry.deallocate();
    } else {
        entry.next.set(first.replace(entry));
    }
    Ok(())
}

/// Restores and forgets what was saved through `fd`, which is about to be closed.
pub fn release(fd: Fd) {
    let mut first = SAVED.lock();
    let Some(entry) = entries(*first).find(|it| it.fd == fd) else { return };
    let _may_be_hung_up = entry.restore();
    match entries(*first).find(|it| it.next.get() == Some(entry)) {
        Some(previous) => previous.next.set(entry.next.get()),
        None => *first = entry.next.get(),
    }
    drop(first);
    entry.deallocate();
}

/// Gives the outcome for the oldest, which is the only one that libuv restores. Safe in a signal
/// handler, which is why it does not wait for the lock.
pub fn restore_all() -> Result {
    let first = SAVED.try_lock().ok_or(Error::EBUSY)?;
    let mut outcome = Ok(());
    for entry in entries(*first) {
        outcome = entry.restore();
    }
    outcome
}
