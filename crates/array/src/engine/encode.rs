//! Spells statements as the instructions of one launch, in the fastest way that its inputs allow.

use super::bytecode::{
    Access, Action, Class, Early, Instruction, Interpreter, MAX_INPUTS, Operand, Operation, Side,
    Widening,
};
use super::emit::{Source, Statement};

pub(super) struct Encoded {
    /// Without the `Stop` that must follow.
    pub instructions: Vec<Instruction>,
    pub early: Vec<Early>,
}

pub(super) fn encode(
    statements: &[Statement],
    inputs: &[Operand],
    interpreter: Interpreter,
) -> Encoded {
    let instructions = Vec::with_capacity(3 * statements.len());
    let mut code = Encoded { instructions, early: Vec::new() };
    for &Statement { class, operation, left, right, save } in statements {
        let (held, side, other) = match right {
            Some(right) if right == Source::Accumulator || is_scalar(left, inputs) => {
                (right, Side::Right, Some(left))
            }
            _ => (left, Side::Left, right),
        };
        let loaded = code.with(held, true, inputs).map(as_load);
        let applied = match other {
            Some(other) => code.with(other, operation.takes_scalar(interpreter), inputs),
            None => (operation != Operation::Copy).then(|| Instruction::new(Action::OnConstant, 0)),
        };
        let applied = applied.map(|it| it.applying(operation.opcode(class, side)));
        let saved = save.map(|number| Instruction::new(Action::Save, number));
        code.instructions.extend([loaded, applied, saved].into_iter().flatten());
    }
    code.read_ahead(inputs);
    code
}

impl Encoded {
    /// What takes `source` as the second side of an operation; nothing for the accumulator.
    fn with(
        &mut self,
        source: Source,
        takes_scalar: bool,
        inputs: &[Operand],
    ) -> Option<Instruction> {
        Some(match source {
            Source::Accumulator => return None,
            Source::Register(number) => Instruction::new(Action::WithRegister, number),
            Source::Constant(number) if takes_scalar => {
                Instruction::new(Action::OnConstant, number)
            }
            Source::Constant(number) => Instruction::new(Action::WithConstant, number),
            Source::Input(number, widening) => {
                let early = Early { input: number as u8, widening };
                let (action, place) = match inputs[number].plain_access() {
                    Some(Access::Packed) => (Action::WithPacked, number),
                    Some(Access::Repeated) if takes_scalar => match self.place_of(early) {
                        Some(place) => (Action::OnRepeated, place),
                        None => (Action::WithAny, number),
                    },
                    _ => (Action::WithAny, number),
                };
                Instruction::new(action, place).reading(inputs[number].element_size, widening)
            }
        })
    }

    /// A program that waits for each input in its turn leaves memory idle, so its packed inputs
    /// start early too. One with fewer instructions than bytes for each element is bound by memory,
    /// and would only get slower by that.
    fn read_ahead(&mut self, inputs: &[Operand]) {
        let streams = || inputs.iter().enumerate().filter(|(_, input)| input.is_stream());
        let bytes: u32 = streams().map(|(_, input)| input.element_size).sum();
        if inputs.len() > 1 && self.instructions.len() >= bytes as usize {
            for (number, _) in streams() {
                self.place_of(Early { input: number as u8, widening: Widening::Same });
            }
        }
    }

    /// An input counts once for each of its widenings, so there may be no room.
    fn place_of(&mut self, early: Early) -> Option<usize> {
        if !self.early.contains(&early) && self.early.len() < MAX_INPUTS {
            self.early.push(early);
        }
        self.early.iter().position(|known| *known == early)
    }
}

fn is_scalar(source: Source, inputs: &[Operand]) -> bool {
    match source {
        Source::Constant(_) => true,
        Source::Input(number, _) => inputs[number].plain_access() == Some(Access::Repeated),
        Source::Accumulator | Source::Register(_) => false,
    }
}

/// What brings the second side of `with` to the accumulator instead.
fn as_load(with: Instruction) -> Instruction {
    let action = match with.action {
        Action::WithPacked => Action::LoadPacked,
        Action::WithAny => Action::LoadAny,
        Action::WithRegister => Action::Recall,
        _ => return with.applying(Operation::Copy.opcode(Class::I32, Side::Left)),
    };
    Instruction { action, ..with }
}
