//! Looks at a machine for what a Python library's plan depends on, and for what would stop it.

mod current;
mod gather;
mod preflight;
mod toolkit;

pub(crate) use current::is_current;
pub(crate) use gather::SetupSearch;
pub(crate) use preflight::{check_build, check_install};
pub(crate) use toolkit::toolkit_of;
