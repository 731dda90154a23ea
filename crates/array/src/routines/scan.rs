//! Running sums.

use crate::device::kernel::{Embedded, THREADS, WARP, images};
use crate::engine::Snapshot;
use crate::expr::array_and_expr_methods;
use crate::layout::Shape;
use crate::{Array, DType, Expr, Result};

/// The elements that one thread adds one after another.
const PER_THREAD: usize = 64;

static SCAN_I64: Embedded = Embedded::new(images::SCAN, c"scan_i64");
static SCAN_F32: Embedded = Embedded::new(images::SCAN, c"scan_f32");
static SCAN_F64: Embedded = Embedded::new(images::SCAN, c"scan_f64");

array_and_expr_methods! {
    /// The running sum along an axis, or with `None` of all elements in a row. Integers and `bool`
    /// are added as `i64`.
    ///
    /// # Errors
    ///
    /// If there is no such axis, or the GPU is full.
    pub fn cumsum(&self, axis: impl Into<Option<isize>>) -> Result<Array> {
        cumsum(&self.into(), axis.into())
    }
}

fn cumsum(values: &Expr, axis: Option<isize>) -> Result<Array> {
    let node = values.node()?;
    let (shape, axis) = node.shape.axis_or_flat(axis)?;
    let dtype = node.dtype.of_totals();
    let (values, sums) = (values.astype(dtype).dense()?, Snapshot::uninitialised(shape, dtype)?);
    let [outer, length, inner] = shape.around(axis);
    // The two parts of a complex number are summed like two columns.
    let parts = if dtype.is_complex() { 2 } else { 1 };
    scan(&values, &sums, [outer, length, inner * parts])?;
    Ok(Array::of(sums))
}

/// Writes the running sums along the middle axis of dense `values` to `sums`, which may be the
/// same.
#[expect(unsafe_code, reason = "launches a kernel")]
fn scan(values: &Snapshot, sums: &Snapshot, sizes: [usize; 3]) -> Result<()> {
    let ([outer, length, inner], dtype) = (sizes, values.dtype.real());
    let kernel = match dtype {
        DType::F32 => &SCAN_F32,
        DType::F64 => &SCAN_F64,
        _ => &SCAN_I64,
    };
    // With many columns, neighbouring threads read neighbouring elements anyway.
    let team_size = if inner < WARP && length > WARP { WARP } else { 1 };
    let chunk_length = team_size * PER_THREAD;
    let chunks = length.div_ceil(chunk_length);
    let teams = outer * chunks * inner;
    let launch = |out: u64, totals: u64| {
        let sizes = [teams, team_size, length, inner, chunk_length, chunks];
        let blocks = (teams * team_size).div_ceil(THREADS);
        // SAFETY: the kernel takes these values. It stays within the arrays, and reaches the
        // totals, one for each team, only if there are several chunks.
        unsafe { kernel.launch(blocks, &[values.address(), out, totals], &sizes) }
    };
    if chunks <= 1 {
        return launch(sums.address(), 0);
    }
    let totals = Snapshot::uninitialised(Shape::new(&[teams])?, dtype)?;
    launch(0, totals.address())?;
    scan(&totals, &totals, [outer, chunks, inner])?;
    launch(sums.address(), totals.address())
}
