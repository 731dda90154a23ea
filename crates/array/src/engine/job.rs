//! Runs code over a shape, in as many launches as the kernel's 32-bit indices and the
//! watchdog need.

use super::bytecode::{Class, Lanes, MAX_INPUTS, Program, REGISTER_BYTES, Side, Task, Walk};
use super::encode::{Encoded, encode};
use super::graph::{Node, Reduction, Statistic};
use super::indexing::View;
use super::lower::{Code, Input, Lowered};
use super::snapshot::Snapshot;
use super::summary::Summary;
use super::tailored::{Fitted, Form, Tailor};
use super::transposition::Transposition;
use crate::device::kernel::{Embedded, THREADS, embedded, parameter};
use crate::device::watchdog::SECTOR;
use crate::layout::{AxisSet, Layout, MAX_DIMENSIONS, Shape, Strides};
use crate::{DType, Gpu, Result};

/// The most elements in one launch, and the farthest that one may lie from the first. It leaves
/// room for threads past the end, below 2^31.
pub(crate) const LAUNCH_LIMIT: usize = 1 << 30;
/// Up to so many elements of 1 or 2 bytes, the launches of a reduction cost more than its reads.
const FEW_NARROW: usize = 1 << 20;

/// By `Interpreter`.
static INTERPRETERS: [Embedded; 3] = [
    embedded!(INTERPRETER_32, c"interpret"),
    embedded!(INTERPRETER_64, c"interpret"),
    embedded!(INTERPRETER_COMPLEX, c"interpret"),
];

/// Writes the value of the code at each element of `output`.
pub(super) fn map(lowered: &Lowered, output: &Snapshot) -> Result<()> {
    Job::new(lowered, output.layout.shape, output.dtype, output).run()
}

/// The same for the code of `source`, or reduces its values into a dense `output`. No reduced axis may be
/// empty.
pub(super) fn run(
    lowered: &Lowered,
    source: &Node,
    reduction: Option<Reduction>,
    output: &Snapshot,
) -> Result<()> {
    let mut job = Job { reduction, ..Job::new(lowered, source.shape, source.dtype, output) };
    let Some(reduction) = reduction else { return job.run() };
    job.output.strides = Layout::dense(reduction.axes.collapse(&job.whole)).strides;
    if reduction.statistic == Statistic::Total { job.run() } else { job.summarise(reduction) }
}

/// How threads share the elements, and the order of the axes by which those are numbered.
type Plan = (Walk, Vec<usize>);

/// Every view describes live memory for the whole shape.
struct Job<'a> {
    code: &'a Code,
    whole: Shape,
    inputs: Vec<View>,
    reduction: Option<Reduction>,
    /// Its strides along reduced axes are zero.
    output: View,
    /// That of the code's values.
    dtype: DType,
}

impl<'a> Job<'a> {
    fn new(
        Lowered { code, inputs }: &'a Lowered,
        whole: Shape,
        dtype: DType,
        output: &Snapshot,
    ) -> Self {
        let view = |input: &Input| match input {
            Input::Array(elements) => View::of(elements, &whole),
            Input::Position(shape) => View::of_positions(*shape, &whole),
        };
        let (inputs, output) = (inputs.iter().map(view).collect(), View::of(output, &whole));
        Self { code, whole, inputs, reduction: None, output, dtype }
    }

    fn reduced(&self) -> AxisSet {
        self.reduction.map(|reduction| reduction.axes).unwrap_or_default()
    }

    fn run(&self) -> Result<()> {
        if self.whole.count() == 0 {
            return Ok(());
        }
        let Some(axis) = self.axis_to_cut(LAUNCH_LIMIT) else { return self.run_whole() };
        let halves = self.halves(axis);
        if !self.reduced().contains(axis) {
            return halves.iter().try_for_each(Self::run);
        }
        self.with_partials(halves.len(), axis, |partials| {
            halves.into_iter().enumerate().try_for_each(|(n, half)| {
                let mut output = partials.advanced(axis, n);
                output.strides[axis] = 0;
                Self { output, ..half }.run()
            })
        })
    }

