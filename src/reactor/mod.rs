//! What features share: the loop, the life cycles of handles and requests, watching descriptors,
//! and waking the loop from elsewhere.

#[allow(unsafe_code)]
mod boundary;
mod callback;
mod descriptor;
mod event_loop;
mod handle;
mod metrics;
pub mod probe;
mod remote;
mod request;
mod send_queue;
mod spinner;
mod state;
mod wait;
mod watcher;

pub use boundary::{In, Uninit};
pub use descriptor::{File, Origin, OsFd, OsSocket};
pub use event_loop::{Loop, hrtime};
pub use handle::{AllocCb, CloseCb, Flags, Handle, HandleKind, HandleType};
pub use metrics::Metrics;
pub use probe::Access;
pub use remote::{Notification, NotificationKind, Remote, Wakeup};
pub use request::{Request, RequestKind, RequestType};
pub use send_queue::{Payload, SendQueue};
pub use spinner::Spinner;
pub use state::Features;
pub use watcher::{Source, Watcher};
