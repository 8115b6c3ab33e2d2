mod account;
mod environment;
mod loader;
mod machine;
mod process;
mod time;
pub mod title;
