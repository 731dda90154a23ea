//! Lowers an elementwise graph to the bytecode of one launch.

use std::sync::Arc;

use super::bytecode::{
    Class, Fetch, Instruction, Interpreter, MAX_CONSTANTS, MAX_INPUTS, MAX_INSTRUCTIONS, Operation,
    Source, Widening,
};
use super::emit::{Step, Value, emit};
use super::graph::{Node, Recipe};
use super::snapshot::Snapshot;
use crate::DType;
use crate::layout::Shape;
use crate::scalar::Bits;

/// A costly part whose result is broadcast this many times is computed once, in a launch of its
/// own, if the whole has enough elements to pay for that launch.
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
        let copy = Instruction::copy(Source::new(Fetch::Load, 0));
        Self { interpreter: Interpreter::of(dtype), instructions: vec![copy], ..Self::default() }
    }
}

/// A node that must be computed first: a reduction, a part that is broadcast, or a part of a graph
/// that is too large for one launch.
pub(super) struct Prerequisite(pub Arc<Node>);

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
    let Some((instructions, registers)) = emit(&lowering.steps, result) else {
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
        let steps_before = self.steps.len();
        let Lowered { code, inputs } = &mut self.lowered;
        code.interpreter = code.interpreter.max(Interpreter::of(node.dtype));
        let value = match node.recipe() {
            Recipe::Array(elements) => {
                Value::Input(intern(inputs, Input::Array(elements)), Widening::Same)
            }
            Recipe::Position => {
                Value::Input(intern(inputs, Input::Position(node.shape)), Widening::Same)
            }
            Recipe::Constant(bits) => Value::Constant(intern(&mut code.constants, bits)),
            Recipe::Apply(operation, left, right) if self.is_fused(node, operation, level) => {
                self.apply(operation, &left, right.as_ref(), level + 1)?
            }
            Recipe::Choose([condition, yes, no]) if self.is_fused(node, Operation::Copy, level) => {
                // The condition comes last, so that it is at hand.
                let (yes, no) = self.visit_both(&yes, &no, level + 1)?;
                let condition = self.visit(&condition, level + 1)?;
                self.push(Step::Choose { condition, yes, no })
            }
            _ => return Err(Prerequisite(Arc::clone(node))),
        };
        if matches!(value, Value::Step(_)) {
            if !self.fits() {
                return Err(self.split(node));
            }
            let size = self.steps.len() - steps_before;
            if level > 0 && self.largest.as_ref().is_none_or(|(_, largest)| size > *largest) {
                self.largest = Some((Arc::clone(node), size));
            }
        }
        self.visited.push((Arc::clone(node), value));
        Ok(value)
    }

    /// Whether `node`, which lies `level` below the root, belongs in this launch.
    fn is_fused(&self, node: &Node, operation: Operation, level: usize) -> bool {
        let is_repeated = self.count >= ELEMENTS_WORTH_A_LAUNCH
            && node.shape.count() <= self.count / REPEATS_WORTH_SAVING;
        level < MAX_INSTRUCTIONS && !(is_repeated && (operation.is_slow() || node.depth > 3))
    }

    fn apply(
        &mut self,
        operation: Operation,
        left: &Arc<Node>,
        right: Option<&Arc<Node>>,
        level: usize,
    ) -> Result<Value, Prerequisite> {
        let class = Class::of(left.dtype);
        let (left, right) = match right {
            Some(right) => self.visit_both(left, right, level).map(|(a, b)| (a, Some(b)))?,
            None => (self.visit(left, level)?, None),
        };
        Ok(match (left, operation.widening(class)) {
            _ if operation == Operation::Copy => left,
            (Value::Input(number, Widening::Same), Some(widening)) => {
                Value::Input(number, widening)
            }
            _ => self.push(Step::Apply { class, operation, left, right }),
        })
    }

    /// The deeper one goes first, so that fewer results wait in registers.
    fn visit_both(
        &mut self,
        a: &Arc<Node>,
        b: &Arc<Node>,
        level: usize,
    ) -> Result<(Value, Value), Prerequisite> {
        if b.depth > a.depth {
            self.visit(b, level)?;
        }
        Ok((self.visit(a, level)?, self.visit(b, level)?))
    }

    fn push(&mut self, step: Step) -> Value {
        self.steps.push(step);
        Value::Step(self.steps.len() - 1)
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

#[cfg(test)]
mod tests;
