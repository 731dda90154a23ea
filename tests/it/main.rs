//! Runs the real program. Most tests give it stand-in tools and a stand-in driver; `real` uses
//! NVIDIA's compilers, and the ignored tests in `slow`, `packages` and `gpu` have scripts that set them up.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::disallowed_methods)]

mod bake;
mod build_command;
mod build_failures;
mod build_plan;
mod build_products;
mod build_project;
mod build_wheel;
mod capture;
mod doctor;
mod doctor_python;
mod explain;
mod flags;
mod gpu;
mod gpu_bake;
mod gpu_inspect;
mod image;
mod inspect;
mod inspect_gate;
mod install;
mod install_plan;
mod library_table;
mod logs;
mod packages;
mod real;
mod slow;
mod slow_bake;
mod slow_build;
mod slow_image;
mod slow_inspect;
mod slow_python;
mod support;
mod verify;
mod verify_python;
mod warm;