    /// An axis along which it is too large for one launch.
    fn axis_to_cut(&self, limit: usize) -> Option<usize> {
        let (whole, axes) = (&self.whole, 0..self.whole.len());
        if whole.count() > limit {
            // Kept axes go first, because their halves need no partial results.
            return self.reduced().others().within(whole).chain(axes).find(|&axis| whole[axis] > 1);
        }
        let reach = |view: &View| axes.clone().map(|axis| view.reach(whole, axis)).sum::<usize>();
        let too_wide = self.inputs.iter().chain([&self.output]).find(|view| reach(view) > limit)?;
        axes.max_by_key(|&axis| too_wide.reach(whole, axis))
    }

    fn halves(&self, axis: usize) -> [Self; 2] {
        // A power of two keeps the second half as well aligned as the first.
        let cut = self.whole[axis].next_power_of_two() / 2;
        [(0, cut), (cut, self.whole[axis] - cut)].map(|(start, length)| Self {
            whole: self.whole.shortened(axis, length),
            inputs: self.inputs.iter().map(|view| view.advanced(axis, start)).collect(),
            output: self.output.advanced(axis, start),
            ..*self
        })
    }

    /// Has `fill` write `count` dense rows of partial results, and reduces those into the output.
    /// In the view that it gets, the reduced `axis` goes from row to row.
    fn with_partials(
        &self,
        count: usize,
        axis: usize,
        fill: impl FnOnce(View) -> Result<()>,
    ) -> Result<()> {
        let results = self.reduced().collapse(&self.whole);
        let whole = results.spliced(axis..axis + 1, &[count])?;
        let partials = Snapshot::uninitialised(whole, self.dtype)?;
        let mut view =
            View { strides: Layout::dense(results).strides, ..View::of(&partials, &whole) };
        view.strides[axis] = results.count().cast_signed();
        fill(view)?;
        Job { code: &Code::copy(self.dtype), whole, inputs: vec![view], ..*self }.run()
    }

    fn run_whole(&self) -> Result<()> {
        let Some(reduction) = self.reduction else { return self.map() };
        // An interpreter reads four narrow elements at once.
        let is_quicker =
            |_: &_| self.inputs[0].element_size >= 4 || self.whole.count() <= FEW_NARROW;
        match self.summary().filter(is_quicker) {
            Some(summary) => self.launch_summary(summary, reduction),
            None => self.reduce(),
        }
    }

    /// Its one input as a summary reads it, if the code only passes that on and the results lie in a row.
    fn summary(&self) -> Option<Summary> {
        let (whole, reduced, class) = (&self.whole, self.reduced(), Class::of(self.dtype));
        let input = self.inputs.first().filter(|_| self.code.is_copy())?;
        let is_readable = input.element_size == class.dtype().size()
            || (class == Class::I32 && matches!(input.element_size, 1 | 2));
        let dense = Layout::dense(reduced.collapse(whole)).strides;
        let is_in_a_row = (reduced.others().within(whole))
            .all(|axis| whole[axis] == 1 || self.output.strides[axis] == dense[axis]);
        if is_readable && is_in_a_row { Summary::of(whole, reduced, input) } else { None }
    }

    /// For a statistic that no interpreter knows. Values that a summary cannot read are stored first.
    fn summarise(self, reduction: Reduction) -> Result<()> {
        if let Some(summary) = self.summary().filter(|_| self.axis_to_cut(LAUNCH_LIMIT).is_none()) {
            return self.launch_summary(summary, reduction);
        }
        let (whole, axes) = (self.whole, reduction.axes);
        let values = Snapshot::uninitialised(whole, self.dtype)?;
        let mut stored = View::of(&values, &whole);
        if Summary::of(&whole, axes, &stored).is_none() {
            let order: Vec<_> = axes.others().within(&whole).chain(axes.within(&whole)).collect();
            let in_rows = Layout::dense(whole.pick(order.iter().copied())).strides;
            order.into_iter().zip(in_rows).for_each(|(axis, stride)| stored.strides[axis] = stride);
        }
        let (copy, output) = (Code::copy(self.dtype), self.output);
        Self { reduction: None, output: stored, ..self }.run()?;
        Job {
            code: &copy,
            whole,
            inputs: vec![stored],
            reduction: Some(reduction),
            output,
            dtype: values.dtype,
        }
        .summarise(reduction)
    }

