//! Runs the real program. Most tests give it stand-in tools and a simulated driver. The folders `pip`,
//! `real`, `simulated`, `slow`, `packages`, `container` and `gpu` use real ones, and `cargo xtask` sets those up.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::disallowed_methods)]

mod bake;
mod build_command;
mod build_failures;
mod build_plan;
mod build_products;
mod build_project;
mod capture;
mod container;
mod doctor;
mod doctor_python;
mod explain;
mod flags;
mod gpu;
mod image;
mod inspect;
mod inspect_gate;
mod install_plan;
mod library_table;
mod logs;
mod manual;
mod packages;
mod pip;
mod real;
mod simulated;
mod slow;
mod stack_plan;
mod support;
mod verify;
mod warm;
