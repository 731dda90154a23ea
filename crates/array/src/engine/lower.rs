//! Lowers an elementwise graph to the statements of one launch.

use std::mem;
use std::sync::Arc;

use super::bytecode::{
    Class, Interpreter, MAX_CONSTANTS, MAX_INPUTS, MAX_STEPS, Operation, Widening,
};
use super::emit::{Source, Statement, Step, Value, emit};
use super::graph::{Node, Recipe, Reduction};
use super::layer::Layer;
use super::snapshot::Snapshot;
use crate::DType;
use crate::layout::Shape;
use crate::scalar::Bits;

/// A costly part whose result is broadcast this many times is computed once, in a launch of its
/// own, if the whole has enough elements to pay for that launch.
const REPEATS_WORTH_SAVING: usize = 16;
const ELEMENTS_WORTH_A_LAUNCH: usize = 1 << 20;
/// A part that is deeper than this is costly whatever its operations are.
const CHEAP_DEPTH: usize = 2;

/// Code with the inputs that it refers to.
pub(super) struct Lowered {
    pub code: Code,
    pub inputs: Vec<Input>,
}

#[derive(Default)]
pub(super) struct Code {
    pub interpreter: Interpreter,
    pub constants: Vec<Bits>,
    pub statements: Vec<Statement>,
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
        let (class, left) = (Class::of(dtype), Source::Input(0, Widening::Same));
        let copy = Statement { class, operation: Operation::Copy, left, right: None, save: None };
        Self { interpreter: Interpreter::of(dtype), statements: vec![copy], ..Self::default() }
    }

    /// Whether it only gives the bits of its first input.
    pub(super) fn is_copy(&self) -> bool {
        let first = Source::Input(0, Widening::Same);
        matches!(self.statements[..], [Statement { operation: Operation::Copy, left, .. }] if left == first)
    }

    /// The [cost](crate::device::watchdog) of its arithmetic for one element.
    pub(super) fn cost(&self) -> usize {
        self.statements.iter().map(Statement::cost).sum()
    }
}

/// A node that must be computed first: a reduction, a part that is broadcast, or a part of a graph
/// that is too large for one launch.
pub(super) struct Prerequisite(pub Arc<Node>);

struct Lowering {
    /// How many elements the launch has.
    count: usize,
    lowered: Lowered,
    steps: Vec<Step>,
    /// Whether a condition has been tested, and waits for its choices.
    is_choosing: bool,
    /// The part of each input that is read, within a reduction that is unrolled.
    layer: Option<Layer>,
    visited: Vec<(Arc<Node>, Value)>,
    /// The finished node that took the most steps, and their number.
    largest: Option<(Arc<Node>, usize)>,
}

/// Lowers `root`, broadcast to `count` elements.
pub(super) fn lower(root: &Arc<Node>, count: usize) -> Result<Lowered, Prerequisite> {
    let mut lowering = Lowering::new(count);
    let result = lowering.visit(root, 0)?;
    if lowering.steps.is_empty() {
        lowering.push(Step::copy(result));
    }
    let Some((statements, registers)) = emit(&lowering.steps) else {
        return Err(lowering.split(root));
    };
    let Lowered { code, inputs } = lowering.lowered;
    Ok(Lowered { code: Code { statements, registers, ..code }, inputs })
}

impl Lowering {
    fn new(count: usize) -> Self {
        // Room for a usual expression, since growing would take a fifth of the time.
        let (steps, visited) = (Vec::with_capacity(16), Vec::with_capacity(40));
        let lowered = Lowered { code: Code::default(), inputs: Vec::with_capacity(6) };
        Self { count, lowered, steps, is_choosing: false, layer: None, visited, largest: None }
    }

