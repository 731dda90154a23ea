//! The computations. Together they launch every kernel module.

use gpusetup_array::{Array, Complex, DType, Rng};

use crate::measure::{Outcome, measure};
use crate::philox;

type Check = fn() -> Outcome;

/// The first runs straight after the GPU has started, so it shows the time to a first result.
pub(crate) const ALL: [(&str, Check); 8] = [
    ("100 random values to complex64", random_to_complex),
    ("norm of (3, 4, 5), f64", small_norm),
    ("copy 1M f32 to the GPU", copy),
    ("a*b - sin(c) + 3, 1M f32", fused),
    ("u8 image minus a row, clipped, 1M", broadcast),
    ("sum, 1M f32", float_sum),
    ("sum, 1M u8", integer_sum),
    ("sum of squares, 1M complex64", complex_sum),
];

/// No multiple of any vector width, so that the last thread's lanes are partly used.
const COUNT: usize = 1_000_003;

fn random_to_complex() -> Outcome {
    measure(
        0.0,
        || Rng::new(42).uniform([100], DType::F32)?.astype(DType::Complex64).eval(),
        || philox::uniform(42, 100).into_iter().map(Complex::from).collect(),
    )
}

fn small_norm() -> Outcome {
    let sides = [3.0, 4.0, 5.0];
    let on_gpu = Array::from_slice([3], &sides)?;
    measure(0.0, || on_gpu.norm().eval(), || vec![sides.iter().map(|x| x * x).sum::<f64>().sqrt()])
}

fn copy() -> Outcome {
    let values = philox::uniform(1, COUNT);
    measure(0.0, || Array::from_slice([COUNT], &values), || values.clone())
}

fn fused() -> Outcome {
    let [a, b, c] = [1, 2, 3].map(|seed| philox::uniform(seed, COUNT));
    let upload = |values| Array::from_slice([COUNT], values);
    let expression = upload(&a)? * upload(&b)? - upload(&c)?.sin() + 3.0;
    measure(
        1e-6,
        || expression.eval(),
        || (0..COUNT).map(|i| a[i] * b[i] - c[i].sin() + 3.0).collect(),
    )
}

fn pixels(count: usize) -> Vec<u8> {
    (0..count).map(|index| (index * 37 % 251) as u8).collect()
}

fn broadcast() -> Outcome {
    const SIDE: usize = 1000;
    let (image, row) = (pixels(SIDE * SIDE), philox::uniform(4, SIDE));
    let difference = Array::from_slice([SIDE, SIDE], &image)? - Array::from_slice([SIDE], &row)?;
    let expression = (difference * 1.5).clip(0.0, 100.0);
    let on_cpu = || {
        let pairs = image.chunks(SIDE).flat_map(|line| line.iter().zip(&row));
        pairs.map(|(&pixel, mean)| ((f32::from(pixel) - mean) * 1.5).clamp(0.0, 100.0)).collect()
    };
    measure(0.0, || expression.eval(), on_cpu)
}

fn float_sum() -> Outcome {
    let values = philox::uniform(5, COUNT);
    let on_gpu = Array::from_slice([COUNT], &values)?;
    measure(
        1e-6,
        || on_gpu.sum().eval(),
        || vec![values.iter().copied().map(f64::from).sum::<f64>() as f32],
    )
}

fn integer_sum() -> Outcome {
    let values = pixels(COUNT);
    let on_gpu = Array::from_slice([COUNT], &values)?;
    measure(
        0.0,
        || on_gpu.sum().eval(),
        || vec![values.iter().copied().map(i64::from).sum::<i64>()],
    )
}

fn complex_sum() -> Outcome {
    let values: Vec<_> =
        philox::uniform(6, 2 * COUNT).chunks(2).map(|z| Complex::new(z[0], z[1])).collect();
    let on_gpu = Array::from_slice([COUNT], &values)?;
    let on_cpu = || {
        let squares = values.iter().map(|z| Complex::<f64>::new(z.re.into(), z.im.into()).powi(2));
        let total: Complex<f64> = squares.sum();
        vec![Complex::new(total.re as f32, total.im as f32)]
    };
    measure(1e-6, || (&on_gpu * &on_gpu).sum().eval(), on_cpu)
}
