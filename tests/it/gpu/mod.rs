//! Tests on a real GPU. They run inside the folder that `cargo xtask bundle` makes.

mod bake;
mod inspect;
mod verify;
