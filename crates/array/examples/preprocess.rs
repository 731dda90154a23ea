//! Prepares camera frames for a network with a kernel of our own: planar RGB bytes in, planar BGR
//! floats less their means out. On a Jetson the frames are never copied.
#![expect(clippy::print_stdout, unsafe_code)]

use gpusetup_array::{Array, DType, Grid, Kernel, Result, SharedBuffer};

#[allow(dead_code, unreachable_pub)]
mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

static TO_BGR: Kernel = Kernel::new(kernels::PREPROCESS, "planar_rgb_to_bgr");

const SHAPE: [usize; 3] = [3, 720, 1280];
const PIXELS: usize = SHAPE[1] * SHAPE[2];

fn main() -> Result<()> {
    let mut frame = SharedBuffer::<u8>::zeros(SHAPE)?;
    let input = Array::zeros(SHAPE, DType::F32)?;
    let [red, green, blue] = [123.5_f32, 116.75, 104.0];

    for colour in [[255, 0, 0], [10, 20, 30]] {
        // This is where a camera would write.
        for (plane, value) in frame.write()?.chunks_mut(PIXELS).zip(colour) {
            plane.fill(value);
        }
        // SAFETY: both arrays have three planes of this many pixels.
        unsafe {
            TO_BGR.launch(Grid::covering([PIXELS]), &[&frame, &input, &PIXELS, &red, &green, &blue])
        }?;
        println!("RGB {colour:?} becomes {:?}", input.along([1, 2]).max().to_vec::<f32>()?);
    }

    // A plain 123.5 is an f64. Passed on unchecked, half of its bits would be read as a float.
    // SAFETY: as above.
    let mistake = unsafe {
        TO_BGR.launch(Grid::covering([PIXELS]), &[&frame, &input, &PIXELS, &123.5, &green, &blue])
    };
    if let Err(error) = mistake {
        println!("refused: {error}");
    }
    Ok(())
}
