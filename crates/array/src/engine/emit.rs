//! Turns a list of steps into instructions for a machine with an accumulator and an operand.

use super::bytecode::{
    CONDITION, Class, Fetch, Instruction, MAX_INSTRUCTIONS, NONE, Operation, REGISTERS, Source,
    Widening,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Value {
    Input(usize, Widening),
    Constant(usize),
    Step(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Apply { class: Class, operation: Operation, left: Value, right: Option<Value> },
    Choose { condition: Value, yes: Value, no: Value },
}

impl Step {
    /// Whether it needs `value` from a register, given whether the accumulator has that at its
    /// start.
    fn recalls(self, value: Value, is_at_hand: bool) -> bool {
        match self {
            Self::Apply { left, right, .. } => {
                !is_at_hand && [Some(left), right].contains(&Some(value))
            }
            Self::Choose { condition, yes, no } => {
                [yes, no].contains(&value) || (condition == value && !is_at_hand)
            }
        }
    }
}

#[derive(Default)]
struct Machine {
    instructions: Vec<Instruction>,
    accumulator: Option<Value>,
    registers: Vec<Value>,
}

/// The instructions that leave `result` in the accumulator, and the number of registers that they
/// use; `None` if there are too few of either. `result` is the last step, if there are any.
pub(super) fn emit(steps: &[Step], result: Value) -> Option<(Vec<Instruction>, usize)> {
    let mut machine = Machine::default();
    for (index, &step) in steps.iter().enumerate() {
        machine.run(step)?;
        let made = Value::Step(index);
        machine.accumulator = Some(made);
        let is_needed = |value: Value| {
            (steps[index + 1..].iter().enumerate())
                .any(|(distance, later)| later.recalls(value, distance == 0 && value == made))
        };
        if is_needed(made) {
            let registers = &mut machine.registers;
            let free = registers.iter().position(|held| !is_needed(*held));
            let number = free.unwrap_or(registers.len());
            registers.resize(registers.len().max(number + 1), made);
            registers[number] = made;
            machine.instructions.last_mut()?.save = number as u16;
        }
    }
    if steps.is_empty() {
        machine.instructions.push(Instruction::copy(machine.source(result)?));
    }
    let fits =
        machine.instructions.len() <= MAX_INSTRUCTIONS && machine.registers.len() < REGISTERS;
    fits.then_some((machine.instructions, machine.registers.len()))
}

impl Machine {
    fn run(&mut self, step: Step) -> Option<()> {
        let (opcode, left, right) = match step {
            Step::Apply { class, operation, left, right } => match right {
                Some(right) if self.accumulator == Some(right) && operation.commutes(class) => {
                    (operation.opcode(class), right, Some(left))
                }
                _ => (operation.opcode(class), left, right),
            },
            Step::Choose { condition, yes, no } => {
                self.set_condition(condition)?;
                (Operation::Select as u16, yes, Some(no))
            }
        };
        let operand = match right {
            Some(right) if self.accumulator == Some(right) => Source::new(Fetch::Hold, 0),
            Some(right) => self.source(right)?,
            None => Source::default(),
        };
        self.instructions.push(Instruction {
            operand,
            accumulator: self.source(left)?,
            opcode,
            save: NONE,
        });
        Some(())
    }

    fn set_condition(&mut self, condition: Value) -> Option<()> {
        let is_unsaved = self.instructions.last().is_some_and(|last| last.save == NONE);
        if !(is_unsaved && self.accumulator == Some(condition)) {
            self.instructions.push(Instruction::copy(self.source(condition)?));
            self.accumulator = Some(condition);
        }
        self.instructions.last_mut()?.save = CONDITION;
        Some(())
    }

    /// What brings `value` to the accumulator.
    fn source(&self, value: Value) -> Option<Source> {
        Some(match value {
            _ if self.accumulator == Some(value) => Source::default(),
            Value::Input(number, widening) => {
                Source { widening, ..Source::new(Fetch::Load, number) }
            }
            Value::Constant(number) => Source::new(Fetch::Constant, number),
            Value::Step(_) => {
                Source::new(Fetch::Recall, self.registers.iter().position(|held| *held == value)?)
            }
        })
    }
}
