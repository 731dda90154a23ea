"""gpusetup-array from Python, through a pipe to the program in crates/array/benches/remote.

Methods have the names that they have in Rust. They only write down a call: `run`, `get` and
`seconds` send it.
"""

from __future__ import annotations

import io
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


class CrateError(Exception):
    """An `Err` of the crate. Its text starts with the kind."""


def literal(value: Any) -> str:
    if isinstance(value, Call):
        return value.program
    if isinstance(value, complex):
        return f"c:{value.real},{value.imag}"
    if isinstance(value, (list, tuple)):
        kind = "F" if any(isinstance(item, float) for item in value) else "I"
        return f"{kind}:" + ",".join(map(str, value))
    kinds = {type(None): "n", bool: "b", int: "i", float: "f"}
    return f"{kinds.get(type(value), 't')}:{value}"


def operator(name: str, is_reflected: bool = False) -> Callable[..., Call]:
    def apply(*operands: Call) -> Call:
        return operands[0].remote.call(name, *(operands[::-1] if is_reflected else operands))

    return apply


class Call:
    """A value on the other side, or a call that makes one."""

    __array_ufunc__ = None
    __add__, __radd__ = operator("add"), operator("add", is_reflected=True)
    __sub__, __rsub__ = operator("sub"), operator("sub", is_reflected=True)
    __mul__, __rmul__ = operator("mul"), operator("mul", is_reflected=True)
    __truediv__, __mod__, __pow__ = operator("div"), operator("rem"), operator("pow")
    __rtruediv__ = operator("div", is_reflected=True)
    __gt__, __lt__, __neg__ = operator("greater"), operator("less"), operator("neg")

    def __init__(self, remote: Remote, program: str, needs: tuple[object, ...] = ()) -> None:
        self.remote, self.program, self.needs = remote, program, needs

    def __getattr__(self, name: str) -> Callable[..., Call]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *arguments: self.remote.call(name, self, *arguments)

    def __getitem__(self, index: Any) -> Call:
        parts = index if isinstance(index, tuple) else (index,)
        texts = [f"{p.start}:{p.stop}:{p.step}" if isinstance(p, slice) else str(p) for p in parts]
        return Call(self.remote, f"{self.program} s:{','.join(texts)} slice", (self,))

    def results(self) -> list[Call]:
        """Makes the call, and keeps what it gives."""
        return [Kept(self.remote, n) for n in self.remote.ask(f"run {self.program}").split()]

    def run(self) -> Call:
        return self.results()[0]

    def get(self) -> Any:
        size = int(self.remote.ask(f"get {self.program}"))
        return np.load(io.BytesIO(self.remote.answers.read(size)))

    def seconds(self) -> float:
        return float(self.remote.ask(f"time {self.program}"))


class Kept(Call):
    def __init__(self, remote: Remote, number: str) -> None:
        super().__init__(remote, f"#{number}")

    def __del__(self) -> None:
        self.remote.unused.append(self.program[1:])


class Remote:
    """The crate. Its functions take what would be `self` first, as NumPy's do."""

    def __init__(self, program: Path) -> None:
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        self.unused: list[str] = []

    def __getattr__(self, name: str) -> Callable[..., Call]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *arguments: self.call(name, *arguments)

    def call(self, name: str, *arguments: object) -> Call:
        return Call(self, " ".join([*map(literal, arguments), name]), arguments)

    def put(self, array: Any) -> Call:
        file = io.BytesIO()
        np.save(file, array)
        return Kept(self, self.ask("put", file.getvalue()))

    def ask(self, request: str, data: bytes = b"") -> str:
        if self.unused:
            unused, self.unused = self.unused, []
            self.ask(f"drop {' '.join(unused)}")
        self.requests.write(request.encode() + b"\n" + data)
        self.requests.flush()
        outcome, _, text = self.answers.readline().decode().rstrip().partition(" ")
        if outcome == "error":
            raise CrateError(text)
        if outcome != "ok":
            raise RuntimeError(f"the program ended at: {request[:200]}")
        return text

    def close(self) -> int:
        self.requests.close()
        return self.process.wait()
