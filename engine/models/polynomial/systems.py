"""Solves (A + 2λ)w = b for many fits, degrees and λ, by whichever method suits their shape.

A is (fits, terms, terms), and a degree uses its leading block. Each method also solves for a
few other right-hand sides, the probes, at each degree's least constrained model.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from engine.models.polynomial.solution import Wanted
from engine.models.polynomial.spectrum import responses
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job

MOST_TERMS_SIDE_BY_SIDE = 26
FEWEST_SIDE_BY_SIDE = 60
MOST_FACTORISATIONS = 4  # For more λ than this, reducing A once is faster.
# Below these widths eigh is as good, and above them scipy would hold the GIL too long.
TRIDIAGONAL_TERMS = range(100, 1100)
TERMS_WORTH_AN_IMPORT = 150


def solve_systems(
    covariance: Floats,
    sides: Floats,
    wanted: Wanted,
    widths: Mapping[int, int],
    rate: float | None,
    first: bool,
) -> Job[tuple[Floats, Floats]]:
    """(fits, models + degrees · probes, terms) solutions, and (fits, models) learning rates.

    `sides` is (fits, 1 + probes, terms). The `first` fit of a request never waits for scipy.
    """
    fits, _, terms = sides.shape
    count, probes = len(wanted.models), np.arange(sides.shape[1] - 1)
    # Models lie along the last axis in memory, since terms can be too few to vectorise over.
    found = np.zeros((fits, terms, count + len(widths) * len(probes))).mT
    rates = np.full((fits, count), np.nan)
    closed_form = np.isinf(wanted.steps).all()
    if closed_form and terms <= MOST_TERMS_SIDE_BY_SIDE and fits * count >= FEWEST_SIDE_BY_SIDE:
        with np.errstate(all="ignore"):
            _side_by_side(covariance, sides, wanted, widths, found)
        return found, rates
    reduce = closed_form and not first and terms >= TERMS_WORTH_AN_IMPORT
    for at, (degree, models) in enumerate(wanted.by_degree.items()):
        yield BUSY
        own, places = slice(widths[degree]), np.append(models, count + at * len(probes) + probes)
        matrices, solved = covariance[:, own, own], None
        like = np.append(models, [wanted.freest[at]] * len(probes))
        penalties, side = wanted.penalties[like], np.append(np.zeros_like(models), 1 + probes)
        with np.errstate(all="ignore"):
            if closed_form and len(models) <= MOST_FACTORISATIONS:
                solved = _one_by_one(matrices, sides[..., own], penalties, side)
            elif reduce and own.stop in TRIDIAGONAL_TERMS:
                solved = _tridiagonal(matrices, sides[..., own], penalties, side)
            if solved is None:
                eigenvalues, vectors = np.linalg.eigh(matrices)
                response, used = responses(eigenvalues, penalties, wanted.steps[like], rate)
                solved = (response * (sides[..., own] @ vectors)[:, side]) @ vectors.mT
                rates[:, models] = used[:, : len(models)]
        found[:, places, own] = solved
    return found, rates


def _side_by_side(
    covariance: Floats, sides: Floats, wanted: Wanted, widths: Mapping[int, int], found: Floats
) -> None:
    """One Cholesky factor for each fit and λ gives every degree. Tiny matrices are too many to
    hand to LAPACK, so each step here works on all of them, along the last axis."""
    fits, count, terms = sides.shape
    penalties, which = np.unique(wanted.penalties, return_inverse=True)
    # Column by column, [A; sides; I] becomes [L; L⁻¹sides; L⁻ᵀ].
    given, unit = np.concatenate([covariance, sides], axis=1).T[:, :, None].copy(), terms + count
    table = np.zeros((terms, unit + terms, len(penalties), fits))
    for at, column in enumerate(table):
        live = slice(at, unit + at + 1)
        np.einsum("kisf,ksf->isf", table[:at, live], -table[:at, at], out=column[live])
        column[at:unit] += given[at, at:]
        column[at] += penalties[:, None]
        column[unit + at] = 1
        column[live] *= 1 / np.sqrt(column[at])
    inverse, weights, done = table[:, unit:], np.zeros((terms, len(penalties), fits)), 0
    for at, (degree, models) in enumerate(wanted.by_degree.items()):
        own, freest = slice(widths[degree]), which[wanted.freest[at]]
        new, done = slice(done, own.stop), own.stop
        weights[own] += np.einsum("kisf,ksf->isf", inverse[new, own], table[new, terms])
        found[:, models, own] = weights[own].T[:, which[models]]
        start = len(which) + at * (count - 1)
        found[:, start : start + count - 1, own] = np.einsum(
            "kif,kpf->ipf", inverse[own, own, freest], table[own, terms + 1 : unit, freest]
        ).T


def _one_by_one(matrices: Floats, sides: Floats, penalties: Floats, side: Index) -> Floats | None:
    """None if a matrix is singular."""
    distinct, which = np.unique(penalties, return_inverse=True)
    shifted = np.repeat(matrices[:, None], len(distinct), axis=1)
    np.einsum("fmii->fmi", shifted)[:] += distinct[:, None]
    with suppress(np.linalg.LinAlgError):
        solved = np.linalg.solve(shifted, sides.mT[:, None])
        return np.asarray(solved.mT[:, which, side], dtype=np.float64)
    return None


@cache
def _lapack() -> tuple[Any, Any]:
    from scipy.linalg import lapack
    from threadpoolctl import ThreadpoolController

    return lapack, ThreadpoolController()


def _tridiagonal(matrices: Floats, sides: Floats, penalties: Floats, side: Index) -> Floats:
    """A = QTQᵀ is the first quarter of an eigendecomposition, and enough: T + 2λ is tridiagonal."""
    lapack, threads = _lapack()
    terms = sides.shape[-1]
    solved = np.empty((len(sides), len(penalties), terms))
    # scipy's BLAS threads would compete with numpy's.
    with threads.limit(limits=1, user_api="blas"):
        for matrix, turned, out in zip(matrices, sides.copy(), solved, strict=True):
            packed, diagonal, beside, scales, _ = lapack.dsytrd(matrix.T, 1, 32 * terms)
            reflectors = np.asfortranarray(packed[1:, :-1])
            turned[:, 1:] = lapack.dormqr("L", "T", reflectors, scales, turned[:, 1:].T, 8192)[0].T
            # The systems of all λ, end to end, are one tridiagonal system.
            *_, along, failed = lapack.dptsv(
                (diagonal + penalties[:, None]).ravel(),
                np.tile(np.append(beside, 0), len(penalties))[:-1],
                turned[side].ravel(),
            )
            out[:] = np.nan if failed else along.reshape(out.shape)
            out[:, 1:] = lapack.dormqr("L", "N", reflectors, scales, out[:, 1:].T, 8192)[0].T
    return solved
