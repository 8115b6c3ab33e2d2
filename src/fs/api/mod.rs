mod directory;
mod file;
mod path;
mod request;
mod watch;
