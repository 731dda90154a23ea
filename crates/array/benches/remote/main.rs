//! Lets another language call this crate through a pipe; `bench/remote.py` is the other end.
//!
//! A request is one line: a verb, and then a program in postfix form, such as `#1 i:2 mul eval`.
//! The answer is a line of `ok` and a text, or of `error`, a kind and a message.
//!
//! | Verb | Effect |
//! |---|---|
//! | `put` | Keeps the `.npy` array that follows the line, and gives its number |
//! | `run` | Keeps each value that the program leaves, and gives their numbers |
//! | `get` | The program's one value follows the answer, as a `.npy` array |
//! | `time` | Gives the median seconds that the program takes, with the GPU waited for |
//! | `drop` | Forgets the values with the numbers that follow |
#![allow(clippy::unwrap_used, clippy::panic, reason = "a wrong request is a fault of the test")]

mod calls;
mod value;

use std::collections::HashMap;
use std::io::{BufRead, Write, stdin, stdout};
use std::time::{Duration, Instant};

use gpusetup_array::{Array, Result, Timer};

use crate::value::{Stack, Value};

/// A core that has slept on the pipe is slow for some milliseconds. The peers warm up as long.
const WARM_UP: Duration = Duration::from_millis(50);
const REPEATS: usize = 30;

#[derive(Default)]
struct Session {
    kept: HashMap<usize, Value>,
    count: usize,
}

/// A value to push, or the name of a call.
type Step<'a> = std::result::Result<Value, &'a str>;

fn main() {
    let (mut session, mut line) = (Session::default(), String::new());
    while stdin().lock().read_line(&mut line).unwrap() > 0 {
        let words: Vec<_> = line.split_whitespace().collect();
        let (answer, data) = match session.answer(words[0], &words[1..]) {
            Ok((text, data)) => (format!("ok {text}\n"), data),
            Err(error) => (format!("error {:?} {error}\n", error.kind()), Vec::new()),
        };
        let mut out = stdout().lock();
        [answer.as_bytes(), &data].iter().try_for_each(|part| out.write_all(part)).unwrap();
        out.flush().unwrap();
        line.clear();
    }
}

impl Session {
    fn answer(&mut self, verb: &str, words: &[&str]) -> Result<(String, Vec<u8>)> {
        let mut data = Vec::new();
        let text = match verb {
            "put" => self.keep(vec![Value::Array(Array::read_npy(stdin().lock())?)]),
            "run" => self.keep(run(&self.parse(words))?.0),
            "get" => {
                run(&self.parse(words))?.evaluated()?.write_npy(&mut data)?;
                data.len().to_string()
            }
            "time" => time(&self.parse(words))?.to_string(),
            "drop" => {
                for number in words {
                    self.kept.remove(&number.parse().unwrap());
                }
                String::new()
            }
            _ => panic!("no verb {verb}"),
        };
        Ok((text, data))
    }

    fn keep(&mut self, values: Vec<Value>) -> String {
        let keep = |value| {
            self.count += 1;
            self.kept.insert(self.count, value);
            self.count.to_string()
        };
        values.into_iter().map(keep).collect::<Vec<_>>().join(" ")
    }

    fn parse<'a>(&self, words: &[&'a str]) -> Vec<Step<'a>> {
        let step = |word: &&'a str| match word.strip_prefix('#') {
            Some(number) => Ok(self.kept[&number.parse().unwrap()].clone()),
            None => Value::parse(word).ok_or(*word),
        };
        words.iter().map(step).collect()
    }
}

fn run(program: &[Step]) -> Result<Stack> {
    let mut stack = Stack::default();
    for step in program {
        match step {
            Ok(value) => stack.0.push(value.clone()),
            Err(name) => calls::call(name, &mut stack)?,
        }
    }
    Ok(stack)
}

/// Each run builds its expressions anew, so none finds a part of its work done.
fn time(program: &[Step]) -> Result<f64> {
    let once = || {
        let timer = Timer::start()?;
        run(program)?;
        timer.elapsed()
    };
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        once()?;
    }
    let mut times = (0..REPEATS).map(|_| once()).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[REPEATS / 2].as_secs_f64())
}
