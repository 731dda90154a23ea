//! Runs a graph as a sequence of launches.

use std::sync::Arc;

use crate::bytecode::{Class, MAX_THREADS, Operand, Program, REGISTER_BYTES};
use crate::graph::{Node, Recipe};
use crate::indexing::{MAX_LAUNCH_ELEMENTS, Piece};
use crate::kernel::{self, Kernel};
use crate::lower::{Lowered, Prerequisite, lower};
use crate::shape::Shape;
use crate::{Array, DType, Result};

/// A sum takes more blocks before its threads take more rounds, so that a large GPU is full.
const BLOCKS_BEFORE_ROUNDS: usize = 2048;
/// A thread adds its rounds one after another, so rounding errors grow with this number.
const MAX_ROUNDS: usize = 64;

pub(crate) fn evaluate(root: &Arc<Node>) -> Result<Array> {
    schedule(root, |node, lowered, summed| match summed {
        Some(shape) => sum(lowered, shape, node.dtype),
        None => map(lowered, node.shape, node.dtype),
    })
}

/// Calls `run` for each node that needs a launch of its own, the root last. It gets the node, the
/// bytecode, and for a sum the shape to add up.
pub(crate) fn schedule(
    root: &Arc<Node>,
    mut run: impl FnMut(&Node, &Lowered, Option<Shape>) -> Result<Array>,
) -> Result<Array> {
    let (mut node, mut waiting) = (Arc::clone(root), Vec::new());
    loop {
        let attempt = match node.recipe() {
            Recipe::Array(array) => Ok(Ok(array)),
            Recipe::Sum(operand) => {
                lower(&operand).map(|code| run(&node, &code, Some(operand.shape)))
            }
            Recipe::Apply(..) | Recipe::Constant(_) => {
                lower(&node).map(|code| run(&node, &code, None))
            }
        };
        match attempt {
            Err(Prerequisite(first)) => waiting.push(std::mem::replace(&mut node, first)),
            Ok(result) => {
                let Some(next) = waiting.pop() else { return result };
                node.remember(result?);
                node = next;
            }
        }
    }
}

fn map(lowered: &Lowered, shape: Shape, dtype: DType) -> Result<Array> {
    let result = Array::uninitialised(shape, dtype)?;
    let lanes = lowered.interpreter.lanes();
    for piece in Piece::cover(shape, MAX_LAUNCH_ELEMENTS) {
        let kernel = kernel::MAP[lowered.interpreter as usize].load()?;
        let output = piece.operand(&result.view(&shape), lanes);
        let program = program(lowered, shape, &piece, output, dtype);
        let blocks = piece.shape.count().div_ceil(block_size(kernel) * lanes);
        launch(kernel, blocks, lowered, &program, None)?;
    }
    Ok(result)
}

fn sum(lowered: &Lowered, shape: Shape, dtype: DType) -> Result<Array> {
    if shape.count() == 0 {
        return Array::zeros([], dtype);
    }
    let kernel = kernel::SUM[lowered.interpreter as usize].load()?;
    let per_round = block_size(kernel) * lowered.interpreter.lanes();
    let rounds = (shape.count() / (per_round * BLOCKS_BEFORE_ROUNDS)).clamp(4, MAX_ROUNDS);
    let blocks_for = |piece: &Piece| piece.shape.count().div_ceil(per_round * rounds);

    let pieces = Piece::cover(shape, MAX_LAUNCH_ELEMENTS);
    let partials =
        Array::uninitialised(Shape::new(&[pieces.iter().map(blocks_for).sum()])?, dtype)?;
    let (mut address, size) = (partials.address(), dtype.size());
    for piece in &pieces {
        let output = Operand { address, element_size: size as u32, step: 1, ..Operand::default() };
        let program = program(lowered, shape, piece, output, dtype);
        launch(kernel, blocks_for(piece), lowered, &program, Some(rounds as u32))?;
        address += (blocks_for(piece) * size) as u64;
    }
    if partials.len() == 1 { partials.reshape([]) } else { partials.sum().eval() }
}

/// A power of two that the GPU has the registers for.
fn block_size(kernel: Kernel) -> usize {
    1 << kernel.max_threads().clamp(1, MAX_THREADS).ilog2()
}

fn program(
    lowered: &Lowered,
    whole: Shape,
    piece: &Piece,
    output: Operand,
    dtype: DType,
) -> Program {
    fn padded<T: Copy + Default, const N: usize>(items: impl IntoIterator<Item = T>) -> [T; N] {
        let mut items = items.into_iter();
        std::array::from_fn(|_| items.next().unwrap_or_default())
    }
    let lanes = lowered.interpreter.lanes();
    Program {
        element_count: piece.shape.count() as u32,
        input_count: lowered.inputs.len() as u32,
        instruction_count: lowered.instructions.len() as u32,
        result_class: Class::of(dtype) as u32,
        output,
        inputs: padded(
            lowered.inputs.iter().map(|input| piece.operand(&input.view(&whole), lanes)),
        ),
        constants: padded(lowered.constants.iter().copied()),
        instructions: padded(lowered.instructions.iter().copied()),
    }
}

#[expect(unsafe_code, reason = "launches a kernel")]
fn launch(
    kernel: Kernel,
    blocks: usize,
    lowered: &Lowered,
    program: &Program,
    rounds: Option<u32>,
) -> Result<()> {
    // A sum needs one register for its last steps.
    let shared_bytes = lowered.registers.max(1) * REGISTER_BYTES * MAX_THREADS;
    let mut parameters = vec![kernel::parameter(program)];
    parameters.extend(rounds.as_ref().map(kernel::parameter));
    // SAFETY: `map` takes a Program and `sum` a Program and a u32. Each operand describes a part of
    // an array that is alive now, and memory is reused or freed only behind this launch.
    unsafe { kernel.launch(blocks, block_size(kernel), shared_bytes, &parameters) }
}
