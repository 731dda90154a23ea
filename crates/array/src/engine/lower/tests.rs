//! Runs bytecode on fingerprints in place of numbers: if the result's fingerprint is that of the
//! graph, both apply the same operations to the same operands.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use proptest::prelude::*;

use super::*;
use crate::engine::bytecode::header::Shared;
use crate::engine::bytecode::{
    Access, Action, Instruction, MAX_INSTRUCTIONS, Operand, REGISTERS, Side,
};
use crate::engine::encode::{Encoded, encode};
use crate::engine::evaluate::{Pass, schedule};
use crate::{Array, Expr};

/// It is even, which leaves the odd ones to the results of tests.
fn fingerprint(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish() & !1
}

fn applied(class: Class, operation: Operation, left: u64, right: u64) -> u64 {
    if operation == Operation::NonZero && left % 2 == 1 {
        return left;
    }
    let sides =
        if operation.commutes(class) && right < left { [right, left] } else { [left, right] };
    fingerprint((class, operation, sides)) | u64::from(operation.is_test())
}

fn decoded(opcode: u32) -> (Class, Operation, Side) {
    let pairs =
        Operation::ALL.iter().flat_map(|&it| Class::ALL.iter().map(move |&class| (class, it)));
    let mut cases =
        pairs.flat_map(|(class, it)| [Side::Left, Side::Right].map(|side| (class, it, side)));
    cases.find(|(class, it, side)| it.opcode(*class, *side) == opcode).unwrap()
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
    applied(class, operation, value, 0)
}

#[derive(Default)]
struct Model {
    arrays: RefCell<Vec<(Snapshot, u64)>>,
}

