"""Solves (A + 2λ)w = b for many fits, degrees and λ, by whichever method suits their shape.

A is (fits, terms, terms), and a degree uses its leading block. Each degree's least regularised
system is also solved for a few more right-hand sides: the probes, which measure rounding.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from engine.models.polynomial.solution import RidgeGrid
from engine.models.polynomial.spectrum import filter_factors
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job

MOST_STACKED_TERMS = 26
FEWEST_STACKED_SYSTEMS = 60
MOST_FACTORISATIONS = 4  # For more λ than this, reducing A once is faster.
# With fewer terms `eigh` is as fast, and with more scipy would hold the GIL too long.
TRIDIAGONAL_TERMS = range(100, 1100)
TERMS_WORTH_AN_IMPORT = 150


def solve_systems(
    covariance: Floats,
    rhs: Floats,
    grid: RidgeGrid,
    widths: Mapping[int, int],
    rate: float | None,
    first: bool,
) -> Job[tuple[Floats, Floats]]:
    """The (fits, models + degrees · probes, terms) solutions, and (fits, models) learning rates.

    `rhs` is (fits, 1 + probes, terms). The `first` fits of a request never wait to import scipy.
    """
    fits, _, terms = rhs.shape
    count, probes = len(grid.models), np.arange(rhs.shape[1] - 1)
    # Models lie along the last axis in memory, since terms can be too few to vectorise over.
    found = np.zeros((fits, terms, count + len(widths) * len(probes))).mT
    rates = np.full((fits, count), np.nan)
    closed_form = np.isinf(grid.steps).all()
    if closed_form and terms <= MOST_STACKED_TERMS and fits * count >= FEWEST_STACKED_SYSTEMS:
        with np.errstate(all="ignore"):
            _stacked_cholesky(covariance, rhs, grid, widths, found)
        return found, rates
    may_reduce = closed_form and not first and terms >= TERMS_WORTH_AN_IMPORT
    for at, (degree, models) in enumerate(grid.by_degree.items()):
        yield BUSY
        own, positions = slice(widths[degree]), np.append(models, count + at * len(probes) + probes)
        matrices, solved = covariance[:, own, own], None
        model_of = np.append(models, [grid.least_regularised[at]] * len(probes))
        penalties, rhs_of = grid.penalties[model_of], np.append(np.zeros_like(models), 1 + probes)
        with np.errstate(all="ignore"):
            if closed_form and len(models) <= MOST_FACTORISATIONS:
                solved = _factor_each(matrices, rhs[..., own], penalties, rhs_of)
            elif may_reduce and own.stop in TRIDIAGONAL_TERMS:
                solved = _tridiagonal(matrices, rhs[..., own], penalties, rhs_of)
            if solved is None:
                eigenvalues, vectors = np.linalg.eigh(matrices)
                factors, used = filter_factors(eigenvalues, penalties, grid.steps[model_of], rate)
                solved = (factors * (rhs[..., own] @ vectors)[:, rhs_of]) @ vectors.mT
                rates[:, models] = used[:, : len(models)]
        found[:, positions, own] = solved
    return found, rates


def _stacked_cholesky(
    covariance: Floats, rhs: Floats, grid: RidgeGrid, widths: Mapping[int, int], found: Floats
) -> None:
    """Fills `found` from one Cholesky factor for each fit and λ, which serves every degree. Tiny
    matrices are too many to hand to LAPACK, so each step works on all of them at once."""
    fits, count, terms = rhs.shape
    penalties, which = np.unique(grid.penalties, return_inverse=True)
    # Column by column, [A + 2λ; rhs; I] becomes [L; L⁻¹rhs; L⁻ᵀ].
    given, identity = np.concatenate([covariance, rhs], axis=1).T[:, :, None].copy(), terms + count
    table = np.zeros((terms, identity + terms, len(penalties), fits))
    for at, column in enumerate(table):
        live = slice(at, identity + at + 1)
        np.einsum("kisf,ksf->isf", table[:at, live], -table[:at, at], out=column[live])
        column[at:identity] += given[at, at:]
        column[at] += penalties[:, None]
        column[identity + at] = 1
        column[live] *= 1 / np.sqrt(column[at])
    inverse, weights, done = table[:, identity:], np.zeros((terms, len(penalties), fits)), 0
    for at, (degree, models) in enumerate(grid.by_degree.items()):
        own, weakest = slice(widths[degree]), which[grid.least_regularised[at]]
        new, done = slice(done, own.stop), own.stop
        weights[own] += np.einsum("kisf,ksf->isf", inverse[new, own], table[new, terms])
        found[:, models, own] = weights[own].T[:, which[models]]
        start = len(which) + at * (count - 1)
        factor, probes = inverse[own, own, weakest], table[own, terms + 1 : identity, weakest]
        found[:, start : start + count - 1, own] = np.einsum("kif,kpf->ipf", factor, probes).T


def _factor_each(matrices: Floats, rhs: Floats, penalties: Floats, rhs_of: Index) -> Floats | None:
    """The solutions from an LU factorisation for each λ; None if a matrix is singular."""
    distinct, which = np.unique(penalties, return_inverse=True)
    shifted = np.repeat(matrices[:, None], len(distinct), axis=1)
    np.einsum("fmii->fmi", shifted)[:] += distinct[:, None]
    with suppress(np.linalg.LinAlgError):
        solved = np.linalg.solve(shifted, rhs.mT[:, None])
        return np.asarray(solved.mT[:, which, rhs_of], dtype=np.float64)
    return None


@cache
def _lapack() -> tuple[Any, Any]:
    from scipy.linalg import lapack
    from threadpoolctl import ThreadpoolController

    return lapack, ThreadpoolController()


def _tridiagonal(matrices: Floats, rhs: Floats, penalties: Floats, rhs_of: Index) -> Floats:
    """The solutions from A = QTQᵀ with T tridiagonal. That costs a quarter of an eigendecomposition
    and serves every λ, since T + 2λ is tridiagonal too."""
    lapack, threads = _lapack()
    terms = rhs.shape[-1]
    solved = np.empty((len(rhs), len(penalties), terms))
    # scipy's BLAS threads would compete with numpy's.
    with threads.limit(limits=1, user_api="blas"):
        for matrix, rotated, out in zip(matrices, rhs.copy(), solved, strict=True):
            reduced, diagonal, off_diagonal, scales, _ = lapack.dsytrd(matrix.T, 1, 32 * terms)
            reflectors = np.asfortranarray(reduced[1:, :-1])
            product = lapack.dormqr("L", "T", reflectors, scales, rotated[:, 1:].T, 8192)[0]
            rotated[:, 1:] = product.T
            # The systems of all λ, end to end, are one tridiagonal system.
            *_, solution, failed = lapack.dptsv(
                (diagonal + penalties[:, None]).ravel(),
                np.tile(np.append(off_diagonal, 0), len(penalties))[:-1],
                rotated[rhs_of].ravel(),
            )
            out[:] = np.nan if failed else solution.reshape(out.shape)
            out[:, 1:] = lapack.dormqr("L", "N", reflectors, scales, out[:, 1:].T, 8192)[0].T
    return solved
