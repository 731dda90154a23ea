//! The kernels against the same arithmetic on the CPU. `scripts/bundle-gpu-tests` packs these for a
//! machine with a GPU.
#![allow(clippy::unwrap_used, clippy::float_cmp, clippy::cast_sign_loss)]

use gpusetup_array::DType::{Bool, Complex64, Complex128, F32, F64, I32, I64, U8, U16};
use gpusetup_array::{Array, Complex, DType, ErrorKind, Expr, Rng};

type Number = Complex<f64>;

const TYPES: [DType; 9] = [Bool, U8, U16, I32, I64, F32, F64, Complex64, Complex128];

fn is_complex(dtype: DType) -> bool {
    matches!(dtype, Complex64 | Complex128)
}

/// What `value` becomes as an element of `dtype`.
fn stored(value: Number, dtype: DType) -> Number {
    let single = |part: f64| f64::from(part as f32);
    match dtype {
        Bool => f64::from(value != Number::ZERO).into(),
        U8 => f64::from(value.re as i64 as u8).into(),
        U16 => f64::from(value.re as i64 as u16).into(),
        I32 => f64::from(value.re as i64 as i32).into(),
        I64 => value.re.trunc().into(),
        F32 => single(value.re).into(),
        F64 => value.re.into(),
        Complex64 => Number::new(single(value.re), single(value.im)),
        _ => value,
    }
}

/// Runs `$body` with `$T` as the Rust type of `$dtype`, and with conversions from and to `Number`.
macro_rules! with_type {
    ($dtype:expr, $T:ident, $narrow:pat, $widen:pat => $body:expr) => {
        with_type!(@arms $dtype, $T, $narrow, $widen, $body;
            Bool: bool, |z| z.re != 0.0, |x| f64::from(x).into();
            U8: u8, |z| z.re as u8, |x| f64::from(x).into();
            U16: u16, |z| z.re as u16, |x| f64::from(x).into();
            I32: i32, |z| z.re as i32, |x| f64::from(x).into();
            I64: i64, |z| z.re as i64, |x| (x as f64).into();
            F32: f32, |z| z.re as f32, |x| f64::from(x).into();
            F64: f64, |z| z.re, Number::from;
            Complex64: Complex<f32>, |z| Complex::new(z.re as f32, z.im as f32),
                |z| Number::new(z.re.into(), z.im.into());
            Complex128: Number, |z| z, |z| z;)
    };
    (@arms $dtype:expr, $T:ident, $narrow:pat, $widen:pat, $body:expr;
     $($name:ident: $type:ty, $to:expr, $from:expr;)*) => {
        match $dtype {
            $($name => {
                type $T = $type;
                let ($narrow, $widen): (fn(Number) -> $T, fn($T) -> Number) = ($to, $from);
                $body
            })*
            _ => unreachable!(),
        }
    };
}

fn download(expr: &Expr) -> (DType, Vec<Number>) {
    let array = expr.eval().unwrap();
    let values = with_type!(array.dtype(), T, _, widen => {
        array.to_vec::<T>().unwrap().into_iter().map(widen).collect()
    });
    (array.dtype(), values)
}

/// An array of varied values of both signs, none of them zero but for `bool`, and a copy of them.
fn sample(shape: &[usize], dtype: DType, salt: usize) -> (Array, Vec<Number>) {
    let part = |i: usize| ((i * 7919 + salt * 104_729) % 120 + 1) as f64 * 1.03;
    let value = |i: usize| match dtype {
        Bool => f64::from(!(i + salt).is_multiple_of(3)).into(),
        _ => Number::new(if i % 3 == 1 { -part(i) } else { part(i) }, part(i + 5) - 60.0),
    };
    let values: Vec<_> = (0..shape.iter().product()).map(|i| stored(value(i), dtype)).collect();
    let array = with_type!(dtype, T, narrow, _ => {
        Array::from_slice::<T>(shape, &values.iter().copied().map(narrow).collect::<Vec<_>>())
    });
    (array.unwrap(), values)
}

