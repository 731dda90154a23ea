//! Times fused expressions on square arrays, and prints each with its microseconds and the sum of
//! its result. The argument is the arrays' side, 2048 by default.
#![expect(clippy::print_stdout)]

use std::time::Instant;

use gpusetup_array::{Array, DType, Expr, Gpu, Result};

/// Values in [0, 1) that another library can make too.
fn ramp(shape: &[usize], period: usize) -> Result<Array> {
    let values: Vec<_> =
        (0..shape.iter().product()).map(|i: usize| (i % period) as f32 / period as f32).collect();
    Array::from_slice(shape, &values)
}

fn main() -> Result<()> {
    let side = std::env::args().nth(1).and_then(|side| side.parse().ok()).unwrap_or(2048);
    let square = |period| ramp(&[side, side], period);
    let (a, b, c) = (square(101)?, square(103)?, square(107)?);
    let (row, column) = (ramp(&[side], 109)?, ramp(&[side, 1], 113)?);
    let image = (square(127)? * 255.0).astype(DType::U8).eval()?;

    let gpu = Gpu::get()?;
    // Each is written anew for every run: an expression keeps the reductions inside it.
    let expressions: [(&str, &dyn Fn() -> Expr); 4] = [
        ("a + b", &|| &a + &b),
        ("a * b - sin(c) + 3", &|| &a * &b - c.sin() + 3.0),
        ("(image - row) * column + a", &|| (&image - &row) * &column + &a),
        ("norm(a - b)", &|| (&a - &b).norm()),
    ];
    for (name, expression) in expressions {
        let mut times = Vec::new();
        for _ in 0..33 {
            let start = Instant::now();
            expression().eval()?;
            gpu.synchronize()?;
            times.push(start.elapsed());
        }
        times.sort();
        let checksum: f64 = expression().astype(DType::F64).sum().item()?;
        println!("{name}\t{}\t{checksum}", times[times.len() / 2].as_secs_f64() * 1e6);
    }
    Ok(())
}