    fn visit(&mut self, node: &Arc<Node>, level: usize) -> Result<Value, Prerequisite> {
        if let Some((_, value)) = self.visited.iter().find(|(seen, _)| Arc::ptr_eq(seen, node)) {
            return Ok(*value);
        }
        let steps_before = self.steps.len();
        let Lowered { code, inputs } = &mut self.lowered;
        code.interpreter = code.interpreter.max(Interpreter::of(node.dtype));
        let value = match node.recipe() {
            Recipe::Array(elements) => {
                let layout = self.layer.map_or(elements.layout, |layer| layer.of(elements.layout));
                Value::Input(
                    intern(inputs, Input::Array(Snapshot { layout, ..elements })),
                    Widening::Same,
                )
            }
            Recipe::Position if self.layer.is_none() => {
                Value::Input(intern(inputs, Input::Position(node.shape)), Widening::Same)
            }
            Recipe::Constant(bits) => Value::Constant(intern(&mut code.constants, bits)),
            Recipe::Apply(operation, left, right) if self.is_fused(node, operation, level) => {
                self.apply(operation, &left, right.as_ref(), level + 1)?
            }
            Recipe::Choose(operands) if self.is_fused(node, Operation::Select, level) => {
                self.choose(&operands, level + 1)?
            }
            Recipe::Reduce(reduction, operand) => self
                .unrolled(node, reduction, &operand, level + 1)
                .ok_or_else(|| Prerequisite(Arc::clone(node)))?,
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

    /// A reduction along a short axis, such as that of colours or coordinates, as a chain of operations
    /// that needs no launch of its own. `None` if it is no such or does not fit, which ends this lowering.
    fn unrolled(
        &mut self,
        node: &Node,
        reduction: Reduction,
        operand: &Arc<Node>,
        level: usize,
    ) -> Option<Value> {
        let is_repeated = node.shape.count() != self.count;
        let layers = Layer::all(reduction, &operand.shape, &node.shape)
            .filter(|_| self.layer.is_none() && !is_repeated)?;
        let outside = (mem::take(&mut self.visited), self.largest.take());
        let (class, operation) = (Class::of(node.dtype), reduction.operation);
        // As in NumPy, a sum of negative zeros is positive.
        let starts_at_zero = operation == Operation::Add && !node.dtype.is_whole();
        let constants = &mut self.lowered.code.constants;
        let mut total = starts_at_zero.then(|| Value::Constant(intern(constants, Bits::default())));
        for layer in layers {
            (self.layer, self.visited) = (Some(layer), Vec::new());
            let value = self.visit(operand, level).ok()?;
            total = Some(total.map_or(value, |left| {
                self.push(Step { class, operation, left, right: Some(value) })
            }));
        }
        (self.layer, (self.visited, self.largest)) = (None, outside);
        total
    }

    /// Whether `node`, which lies `level` below the root, belongs in this launch.
    fn is_fused(&self, node: &Node, operation: Operation, level: usize) -> bool {
        let is_repeated = self.count >= ELEMENTS_WORTH_A_LAUNCH
            && node.shape.count() <= self.count / REPEATS_WORTH_SAVING;
        level < MAX_STEPS && !(is_repeated && (operation.is_slow() || node.depth > CHEAP_DEPTH))
    }

    fn apply(
        &mut self,
        operation: Operation,
        left: &Arc<Node>,
        right: Option<&Arc<Node>>,
        level: usize,
    ) -> Result<Value, Prerequisite> {
        let step = self.step(operation, left, right, level)?;
        Ok(match (step.left, operation.widening(step.class)) {
            _ if operation == Operation::Copy => step.left,
            (Value::Input(number, Widening::Same), Some(widening)) => {
                Value::Input(number, widening)
            }
            _ if operation.is_test() => {
                let condition = self.push(step);
                self.push(Step { operation: Operation::Truth, ..Step::copy(condition) })
            }
            _ => self.push(step),
        })
    }

    /// Visits the operands of a step.
    fn step(
        &mut self,
        operation: Operation,
        left: &Arc<Node>,
        right: Option<&Arc<Node>>,
        level: usize,
    ) -> Result<Step, Prerequisite> {
        let class = Class::of(left.dtype);
        let (left, right) = match right {
            Some(right) => self.visit_both(left, right, level).map(|(a, b)| (a, Some(b)))?,
            None => (self.visit(left, level)?, None),
        };
        Ok(Step { class, operation, left, right })
    }

    /// A condition that comes first costs no register, but an interpreter holds only two: one that
    /// waits, and one that is used at once.
    fn choose(
        &mut self,
        [condition, yes, no]: &[Arc<Node>; 3],
        level: usize,
    ) -> Result<Value, Prerequisite> {
        let is_outermost = !mem::replace(&mut self.is_choosing, true);
        if !is_outermost {
            self.visit_both(yes, no, level)?;
        }
        let test = match condition.recipe() {
            Recipe::Apply(operation, left, right)
                if operation.is_test() && self.is_fused(condition, operation, level) =>
            {
                self.step(operation, &left, right.as_ref(), level + 1)?
            }
            _ => self.step(Operation::NonZero, condition, None, level)?,
        };
        self.push(test);
        let (left, right) = self.visit_both(yes, no, level)?;
        self.is_choosing = !is_outermost;
        let (class, right) = (Class::of(yes.dtype), Some(right));
        Ok(self.push(Step { class, operation: Operation::Select, left, right }))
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
        self.steps.len() <= MAX_STEPS
            && self.lowered.inputs.len() <= MAX_INPUTS
            && self.lowered.code.constants.len() <= MAX_CONSTANTS
    }

    /// Only a reduction that is unrolled can be too large before any of its operands has finished.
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
