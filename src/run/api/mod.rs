mod event_loop;
mod handle;
mod request;
