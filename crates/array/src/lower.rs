//! Lowers an elementwise graph to the bytecode of one launch.

use std::sync::Arc;

use crate::Array;
use crate::bytecode::{
    Class, Instruction, Interpreter, MAX_CONSTANTS, MAX_INPUTS, MAX_INSTRUCTIONS, NONE, Operation,
    REGISTERS,
};
use crate::graph::{Node, Recipe};
use crate::scalar::Bits;

/// Bytecode with all that it refers to. Input `n` starts out in register `n`.
#[derive(Default)]
pub(crate) struct Lowered {
    pub interpreter: Interpreter,
    pub inputs: Vec<Array>,
    pub constants: Vec<Bits>,
    pub instructions: Vec<Instruction>,
    pub registers: usize,
}

/// A node below the root that must be computed first: a reduction, or a part of a graph that is
/// too large for one launch.
pub(crate) struct Prerequisite(pub Arc<Node>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Input(usize),
    Constant(usize),
    Step(usize),
}

struct Step {
    opcode: u8,
    left: Value,
    right: Option<Value>,
}

#[derive(Default)]
struct Lowering {
    lowered: Lowered,
    steps: Vec<Step>,
    visited: Vec<(Arc<Node>, Value)>,
    /// The finished node that took the most steps, and their number.
    largest: Option<(Arc<Node>, usize)>,
}

pub(crate) fn lower(root: &Arc<Node>) -> Result<Lowered, Prerequisite> {
    let mut lowering = Lowering::default();
    let result = lowering.visit(root, 0)?;
    if lowering.steps.is_empty() {
        lowering.steps.push(Step {
            opcode: Class::I32.opcode(Operation::Copy),
            left: result,
            right: None,
        });
    }
    match assign_registers(&lowering.steps, lowering.lowered.inputs.len()) {
        Some((instructions, registers)) => {
            Ok(Lowered { instructions, registers, ..lowering.lowered })
        }
        None => Err(lowering.split(root)),
    }
}

impl Lowering {
    fn visit(&mut self, node: &Arc<Node>, level: usize) -> Result<Value, Prerequisite> {
        if let Some((_, value)) = self.visited.iter().find(|(seen, _)| Arc::ptr_eq(seen, node)) {
            return Ok(*value);
        }
        let lowered = &mut self.lowered;
        lowered.interpreter = lowered.interpreter.max(Interpreter::of(node.dtype));
        let value = match node.recipe() {
            Recipe::Array(array) => {
                Value::Input(intern(&mut lowered.inputs, array, Array::is_same))
            }
            Recipe::Constant(bits) => {
                Value::Constant(intern(&mut lowered.constants, bits, Bits::eq))
            }
            Recipe::Apply(Operation::Copy, operand, _) if level < MAX_INSTRUCTIONS => {
                self.visit(&operand, level + 1)?
            }
            Recipe::Apply(operation, left, right) if level < MAX_INSTRUCTIONS => {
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
            Recipe::Apply(..) | Recipe::Sum(_) => return Err(Prerequisite(Arc::clone(node))),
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
        let opcode = Class::of(left.dtype).opcode(operation);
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
            && self.lowered.constants.len() <= MAX_CONSTANTS
    }

    /// One step alone always fits, so some earlier step has finished and `current` is never used.
    fn split(&mut self, current: &Arc<Node>) -> Prerequisite {
        Prerequisite(self.largest.take().map_or_else(|| Arc::clone(current), |(node, _)| node))
    }
}

fn intern<T>(list: &mut Vec<T>, item: T, is_same: impl Fn(&T, &T) -> bool) -> usize {
    list.iter().position(|known| is_same(known, &item)).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// The instructions and the number of registers that they use; `None` if there are too few.
fn assign_registers(steps: &[Step], inputs: usize) -> Option<(Vec<Instruction>, usize)> {
    // A left operand that the step before has just made needs no register.
    let is_at_hand = |index: usize| index > 0 && steps[index].left == Value::Step(index - 1);
    let is_fetched_after = |value: Value, index: usize| {
        (index + 1..steps.len()).any(|later| {
            steps[later].right == Some(value) || (steps[later].left == value && !is_at_hand(later))
        })
    };
    let mut registers: Vec<_> = (0..inputs).map(Value::Input).collect();
    let mut instructions = Vec::with_capacity(steps.len());
    for (index, step) in steps.iter().enumerate() {
        let source = |value| match value {
            Value::Constant(number) => Some((REGISTERS + number) as u8),
            _ => registers.iter().position(|held| *held == value).map(|number| number as u8),
        };
        let left = if is_at_hand(index) { NONE } else { source(step.left)? };
        let right = step.right.map_or(Some(NONE), source)?;
        let (result, mut save) = (Value::Step(index), NONE);
        if is_fetched_after(result, index) {
            let free = registers.iter().position(|held| !is_fetched_after(*held, index));
            save = free.unwrap_or(registers.len()) as u8;
            match free {
                Some(free) => registers[free] = result,
                None => registers.push(result),
            }
        }
        instructions.push(Instruction { opcode: step.opcode, left, right, save });
    }
    (registers.len() <= REGISTERS).then_some((instructions, registers.len()))
}

#[cfg(test)]
mod tests;
