//! Enumerations and flag sets that C sees. The header is generated from these macros' input.

use core::ffi::c_int;
use core::marker::PhantomData;

use super::{Error, Result};

/// An enumeration that C may pass as any integer. Implemented by [`c_enum!`].
pub trait CEnum: Sized {
    fn from_c(value: c_int) -> Option<Self>;
}

/// An `E` as it arrives from C, where values out of range do occur.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Unchecked<E>(c_int, PhantomData<E>);

impl<E: CEnum> Unchecked<E> {
    pub fn check(self) -> Result<E> {
        E::from_c(self.0).ok_or(Error::EINVAL)
    }
}

/// Declares an enum. In C, its variants are `prefix` plus their names in capitals.
macro_rules! c_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident as $c_name:literal, prefix $prefix:literal {
            $($(#[$variant_meta:meta])* $variant:ident = $value:literal,)+
        }
    ) => {
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_meta])* $variant = $value,)+
        }

        impl $crate::raw::CEnum for $name {
            fn from_c(value: core::ffi::c_int) -> Option<Self> {
                match value {
                    $($value => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use c_enum;

/// Declares a set of flags. In C, it is an enum of `prefix` plus each name.
macro_rules! c_flags {
    (
        $(#[$meta:meta])*
        pub struct $name:ident as $c_name:literal, prefix $prefix:literal { $($flags:tt)+ }
    ) => {
        bitflags::bitflags! {
            $(#[$meta])*
            #[repr(transparent)]
            #[derive(Clone, Copy, PartialEq, Eq)]
            pub struct $name: core::ffi::c_uint { $($flags)+ }
        }
    };
}
pub(crate) use c_flags;