    #[expect(unsafe_code, reason = "launches a kernel")]
    fn launch_summary(&self, summary: Summary, reduction: Reduction) -> Result<()> {
        // SAFETY: every view of a job describes live memory.
        unsafe { summary.launch(reduction, Class::of(self.dtype), &self.output) }
    }

    #[expect(unsafe_code, reason = "launches kernels")]
    fn map(&self) -> Result<()> {
        let whole = &self.whole;
        if self.code.is_copy()
            && let Some(copy) = Transposition::of(whole, &self.inputs[0], &self.output)
        {
            // SAFETY: every view of a job describes live memory.
            return unsafe { copy.launch() };
        }
        let writes_rows = self.output.strides[whole.len().saturating_sub(1)].abs() == 1;
        for (number, input) in self.inputs.iter().enumerate().filter(|_| writes_rows) {
            // SAFETY: as above.
            if let Some(upright) = unsafe { Transposition::ahead_of_a_pass(whole, input) }? {
                let mut inputs = self.inputs.clone();
                inputs[number] = View::of(&upright, whole);
                return Job { inputs, ..*self }.map();
            }
        }
        self.launch(|lanes| self.task(lanes, &self.plan(lanes), whole, self.output))
    }

    /// Every kernel has the interpreter's lanes for this, and so its plan.
    fn reduce(&self) -> Result<()> {
        let (whole, reduced) = (&self.whole, self.reduced());
        let plan = self.plan(self.code.interpreter.lanes());
        let chunks = plan.0.chunks as usize;
        let Some(axis) = reduced.within(whole).next().filter(|_| chunks > 1) else {
            return self
                .launch(|lanes| self.task(lanes, &plan, &reduced.collapse(whole), self.output));
        };
        self.with_partials(chunks, axis, |partials| {
            let mut strides = Strides::default();
            strides[0] = 1;
            let in_a_row = Shape::new(&[chunks * reduced.others().count(whole)])?;
            self.launch(|lanes| self.task(lanes, &plan, &in_a_row, View { strides, ..partials }))
        })
    }

    fn plan(&self, lanes: Lanes) -> Plan {
        let (whole, axes) = (&self.whole, self.reduced());
        if self.reduction.is_none() {
            let order: Vec<_> = (0..whole.len()).collect();
            let run = |least: usize, view: &View| least.min(view.run(whole, &order));
            let run = self.inputs.iter().fold(self.output.run(whole, &order), run);
            return (Walk::for_map(whole.count(), run, lanes), order);
        }
        let (kept, reduced) = (axes.others().count(whole), axes.count(whole));
        let mut order: Vec<_> = axes.within(whole).collect();
        let mut folds = false;
        if reduced > 1 {
            // Follow the memory of the input that has the most of it.
            let moves = |view: &View, axis: usize| view.strides[axis] != 0 && whole[axis] > 1;
            let bytes = |view: &&View| {
                let lengths =
                    (0..whole.len()).filter(|&axis| moves(view, axis)).map(|axis| whole[axis]);
                lengths.product::<usize>() * view.element_size
            };
            let largest = self.inputs.iter().max_by_key(bytes);
            let gap = |axis: usize| {
                let view = largest.filter(|view| moves(view, axis));
                view.map_or(usize::MAX, |view| view.strides[axis].unsigned_abs())
            };
            order.sort_by_key(|&axis| std::cmp::Reverse(gap(axis)));
            let innermost = (0..whole.len()).rev().min_by_key(|&axis| gap(axis));
            // Lanes should be full, and then neighbours in memory.
            folds = if kept.min(reduced) < lanes.count {
                reduced > kept
            } else {
                innermost.is_some_and(|axis| axes.contains(axis))
            };
        }
        let place = if folds { 0 } else { order.len() };
        order.splice(place..place, axes.others().within(whole));
        (Walk::for_reduction(kept, reduced, lanes, folds), order)
    }

