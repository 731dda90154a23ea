//! Lowers an elementwise graph to the bytecode of one launch.

use std::sync::Arc;

use super::bytecode::{
    Instruction, Interpreter, MAX_CONSTANTS, MAX_INPUTS, MAX_INSTRUCTIONS, NONE, Operation,
    REGISTERS,
};
use super::graph::{Node, Recipe};
use super::snapshot::Snapshot;
use crate::DType;
use crate::layout::Shape;
use crate::scalar::Bits;

/// A part whose result is broadcast this many times is computed once, in a launch of its own, if
/// the whole has enough elements to pay for that launch.
const REPEATS_WORTH_SAVING: usize = 16;
const ELEMENTS_WORTH_A_LAUNCH: usize = 1 << 20;

/// Bytecode with the inputs that it refers to.
#[derive(Default)]
pub(super) struct Lowered {
    pub code: Code,
    pub inputs: Vec<Input>,
}

#[derive(Default)]
pub(super) struct Code {
    pub interpreter: Interpreter,
    pub constants: Vec<Bits>,
    pub instructions: Vec<Instruction>,
    /// Always fewer than there are, because a reduction takes one more.
    pub registers: usize,
}

#[derive(PartialEq)]
pub(super) enum Input {
    Array(Snapshot),
    Position(Shape),
}

impl Code {
    /// Gives the value of its one input.
    pub(super) fn copy(dtype: DType) -> Self {
        let opcode = Operation::Copy.opcode(dtype);
        let copy = Instruction { opcode, left: REGISTERS as u16, right: NONE, save: NONE };
        Self { interpreter: Interpreter::of(dtype), instructions: vec![copy], ..Self::default() }
    }
}

/// A node that must be computed first: a reduction, a part that is broadcast, or a part of a graph
/// that is too large for one launch.
pub(super) struct Prerequisite(pub Arc<Node>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Input(usize),
    Constant(usize),
    Step(usize),
}

struct Step {
    opcode: u16,
    left: Value,
    right: Option<Value>,
}

#[derive(Default)]
struct Lowering {
    /// How many elements the launch has.
    count: usize,
    lowered: Lowered,
    steps: Vec<Step>,
    visited: Vec<(Arc<Node>, Value)>,
    /// The finished node that took the most steps, and their number.
    largest: Option<(Arc<Node>, usize)>,
}

/// Lowers `root`, broadcast to `count` elements.
pub(super) fn lower(root: &Arc<Node>, count: usize) -> Result<Lowered, Prerequisite> {
    let mut lowering = Lowering { count, ..Lowering::default() };
    let result = lowering.visit(root, 0)?;
    if lowering.steps.is_empty() {
        lowering.steps.push(Step {
            opcode: Operation::Copy.opcode(root.dtype),
            left: result,
            right: None,
        });
    }
    let Some((instructions, registers)) = assign_registers(&lowering.steps) else {
        return Err(lowering.split(root));
    };
    let Lowered { code, inputs } = lowering.lowered;
    Ok(Lowered { code: Code { instructions, registers, ..code }, inputs })
}

impl Lowering {
    fn visit(&mut self, node: &Arc<Node>, level: usize) -> Result<Value, Prerequisite> {
        if let Some((_, value)) = self.visited.iter().find(|(seen, _)| Arc::ptr_eq(seen, node)) {
            return Ok(*value);
        }
        let is_repeated = self.count >= ELEMENTS_WORTH_A_LAUNCH
            && node.shape.count() <= self.count / REPEATS_WORTH_SAVING;
        let Lowered { code, inputs } = &mut self.lowered;
        code.interpreter = code.interpreter.max(Interpreter::of(node.dtype));
        let value = match node.recipe() {
            Recipe::Array(elements) => Value::Input(intern(inputs, Input::Array(elements))),
            Recipe::Position => Value::Input(intern(inputs, Input::Position(node.shape))),
            Recipe::Constant(bits) => Value::Constant(intern(&mut code.constants, bits)),
            Recipe::Apply(Operation::Copy, operand, _) if level < MAX_INSTRUCTIONS => {
                self.visit(&operand, level + 1)?
            }
            Recipe::Apply(operation, left, right) if level < MAX_INSTRUCTIONS && !is_repeated => {
                let steps_before = self.steps.len();
                let step = self.step(operation, &left, right.as_ref(), level + 1)?;
                self.steps.push(step);
                if !self.fits() {
                    return Err(self.split(node));
                }
                let size = self.steps.len() - steps_before;
                if level > 0 && self.largest.as_ref().is_none_or(|(_, largest)| size > *largest) {
                    self.largest = Some((Arc::clone(node), size));
                }
                Value::Step(self.steps.len() - 1)
            }
            Recipe::Apply(..) | Recipe::Reduce(..) => return Err(Prerequisite(Arc::clone(node))),
        };
        self.visited.push((Arc::clone(node), value));
        Ok(value)
    }

    fn step(
        &mut self,
        operation: Operation,
        left: &Arc<Node>,
        right: Option<&Arc<Node>>,
        level: usize,
    ) -> Result<Step, Prerequisite> {
        let opcode = operation.opcode(left.dtype);
        // The deeper operand goes first, so that fewer results wait in registers.
        if let Some(right) = right.filter(|right| right.depth > left.depth) {
            self.visit(right, level)?;
        }
        let left = self.visit(left, level)?;
        let right = right.map(|right| self.visit(right, level)).transpose()?;
        Ok(Step { opcode, left, right })
    }

    fn fits(&self) -> bool {
        self.steps.len() <= MAX_INSTRUCTIONS
            && self.lowered.inputs.len() <= MAX_INPUTS
            && self.lowered.code.constants.len() <= MAX_CONSTANTS
    }

    /// One step alone always fits, so some earlier step has finished and `current` is never used.
    fn split(&mut self, current: &Arc<Node>) -> Prerequisite {
        Prerequisite(self.largest.take().map_or_else(|| Arc::clone(current), |(node, _)| node))
    }
}

fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// The instructions and the number of registers that they use; `None` if there are too few.
fn assign_registers(steps: &[Step]) -> Option<(Vec<Instruction>, usize)> {
    // A left operand that the step before has just made needs no register.
    let is_at_hand = |index: usize| index > 0 && steps[index].left == Value::Step(index - 1);
    let is_fetched_after = |value: Value, index: usize| {
        (index + 1..steps.len()).any(|later| {
            steps[later].right == Some(value) || (steps[later].left == value && !is_at_hand(later))
        })
    };
    let mut registers = Vec::new();
    let mut instructions = Vec::with_capacity(steps.len());
    for (index, step) in steps.iter().enumerate() {
        let source = |value| match value {
            Value::Step(_) => registers.iter().position(|held| *held == value),
            Value::Input(number) => Some(REGISTERS + number),
            Value::Constant(number) => Some(REGISTERS + MAX_INPUTS + number),
        };
        let source = |value| source(value).map(|number| number as u16);
        let left = if is_at_hand(index) { NONE } else { source(step.left)? };
        let right = step.right.map_or(Some(NONE), source)?;
        let (result, mut save) = (Value::Step(index), NONE);
        if is_fetched_after(result, index) {
            let free = registers.iter().position(|held| !is_fetched_after(*held, index));
            save = free.unwrap_or(registers.len()) as u16;
            match free {
                Some(free) => registers[free] = result,
                None => registers.push(result),
            }
        }
        instructions.push(Instruction { opcode: step.opcode, left, right, save });
    }
    (registers.len() < REGISTERS).then_some((instructions, registers.len()))
}

#[cfg(test)]
mod tests;
