//! The user's own kernels.
#![expect(unsafe_code, reason = "launches kernels")]

use gpusetup_array::DType::{F32, F64, U8};
use gpusetup_array::{Argument, Array, ErrorKind, Grid, Kernel, Result, s};

#[allow(dead_code, unreachable_pub)]
mod images {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

/// For arrays of 3 by 2.
fn to_bgr(grid: Grid, rgb: &Array, bgr: &Array, means: &[&dyn Argument]) -> Result<()> {
    static TO_BGR: Kernel = Kernel::new(images::PREPROCESS, "planar_rgb_to_bgr");
    assert!(rgb.len() == 6 && bgr.len() == 6);
    let arrays: [&dyn Argument; 3] = [rgb, bgr, &2_usize];
    // SAFETY: both have three planes of two pixels.
    unsafe { TO_BGR.launch(grid, &[&arrays, means].concat()) }
}

const MEANS: [&dyn Argument; 3] = [&0.5_f32, &1.0_f32, &2.0_f32];

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_writes_into_a_view_and_earlier_expressions_keep_their_values() {
    let rgb = Array::arange(9, 16, 1, U8).unwrap().slice(s![1..]).unwrap();
    let batch = Array::zeros([2, 6], F32).unwrap();
    let before = batch.sum();
    to_bgr(Grid::new([2], [1]), &rgb, &batch.slice(s![1]).unwrap(), &MEANS).unwrap();
    let expected = [[0.0; 6], [12.0, 13.0, 11.0, 12.0, 9.5, 10.5]];
    assert_eq!(batch.to_vec::<f32>().unwrap(), expected.as_flattened());
    assert_eq!(before.item::<f32>().unwrap(), 0.0);
}

#[test]
#[ignore = "needs a GPU"]
fn a_launch_that_does_not_fit_is_refused_and_writes_nothing() {
    let [rgb, bgr, wide] = [U8, F32, F64].map(|dtype| Array::ones([6], dtype).unwrap());
    let grid = || Grid::covering([2]);
    let refusals = [
        (
            to_bgr(grid(), &rgb, &bgr, &[&0.5, MEANS[1], MEANS[2]]),
            "type f32, and is a value of type f64",
        ),
        (to_bgr(grid(), &rgb, &wide, &MEANS), "an array of f32, and is an array of f64"),
        (to_bgr(grid(), &rgb, &bgr, &MEANS[..2]), "takes 6 arguments, not 5"),
        (to_bgr(Grid::new([1], [64, 64]), &rgb, &bgr, &MEANS), "threads, not [64, 64, 1]"),
        // SAFETY: there is nothing to launch.
        (unsafe { Kernel::new(images::WARP, "wrap").launch(grid(), &[]) }, "no kernel wrap"),
    ];
    for (outcome, words) in refusals {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Kernel && error.to_string().contains(words), "{error}");
    }
    assert_eq!(bgr.to_vec::<f32>().unwrap(), [1.0; 6]);
}
