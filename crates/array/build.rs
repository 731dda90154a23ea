//! Compiles the kernels for the chosen GPUs.

fn main() {
    let modules = ["map_32", "map_64", "map_complex", "sum_32", "sum_64", "sum_complex", "random"];
    gpusetup_build::Kernels::new()
        .files(modules.map(|name| format!("kernels/{name}.cu")))
        .compile();
}