    /// The kernel will write the elements of `results` in `output`, in order.
    fn task(&self, lanes: Lanes, (walk, order): &Plan, results: &Shape, output: View) -> Task {
        let in_order: [usize; MAX_DIMENSIONS] = std::array::from_fn(|axis| axis);
        let operand = |view: &View| view.operand(&self.whole, order, walk, lanes);
        Task {
            walk: *walk,
            first_block: 0,
            identity: self.reduction.map(|it| it.identity(self.dtype)).unwrap_or_default(),
            output: output.operand(results, &in_order[..results.len()], walk, lanes),
            inputs: padded(self.inputs.iter().map(operand)),
            constants: padded(self.code.constants.iter().copied()),
        }
    }

    /// The opcode that combines the values, or 0.
    fn reducing_opcode(&self) -> u32 {
        self.reduction.map_or(0, |it| it.operation.opcode(Class::of(self.dtype), Side::Left))
    }

    fn tailored(&self, gpu: &Gpu, task_for: impl FnOnce(Lanes) -> Task) -> Option<Fitted> {
        let tailor = Tailor::of(gpu)?;
        let sizes: [u8; MAX_INPUTS] = padded(self.inputs.iter().map(|it| it.element_size as u8));
        let form = Form {
            interpreter: self.code.interpreter,
            statements: &self.code.statements,
            input_sizes: &sizes[..self.inputs.len()],
            output_size: self.output.element_size as u8,
            reduction: self.reducing_opcode(),
        };
        tailor.fit(&form, self.whole.count(), task_for)
    }

    /// With a tailored kernel if there is one. `task_for` gives the task for a kernel with some lanes.
    #[expect(unsafe_code, reason = "launches a kernel")]
    fn launch(&self, task_for: impl Fn(Lanes) -> Task) -> Result<()> {
        let (gpu, code) = (Gpu::get()?, self.code);
        let parts = |walk: &Walk, threads: usize, lanes: Lanes| {
            let elements = threads * lanes.count * walk.rounds();
            let cost = elements * (code.cost() + (self.inputs.len() + 1) * SECTOR);
            gpu.budget.launches(walk.threads().div_ceil(threads), cost)
        };
        if let Some(Fitted { kernel, lanes, mut task }) = self.tailored(gpu, &task_for) {
            return parts(&task.walk, THREADS, lanes).try_for_each(|part| {
                task.first_block = part.start as u32;
                // SAFETY: the kernel was made for this form, and takes one Task, whose operands
                // describe memory that is alive now.
                unsafe { kernel.launch_with(part.len(), THREADS, 0, &[parameter(&task)]) }
            });
        }

        let (lanes, threads) = (code.interpreter.lanes(), code.interpreter.threads());
        let mut program = self.program(task_for(lanes));
        let (kernel, walk) = (&INTERPRETERS[code.interpreter as usize], program.task.walk);
        let shared_bytes =
            (code.registers + usize::from(walk.steps > walk.chunks)) * REGISTER_BYTES;
        parts(&walk, threads, lanes).try_for_each(|part| {
            program.task.first_block = part.start as u32;
            // SAFETY: the kernel takes one Program, whose operands describe memory that is alive now.
            unsafe { kernel.launch_with(part.len(), threads, shared_bytes, &[parameter(&program)]) }
        })
    }

    fn program(&self, task: Task) -> Program {
        let Code { statements, interpreter, registers, .. } = self.code;
        let Encoded { instructions, early } =
            encode(statements, &task.inputs[..self.inputs.len()], *interpreter);
        Program {
            task,
            reduction: self.reducing_opcode(),
            total_register: *registers as u32,
            early_count: early.len() as u32,
            early: padded(early),
            instructions: padded(instructions),
        }
    }
}

fn padded<T: Copy + Default, const N: usize>(items: impl IntoIterator<Item = T>) -> [T; N] {
    let mut all = [T::default(); N];
    all.iter_mut().zip(items).for_each(|(place, item)| *place = item);
    all
}

#[cfg(test)]
mod tests;
