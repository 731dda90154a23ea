//! Runs a few of candle's kernels, and compares each result with candle's own on the CPU.
//!
//! `gpusetup verify` runs this with JIT off and reads what `--records` prints, in format 1. Exit
//! status: 0 if every result is right, 1 if not, 2 if there is no GPU.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use candle_core::{Device, Error, Result, Tensor};

const SIDE: usize = 256;
const CHANNELS: usize = 8;
/// Relative to the largest value. The two devices add in different orders.
const TOLERANCE: f32 = 1e-4;

type Check = fn(&Tensor) -> Result<Tensor>;

const CHECKS: [(&str, Check); 3] = [
    ("x*x - sin(x) + 3", |image| (image.sqr()? - image.sin()?)? + 3.0),
    ("sum of squares by row", |image| image.sqr()?.sum(3)),
    ("3x3 convolution", |image| {
        image.conv2d(&pattern((4, CHANNELS, 3, 3), image.device())?, 1, 1, 1, 1)
    }),
];

struct Outcome {
    first: Duration,
    steady: Duration,
    cpu: Duration,
    /// Tells at a glance whether two builds agree.
    checksum: f64,
}

fn pattern(shape: (usize, usize, usize, usize), device: &Device) -> Result<Tensor> {
    let values = (0..101_u8).cycle().step_by(37).map(|value| f32::from(value) / 50.0 - 1.0);
    let count = shape.0 * shape.1 * shape.2 * shape.3;
    Tensor::from_vec(values.take(count).collect(), shape, device)
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed()))
}

fn measure(check: Check, gpu: &Device) -> Result<Outcome> {
    let on_cpu = pattern((1, CHANNELS, SIDE, SIDE), &Device::Cpu)?;
    let on_gpu = on_cpu.to_device(gpu)?;
    let values = |image| check(image)?.flatten_all()?.to_vec1::<f32>();
    let (got, first) = timed(|| values(&on_gpu))?;
    let ((), steady) = timed(|| check(&on_gpu).and_then(|_| gpu.synchronize()))?;
    let (wanted, cpu) = timed(|| values(&on_cpu))?;

    let limit = TOLERANCE * wanted.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let is_close = |(got, wanted): (&f32, &f32)| (got - wanted).abs() <= limit;
    if got.len() != wanted.len() || !got.iter().zip(&wanted).all(is_close) {
        return Err(Error::Msg("the GPU's result differs from the CPU's".to_owned()));
    }
    Ok(Outcome { first, steady, cpu, checksum: got.iter().map(|&v| f64::from(v.abs())).sum() })
}

fn main() -> ExitCode {
    let as_records = std::env::args_os().nth(1).is_some_and(|flag| flag == "--records");
    let (gpu, context) = match timed(|| Device::new_cuda(0)) {
        Ok(started) => started,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::from(2);
        }
    };
    let say = |record: String, for_people: String| {
        println!("{}", if as_records { record } else { for_people });
    };
    say(
        format!("format\t1\ncontext\t{}", context.as_secs_f64()),
        format!("candle reached the GPU in {context:.1?}"),
    );
    let mut passed = true;
    for (name, check) in CHECKS {
        say(format!("start\t{name}"), format!("{name}:"));
        match measure(check, &gpu) {
            Ok(Outcome { first, steady, cpu, checksum }) => say(
                format!("pass\t{}", [first, steady, cpu].map(seconds).join("\t")),
                format!("  ok, checksum {checksum}; first {first:.1?}, steady {steady:.1?}"),
            ),
            Err(error) => {
                passed = false;
                say(format!("fail\t{error}"), format!("  FAILED: {error}"));
            }
        }
    }
    say("end".to_owned(), if passed { "Passed" } else { "FAILED" }.to_owned());
    ExitCode::from(u8::from(!passed))
}

fn seconds(time: Duration) -> String {
    time.as_secs_f64().to_string()
}
