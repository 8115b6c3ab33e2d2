//! Facts about the machine, its users and this process,
//! clocks, random bytes and shared libraries.

#[allow(unsafe_code)]
mod api;
mod random;
mod types;

pub use api::title::free_arguments;
pub use random::Random;
pub use types::*;
