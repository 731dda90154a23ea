"""A program with no Python in it uses the package's header and library."""

import subprocess
from pathlib import Path

import gpusetup_array as cp
import pytest

pytestmark = pytest.mark.processes

PACKAGE = Path(cp.__file__).parent


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -std=c++11 -x c++"])
def test_a_program_computes_and_reads_an_error(compiler, tmp_path):
    source, program = Path(__file__).with_name("row_norms.c"), tmp_path / "row_norms"
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    linking = ["-L", PACKAGE, "-l:_native.abi3.so", f"-Wl,-rpath,{PACKAGE}", "-o", program]
    command = [*compiler.split(), *strict, "-I", PACKAGE / "include", source, *linking]
    subprocess.run(command, check=True)
    printed = subprocess.run([program], check=True, capture_output=True, text=True).stdout
    norms, error = printed.splitlines()
    assert norms == "10 26"
    assert "axis 5" in error
