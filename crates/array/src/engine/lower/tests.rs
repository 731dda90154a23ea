//! Runs bytecode on fingerprints in place of numbers: if the result's fingerprint is that of the
//! graph, both apply the same operations to the same operands.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use proptest::prelude::*;

use super::*;
use crate::engine::bytecode::{CONDITION, NONE, REGISTERS};
use crate::engine::evaluate::{Pass, schedule};
use crate::{Array, Expr};

fn fingerprint(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

/// Those of two operands that these tests use.
const BINARY: [Operation; 9] = {
    use Operation::*;
    [Add, Subtract, Multiply, Divide, And, Or, Equal, NotEqual, Less]
};

fn applied(opcode: u16, left: u64, right: u64) -> u64 {
    let mut known =
        DType::ALL.map(Class::of).into_iter().flat_map(|class| BINARY.map(|it| (class, it)));
    match known.find(|(class, operation)| operation.opcode(*class) == opcode) {
        Some((class, it)) if it.commutes(class) => {
            fingerprint((opcode, left.min(right), left.max(right)))
        }
        Some(_) => fingerprint((opcode, left, right)),
        None => fingerprint((opcode, left)),
    }
}

fn widened(widening: Widening, value: u64) -> u64 {
    let (class, operation) = match widening {
        Widening::Same => return value,
        Widening::I32ToF32 => (Class::I32, Operation::ToF32),
        Widening::I32ToI64 => (Class::I32, Operation::ToI64),
        Widening::I32ToF64 => (Class::I32, Operation::ToF64),
        Widening::F32ToF64 => (Class::F32, Operation::ToF64),
        Widening::I64ToF64 => (Class::I64, Operation::ToF64),
    };
    applied(operation.opcode(class), value, 0)
}

#[derive(Default)]
struct Model {
    arrays: RefCell<Vec<(Snapshot, u64)>>,
}

impl Model {
    fn array(&self, dtype: DType, content: u64) -> Array {
        let array = Array::placeholder(&[4], dtype);
        self.arrays.borrow_mut().push((array.snapshot().unwrap(), content));
        array
    }

    fn content(&self, array: &Snapshot) -> u64 {
        self.arrays.borrow().iter().rfind(|(known, _)| known == array).unwrap().1
    }

    fn of_graph(&self, node: &Arc<Node>, known: &mut HashMap<*const Node, u64>) -> u64 {
        if let Some(value) = known.get(&Arc::as_ptr(node)) {
            return *value;
        }
        let value = match node.recipe() {
            Recipe::Array(array) => self.content(&array),
            Recipe::Constant(bits) => fingerprint(bits),
            Recipe::Position => fingerprint("position"),
            Recipe::Reduce(_, operand) => fingerprint(("sum", self.of_graph(&operand, known))),
            Recipe::Apply(Operation::Copy, operand, _) => self.of_graph(&operand, known),
            Recipe::Apply(operation, left, right) => {
                let right = right.map_or(0, |right| self.of_graph(&right, known));
                applied(operation.opcode(Class::of(left.dtype)), self.of_graph(&left, known), right)
            }
            Recipe::Choose(operands) => fingerprint(operands.map(|it| self.of_graph(&it, known))),
        };
        known.insert(Arc::as_ptr(node), value);
        value
    }

    fn of_bytecode(&self, Lowered { code, inputs }: &Lowered) -> u64 {
        assert!(code.instructions.len() <= MAX_INSTRUCTIONS && code.registers < REGISTERS);
        assert!(inputs.len() <= MAX_INPUTS && code.constants.len() <= MAX_CONSTANTS);
        let (mut registers, mut last, mut condition) = (vec![0; code.registers], 0, 0);
        for &Instruction { operand, accumulator, opcode, save } in &code.instructions {
            let [a, b] =
                [accumulator, operand].map(|Source { fetch, number, widening, .. }| {
                    match (fetch, usize::from(number)) {
                        (Fetch::Keep | Fetch::Hold, _) => last,
                        (Fetch::Recall, number) => registers[number],
                        (Fetch::Constant, number) => fingerprint(code.constants[number]),
                        (_, number) => widened(
                            widening,
                            match &inputs[number] {
                                Input::Array(array) => self.content(array),
                                Input::Position(_) => fingerprint("position"),
                            },
                        ),
                    }
                });
            let b = if operand.fetch == Fetch::Keep { 0 } else { b };
            last = match opcode {
                _ if opcode == Operation::Copy as u16 => a,
                _ if opcode == Operation::Select as u16 => fingerprint([condition, a, b]),
                _ => applied(opcode, a, b),
            };
            match save {
                NONE => {}
                CONDITION => condition = last,
                number => registers[usize::from(number)] = last,
            }
        }
        last
    }

    /// The fingerprint of the result, and the number of launches.
    fn evaluate(&self, expr: &Expr) -> (u64, usize) {
        let mut launches = 0;
        let result =
            schedule(&expr.node().unwrap(), &mut |Pass { node, lowered, reduction, .. }| {
                launches += 1;
                let value = self.of_bytecode(&lowered);
                let value = if reduction.is_some() { fingerprint(("sum", value)) } else { value };
                self.array(node.dtype, value).snapshot()
            });
        (self.content(&result.unwrap()), launches)
    }
}

fn lowered(expr: &Expr) -> Code {
    lower(&expr.node().unwrap(), 4).ok().unwrap().code
}

#[test]
fn a_chain_that_ends_in_a_sum_is_one_launch() {
    let model = Model::default();
    let [a, b, c] = [1, 2, 3].map(|content| model.array(DType::F32, content));
    let chain = &a * &b - c.sin() + 3.0;
    assert_eq!(model.evaluate(&chain.sum()).1, 1);
    let lowered = lowered(&chain);
    assert_eq!((lowered.instructions.len(), lowered.registers), (4, 1));
}

#[test]
fn the_narrowest_interpreter_is_chosen() {
    let pixels = Array::placeholder(&[4], DType::U8);
    let interpreter = |expr: Expr| lowered(&expr).interpreter;
    assert_eq!(interpreter(pixels.astype(DType::F32) * 1.5), Interpreter::Bits32);
    assert_eq!(interpreter((&pixels * 1.5).astype(DType::U8)), Interpreter::Bits64);
    assert_eq!(interpreter(pixels.astype(DType::Complex64).abs()), Interpreter::Complex);
}

#[test]
fn a_part_that_is_broadcast_over_a_large_array_is_computed_once() {
    let first = |side: usize| {
        let row = Array::placeholder(&[side], DType::F32);
        let node =
            (Array::placeholder(&[side, side], DType::F32) * row.sin() + row).node().unwrap();
        lower(&node, side * side).err().map(|Prerequisite(node)| node.shape.to_vec())
    };
    assert_eq!((first(1024), first(100)), (Some(vec![1024]), None));
}

#[test]
fn a_shared_part_is_computed_once() {
    let start = Expr::from(Array::placeholder(&[4], DType::F32));
    let squared_40_times = (0..40).fold(start, |x, _| &x * &x);
    assert_eq!(lowered(&squared_40_times).instructions.len(), 40);
}

#[test]
fn a_very_long_chain_is_split_into_full_launches_and_overflows_no_stack() {
    let model = Model::default();
    let chain = || (0..64_000).fold(Expr::from(model.array(DType::F32, 1)), |x, _| x + 1.0);
    assert_eq!(model.evaluate(&chain()).1, 1000);
    drop(chain());
}

proptest! {
    #[test]
    fn any_graph_lowers_to_the_same_computation(
        picks in prop::collection::vec(
            (0..10_u8, any::<prop::sample::Index>(), any::<prop::sample::Index>()),
            1..150,
        ),
    ) {
        let model = Model::default();
        let dtypes = [DType::U8, DType::I32, DType::F32, DType::F64];
        let mut made: Vec<Expr> =
            (0..12).map(|i| model.array(dtypes[i % 4], i as u64).into()).collect();
        for (choice, first, second) in picks {
            let (last, a, b) = (&made[made.len() - 1], first.get(&made), second.get(&made));
            made.push(match choice {
                0 | 1 => last - a,
                2 | 3 => a / last,
                4 => a * b,
                5 => last + second.index(200) as u8,
                6 => last.sin(),
                7 => last.astype(*second.get(&dtypes)),
                8 => a.less(b).if_else(last, b),
                _ if second.index(8) == 0 => a.sum() + a.argmax() + last,
                _ => -last,
            });
        }
        let root = made.pop().unwrap();
        let expected = model.of_graph(&root.node().unwrap(), &mut HashMap::new());
        prop_assert_eq!(model.evaluate(&root).0, expected);
    }
}