impl Model {
    fn array(&self, dtype: DType, content: u64) -> Array {
        // Too long for its sum to be unrolled.
        let array = Array::placeholder(&[5], dtype);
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
                applied(Class::of(left.dtype), operation, self.of_graph(&left, known), right)
            }
            Recipe::Choose(operands) => {
                let [condition, yes, no] = operands.map(|it| self.of_graph(&it, known));
                fingerprint([applied(Class::I32, Operation::NonZero, condition, 0), yes, no])
            }
        };
        known.insert(Arc::as_ptr(node), value);
        value
    }

    /// What `evaluate` in interpreter.cuh does. An input's content decides how it can be read.
    fn of_bytecode(&self, Lowered { code, inputs }: &Lowered) -> u64 {
        let contents: Vec<_> = (inputs.iter())
            .map(|input| match input {
                Input::Array(array) => self.content(array),
                Input::Position(_) => fingerprint("position"),
            })
            .collect();
        let accesses = [Access::Packed, Access::Repeated, Access::Scattered];
        let operands: Vec<_> =
            contents.iter().map(|it| operand(accesses[(it % 3) as usize])).collect();
        let Encoded { instructions, early } = encode(&code.statements, &operands, code.interpreter);
        assert!(instructions.len() < MAX_INSTRUCTIONS && code.registers < REGISTERS);
        assert!(
            inputs.len().max(early.len()) <= MAX_INPUTS && code.constants.len() <= MAX_CONSTANTS
        );

        let (mut registers, mut held, mut conditions) = (vec![0; code.registers], 0, Vec::new());
        for Instruction { action, number, widening, opcode, .. } in instructions {
            let number = usize::from(number);
            let read = |number: usize, widening, needed: Option<Access>| {
                assert!(needed.is_none() || needed == operands[number].plain_access());
                widened(widening, contents[number])
            };
            let other = match action {
                Action::OnConstant | Action::WithConstant => {
                    code.constants.get(number).map_or(0, fingerprint)
                }
                Action::OnRepeated => {
                    read(early[number].input.into(), early[number].widening, Some(Access::Repeated))
                }
                Action::WithPacked | Action::LoadPacked => {
                    read(number, widening, Some(Access::Packed))
                }
                Action::WithAny | Action::LoadAny => read(number, widening, None),
                Action::WithRegister | Action::Recall => registers[number],
                Action::Save => {
                    registers[number] = held;
                    continue;
                }
                Action::Stop => break,
            };
            if matches!(action, Action::LoadPacked | Action::LoadAny | Action::Recall) {
                held = other;
                continue;
            }
            let (class, operation, side) = decoded(opcode);
            let has_two_sides = operation as u8 <= Operation::ToComplex as u8;
            let is_on_scalar = matches!(action, Action::OnConstant | Action::OnRepeated);
            assert!(if is_on_scalar {
                !has_two_sides || operation.takes_scalar(code.interpreter)
            } else {
                has_two_sides
            });
            let [left, right] = match side {
                _ if !has_two_sides => [held, 0],
                Side::Left => [held, other],
                Side::Right => [other, held],
            };
            match operation {
                Operation::Copy => held = other,
                Operation::Truth => held = conditions.pop().unwrap(),
                Operation::Select => held = fingerprint([conditions.pop().unwrap(), left, right]),
                _ if operation.is_test() => conditions.push(applied(class, operation, left, right)),
                _ => held = applied(class, operation, left, right),
            }
            assert!(conditions.len() <= 2);
        }
        held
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

fn operand(access: Access) -> Operand {
    let is_plain = u32::from(access != Access::Scattered);
    Operand { element_size: 4, access, is_plain, ..Operand::default() }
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
    assert_eq!((lowered.statements.len(), lowered.registers), (4, 1));
}

#[test]
fn a_condition_takes_no_register_and_a_column_no_load() {
    let [all, column] = [(); 2].map(|()| Array::placeholder(&[4], DType::F32));
    let code = lowered(&all.less(3).if_else(&all * &column, 7));
    let operands = [Access::Packed, Access::Repeated].map(operand);
    let instructions = encode(&code.statements, &operands, code.interpreter).instructions;
    let actions: Vec<_> = instructions.iter().map(|it| it.action).collect();
    let (load, constant) = (Action::LoadPacked, Action::OnConstant);
    assert_eq!(actions, [load, constant, load, Action::OnRepeated, constant]);
    assert_eq!(code.registers, 0);
}

#[test]
fn only_a_program_that_is_not_bound_by_memory_reads_ahead() {
    let [a, b] = [(); 2].map(|()| Array::placeholder(&[4], DType::F32));
    let early = |additions| {
        let code = lowered(&(0..additions).fold(&a * &b, |sum, _| sum + 1));
        encode(&code.statements, &[operand(Access::Packed); 2], code.interpreter).early.len()
    };
    assert_eq!([0, 5, 6].map(early), [0, 0, 2]);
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
fn a_reduction_along_a_short_axis_is_part_of_the_expression_around_it() {
    let inputs = |length: usize| {
        let points = Array::placeholder(&[100, length], DType::F32);
        let distances = (points - Array::placeholder(&[length], DType::F32)).along(1).norm();
        lower(&distances.node().unwrap(), 100).ok().map(|lowered| lowered.inputs.len())
    };
    assert_eq!([2, 4, 5].map(inputs), [Some(4), Some(8), None]);
}

#[test]
fn a_shared_part_is_computed_once() {
    let start = Expr::from(Array::placeholder(&[4], DType::F32));
    let doubled_40_times = (0..40).fold(start, |x, _| &x + &x);
    assert_eq!(lowered(&doubled_40_times).statements.len(), 40);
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
            (0..14_u8, any::<prop::sample::Index>(), any::<prop::sample::Index>()),
            1..150,
        ),
    ) {
        let model = Model::default();
        let dtypes = [DType::U8, DType::I32, DType::F32, DType::F64];
        let mut made: Vec<Expr> =
            (0..12).map(|i| model.array(dtypes[i % 4], 2 * i as u64).into()).collect();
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
                9 => last.if_else(a, b),
                10 => a.less(3).if_else(2, last),
                11 if second.index(8) == 0 => last.astype(DType::Complex64).equal(a) * 2,
                11 => last.equal(a) + b.astype(DType::U8),
                12 => Expr::from(1.5).pow(last),
                _ if second.index(8) == 0 => a.sum() + a.argmax() + last,
                _ => -last,
            });
        }
        let root = made.pop().unwrap();
        let expected = model.of_graph(&root.node().unwrap(), &mut HashMap::new());
        prop_assert_eq!(model.evaluate(&root).0, expected);
    }
}