#[track_caller]
fn check(expr: &Expr, expected: impl IntoIterator<Item = Number>, what: impl std::fmt::Debug) {
    let (dtype, values) = download(expr);
    let expected: Vec<_> = expected.into_iter().map(|value| stored(value, dtype)).collect();
    assert_eq!(values.len(), expected.len(), "{what:?}");
    let tolerance = match dtype {
        F32 | Complex64 => 5e-7,
        F64 | Complex128 => 1e-14,
        _ => 0.0,
    };
    for (i, (value, wanted)) in values.into_iter().zip(expected).enumerate() {
        let is_close = (value - wanted).norm() <= tolerance * wanted.norm() + 1e-44;
        let is_same = value == wanted || (value.is_nan() && wanted.is_nan());
        assert!(
            is_same || (wanted.is_finite() && is_close),
            "{what:?}: element {i} is {value}, not {wanted}"
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn arrays_are_created_and_copied_both_ways() {
    for dtype in TYPES {
        for count in [0, 1, 9, 1025] {
            let (array, values) = sample(&[count], dtype, 0);
            check(&array.into(), values, dtype);
            check(&Array::ones([count], dtype).unwrap().into(), vec![Number::ONE; count], dtype);
            check(&Array::zeros([count], dtype).unwrap().into(), vec![Number::ZERO; count], dtype);
        }
    }
    let big = i64::MIN + 12_345;
    assert_eq!(Array::full([2, 3], big).unwrap().to_vec::<i64>().unwrap(), [big; 6]);
}

#[test]
#[ignore = "needs a GPU"]
fn every_type_converts_to_every_other() {
    for (from, to) in TYPES.into_iter().flat_map(|from| TYPES.map(|to| (from, to))) {
        let (array, values) = sample(&[1027], from, 1);
        assert_eq!(download(&array.astype(to)).0, to);
        check(&array.astype(to), values, (from, to));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn every_pair_of_types_combines() {
    for (left, right) in TYPES.into_iter().flat_map(|left| TYPES.map(|right| (left, right))) {
        let ((a, x), (b, y)) = (sample(&[261], left, 2), sample(&[261], right, 3));
        let pairs = || x.iter().zip(&y);
        check(&(&a + &b), pairs().map(|(x, y)| x + y), (left, '+', right));
        check(&(&a * &b), pairs().map(|(x, y)| x * y), (left, '*', right));
        if right != Bool {
            check(&(&a - &b), pairs().map(|(x, y)| x - y), (left, '-', right));
            check(&(&a / &b), pairs().map(|(x, y)| x / y), (left, '/', right));
        }
        if !is_complex(left) && !is_complex(right) {
            check(
                &a.minimum(&b),
                pairs().map(|(x, y)| x.re.min(y.re).into()),
                (left, "min", right),
            );
            check(
                &a.maximum(&b),
                pairs().map(|(x, y)| x.re.max(y.re).into()),
                (left, "max", right),
            );
        }
    }
}

fn check_functions(array: &Array, values: &[Number]) {
    let apply = |function: fn(f64) -> f64| values.iter().map(move |x| function(x.re).into());
    check(&array.sqrt(), apply(f64::sqrt), (array, "sqrt"));
    check(&array.exp(), apply(f64::exp), (array, "exp"));
    check(&array.log(), apply(f64::ln), (array, "log"));
    check(&array.sin(), apply(f64::sin), (array, "sin"));
    check(&array.cos(), apply(f64::cos), (array, "cos"));
}

#[test]
#[ignore = "needs a GPU"]
fn functions_take_every_type_that_they_should() {
    for dtype in TYPES {
        let (array, values) = sample(&[515], dtype, 4);
        check(&array.abs(), values.iter().map(|x| x.norm().into()), (dtype, "abs"));
        if dtype != Bool {
            check(&-&array, values.iter().map(|x| -x), (dtype, "negate"));
        }
        if !is_complex(dtype) {
            check_functions(&array, &values);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn f32_functions_hold_over_the_whole_range() {
    let special = [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX];
    let near_zeros = (1..70_000_u32).map(|k| (f64::from(k) * std::f64::consts::FRAC_PI_2) as f32);
    let floats: Vec<_> =
        (0..u32::MAX).step_by(9973).map(f32::from_bits).chain(special).chain(near_zeros).collect();
    let array = Array::from_slice([floats.len()], &floats).unwrap();
    let values: Vec<Number> = floats.iter().map(|&x| f64::from(x).into()).collect();
    check_functions(&array, &values);
    check(&array.clip(-1.0, 1.0), values.iter().map(|x| x.re.clamp(-1.0, 1.0).into()), "clip");
}

#[test]
#[ignore = "needs a GPU"]
fn integers_wrap() {
    let extremes = Array::from_slice([2], &[i32::MAX, i32::MIN]).unwrap();
    assert_eq!((&extremes + 1).to_vec::<i32>().unwrap(), [i32::MIN, i32::MIN + 1]);
    assert_eq!(extremes.abs().to_vec::<i32>().unwrap(), [i32::MAX, i32::MIN]);
    let wide = extremes.astype(I64) * (1_i64 << 33);
    assert_eq!(wide.to_vec::<i64>().unwrap(), [i64::from(i32::MAX) << 33, 0]);
}

#[test]
#[ignore = "needs a GPU"]
fn small_integers_wrap_wherever_a_chain_is_split() {
    for (dtype, length) in [U8, U16].into_iter().flat_map(|dtype| (1..70).map(move |n| (dtype, n)))
    {
        let (array, values) = sample(&[16], dtype, 1);
        let chain = (1..length).fold(Expr::from(&array), |sum, _| sum + &array);
        let expected = || values.iter().map(|value| value * f64::from(length));
        check(&chain, expected(), (dtype, length));
        check(&chain.maximum(0), expected(), (dtype, length));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn operands_broadcast_along_any_axes() {
    for whole in [[3, 5, 16], [4, 8, 3], [2, 1, 7], [3, 0, 2]] {
        for (kept, dtype) in (0..8).flat_map(|kept| TYPES.map(|dtype| (kept, dtype))) {
            let own = [0, 1, 2].map(|axis| if kept >> axis & 1 == 1 { whole[axis] } else { 1 });
            let ((a, x), (b, y)) = (sample(&whole, U8, 5), sample(&own, dtype, 6));
            let expected = x.iter().enumerate().map(|(i, x)| {
                let place = [i / whole[2] / whole[1], i / whole[2] % whole[1], i % whole[2]];
                x * y[(0..3).fold(0, |offset, axis| offset * own[axis] + place[axis] % own[axis])]
            });
            check(&(a * b), expected, (whole, own, dtype));
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn sums_and_norms_cover_every_element() {
    for dtype in TYPES {
        for count in [0, 1, 7, 4096, 4097, 30_011] {
            let (array, values) = sample(&[count], dtype, 7);
            let norm = values.iter().map(Number::norm_sqr).sum::<f64>().sqrt();
            let close = |expr: Expr, wanted: Number| {
                let (result, value) = download(&expr);
                let tolerance = if matches!(result, F32 | Complex64) { 1e-6 } else { 1e-12 };
                assert!((value[0] - wanted).norm() <= tolerance * wanted.norm(), "{dtype} {count}");
            };
            close(array.sum(), values.iter().sum());
            close(array.norm(), norm.into());
        }
    }
    let sides = Array::from_slice([3], &[3, 4, 5]).unwrap();
    assert_eq!(sides.norm().item::<f64>().unwrap(), 7.071_067_811_865_475_5);
}

#[test]
#[ignore = "needs a GPU"]
fn a_long_fused_chain_gives_the_bits_of_single_steps() {
    let inputs: Vec<_> =
        (0..20).map(|salt| sample(&[1001], [F32, U8, U16][salt % 3], salt).0).collect();
    for last in [F32, F64, Complex128] {
        let run = |finish: fn(Expr) -> Expr| {
            let chain = (0..300_u32).fold(Expr::from(&inputs[0]), |x, i| {
                let product = finish(&x * &inputs[i as usize % 20]);
                finish(finish(finish(product + i).sin()) - finish(x / 3.0))
            });
            download(&finish(&chain - finish(chain.sum())).astype(last))
        };
        assert_eq!(run(|expr| expr), run(|expr| expr.eval().unwrap().into()));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_seed_fixes_the_random_stream() {
    let mut rng = Rng::new(0);
    // The first words of Philox4x32-10 for a counter and key of zero.
    let first = rng.uniform([2], F32).unwrap().to_vec::<f32>().unwrap();
    assert_eq!(first, [0x0066_27e8, 0x00e1_69c5].map(|bits| bits as f32 / 16_777_216.0));
    let double = Rng::new(0).uniform([], F64).unwrap().item::<f64>().unwrap();
    assert_eq!(double, (0x6627_e8d5_e169_c58d_u64 >> 11) as f64 / (1_u64 << 53) as f64);

    let whole = Rng::new(0).uniform([8], F32).unwrap().to_vec::<f32>().unwrap();
    assert_eq!(rng.uniform([4], F32).unwrap().to_vec::<f32>().unwrap(), whole[4..]);
    let mean = (rng.uniform([1_000_000], F64).unwrap().sum() / 1e6).item::<f64>().unwrap();
    assert!((mean - 0.5).abs() < 2e-3, "{mean}");
}

#[test]
#[ignore = "needs a GPU"]
fn threads_share_the_gpu() {
    std::thread::scope(|scope| {
        for value in 1..=8_i64 {
            let total =
                move || (Array::full([5000], value).unwrap() * 2).sum().item::<i64>().unwrap();
            scope.spawn(move || (0..100).for_each(|_| assert_eq!(total(), 10_000 * value)));
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_full_gpu_is_an_error_and_leaves_it_usable() {
    assert_eq!(Array::zeros([1 << 45], U8).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(Array::ones([3], U8).unwrap().sum().item::<i64>().unwrap(), 3);
}

#[test]
#[ignore = "needs a GPU with 3 GB of free memory"]
fn more_than_two_billion_elements_are_all_reached() {
    let ((column, x), (row, y)) = (sample(&[50_001, 1], U8, 8), sample(&[44_003], Bool, 9));
    let product = (column * row).eval().unwrap();
    assert!(product.len() > 1 << 31);
    let total = |values: Vec<Number>| values.iter().map(|value| value.re as i64).sum::<i64>();
    assert_eq!(product.sum().item::<i64>().unwrap(), total(x) * total(y));
}
