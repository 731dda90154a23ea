"""Writes the manual's table of names, from the package and from NumPy and SciPy themselves."""

import inspect
from pathlib import Path

import gpusetup_array as cp
import numpy as np
import pytest
import scipy.ndimage
import scipy.signal

PAGE = Path(__file__).parents[3] / "docs" / "names.md"
START = """\
# The names that the Python package has

`crates/array-python/tests/test_names.py` writes this page, from NumPy {} and SciPy {}. A name that
is missing raises an `AttributeError` that says so. [From NumPy and CuPy](numpy.md) gives the
spellings in Rust, and every difference.

| Module | Named as in | It has | It lacks |
|---|---|---|---|
"""
OWN = {"SharedBuffer", "evaluate", "profile"}


def public(thing):
    names = getattr(thing, "__all__", None) or dir(thing)
    return {name for name in names if not name.startswith("_")}


def routines(thing):
    """Without its modules, and without the types and constants that it takes from elsewhere."""
    found = {name: getattr(thing, name) for name in public(thing)}
    return {name for name, it in found.items() if not inspect.ismodule(it) and is_own(it, thing)}


def is_own(it, owner):
    if isinstance(owner, type):
        return True
    package = owner.__name__.partition(".")[0]
    is_routine = not isinstance(it, type) or package == "gpusetup_array"
    module = getattr(it, "__module__", None) or type(it).__module__
    return is_routine and module.startswith(package)


def row(module, peer, has, lacks=()):
    cells = [", ".join(f"`{name}`" for name in sorted(it, key=str.lower)) for it in (has, lacks)]
    if len(lacks) > 130 and peer != "NumPy":
        cells[1] = f"The other {len(lacks)}"
    return f"| {module} | {peer} | {' | '.join(cells)} |\n"


def beside(module, peer, ours, theirs):
    return row(module, peer, routines(ours) & public(theirs), routines(theirs) - public(ours))


def page():
    rows = [
        beside("The package", "NumPy", cp, np),
        row("The package", "CuPy", routines(cp) - public(np) - OWN),
        row("The package", "Only here", routines(cp) & OWN),
        beside("`ndarray`", "NumPy", cp.ndarray, np.ndarray),
        row("`ndarray`", "CuPy", public(cp.ndarray) - public(np.ndarray)),
        beside("`linalg`", "NumPy", cp.linalg, np.linalg),
        beside("`fft`", "NumPy", cp.fft, np.fft),
        row("`fft`", "SciPy", {"next_fast_len"} & public(cp.fft)),
        beside("`random`", "NumPy", cp.random, np.random),
        beside("`random.Generator`", "NumPy", cp.random.Generator, np.random.Generator),
        beside("`lib.stride_tricks`", "NumPy", cp.lib.stride_tricks, np.lib.stride_tricks),
        beside("`ndimage`", "SciPy", cp.ndimage, scipy.ndimage),
        beside("`signal`", "SciPy", cp.signal, scipy.signal),
        row("`cuda`", "CuPy", public(cp.cuda)),
        row("`vision`", "Only here", public(cp.vision)),
    ]
    return START.format(np.__version__, scipy.__version__) + "".join(rows)


@pytest.mark.checkout
def test_the_table_of_names_is_current():
    text = page()
    was_current = PAGE.exists() and PAGE.read_text() == text
    if not was_current:
        PAGE.write_text(text)
    assert was_current, f"{PAGE} was out of date, and has been written again; commit it"


def test_every_public_name_has_a_docstring():
    """mypy sees to the type hints."""
    owners = [cp, cp.linalg, cp.fft, cp.random, cp.ndimage, cp.signal, cp.vision, cp.cuda]
    owners += [cp.cuda.runtime, cp.lib.stride_tricks]
    found = [(owner, name) for owner in owners for name in routines(owner)]
    classes = [getattr(*it) for it in found if isinstance(getattr(*it), type)]
    found += [(it, name) for it in classes for name in vars(it) if not name.startswith("_")]
    lacking = [
        f"{owner.__name__}.{name}"
        for owner, name in found
        if (callable(it := getattr(owner, name)) or isinstance(it, property)) and not it.__doc__
    ]
    assert len(found) > 400 and lacking == []
