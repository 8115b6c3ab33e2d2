//! What features share: the life cycle of handles and requests, the clock, watching descriptors,
//! and waking the loop from elsewhere.

mod callback;
mod descriptor;
mod event_loop;
mod handle;
mod metrics;
mod remote;
mod request;
mod spinner;
mod state;
mod wait;
mod watcher;

pub use descriptor::{File, Origin, OsFd, OsSocket, guess_kind};
pub use event_loop::{Loop, Reactor, hrtime};
pub use handle::{AllocCb, CloseCb, Flags, Handle, HandleKind};
pub use metrics::Metrics;
pub use remote::{Notification, NotificationKind, Wakeup};
pub use request::{Request, RequestKind};
pub use spinner::Spinner;
pub use state::Features;
pub use wait::PollOutcome;
pub use watcher::Watcher;
