"""Einstein's notation, and the products that take no sums."""

import gpusetup_array as cp
import numpy as np
import pytest
from cases import SUM_EPSILONS, TYPES, quick_for, table
from compare import agree, gives, refused_by_both

LENGTHS = {"i": 3, "j": 4, "k": 5, "l": 2, "N": 6, "e": 0}
SUBSCRIPTS = table("""
    ij->ji; ij->; ii; ii->i; iji->j; ij,jk; ij,kj->ki; i,i; i,j; ,i; Nij,Nj->Ni; Nij,Njk,Nkl->Nil
    ij,ij->ij; ijk,jl->li; ij,jk,ki; ie,ej; Ni,ij,Nj->N; iij,kk->j; i , j -> j i
""")


@pytest.mark.parametrize(
    "dtype", quick_for(["int32", "float32"], ["bool", "uint8", "int32", *TYPES[-4:]])
)
def test_einsum(cases, dtype):
    for text in SUBSCRIPTS:
        shapes = [[LENGTHS[it] for it in part.strip()] for part in text.split("-")[0].split(",")]
        names = {f"a{n}": cases.array(tuple(it), dtype, False) for n, it in enumerate(shapes)}
        agree(f"xp.einsum({text!r}, {', '.join(names)})", SUM_EPSILONS, 1e4, **names)


def test_ellipses_broadcasting_and_mixed_types(cases):
    a, b = cases.array((2, 1, 3, 4), "int8", False), cases.array((5, 4, 3), "float32", False)
    for text in ["'...ij,...jk', a, b", "'i...j->j...', a", "'ij,ij->j', a[0, 0], b[0, :, :1].T"]:
        agree(f"xp.einsum({text})", SUM_EPSILONS, 1e4, a=a, b=b)


def test_a_rearrangement_is_a_view():
    a = cp.zeros((2, 2))
    cp.einsum("ii->i", a)[:] = 1
    assert a.tolist() == np.eye(2).tolist()


@pytest.mark.parametrize("text", ["'ij,jk', a, a", "'ii', a", "'i', a", "'ij->k', a", "'ij,j', a"])
def test_subscripts_that_do_not_fit(cases, text):
    refused_by_both(ValueError, f"xp.einsum({text})", a=cases.array((2, 3), "float32"))


@pytest.mark.parametrize("dtype", quick_for(["float32"], ["int16", "float32", "complex128"]))
def test_other_products(cases, dtype):
    a, b = cases.array((2, 4, 3), dtype, False), cases.array((4, 3), dtype, False)
    for text in table("""
        cross(a, b); cross(b.T, b.T[::-1], axis=0)
        linalg.cross(a, b); kron(a, b); kron(b[0], 2); outer(a, b); inner(a, b); vdot(a[0], b)
        linalg.outer(b[0], b[1]); correlate(a.ravel(), b[0]); correlate(b[:, 0], a.ravel(), "same")
        correlate(a.ravel(), b[:, 0], "same"); correlate(b[0], b[:, 0], "full")
    """):  # noqa: E501
        agree(f"xp.{text}", SUM_EPSILONS, 1e3, a=a, b=b)
    refused_by_both(ValueError, "xp.cross(b.T, b.T)", b=b)
    # NumPy 2.5 no longer takes vectors of the plane, which JetPack's NumPy does.
    flat_a, flat_b = (it.theirs * np.array([1, 1, 0], dtype) for it in (a, b))
    gives("xp.cross(a[..., :2], b)", np.cross(flat_a, b.theirs), SUM_EPSILONS, 1e3, a=a, b=b)
    upward = np.cross(flat_a, flat_b)[..., 2]
    gives("xp.cross(a[..., :2], b[:, :2])", upward, SUM_EPSILONS, 1e3, a=a, b=b)
