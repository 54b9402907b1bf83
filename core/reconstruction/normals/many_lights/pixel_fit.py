"""Normals under many lights: each pixel is fitted alone, with a reflectance of its own and no prior on the shape.

A frame shows `brightness * (albedo * cosine - falloff * cosine * (1 - cosine)**2 + bounce + lobes(normal . halfway))`,
where the cosine is `normal . light`. The falloff is that of Fresnel transmission at grazing light (Wolff 1994). Three
specular lobes of free height span dull to shiny. Shadows get no weight, and other misfits less and less (Cauchy).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trilume.core.arrays import Array
from trilume.core.kernels import inner, loops
from trilume.core.reconstruction.lighting import incident, lamp_row


@dataclass(frozen=True)
class _Parameters:
    """Tuned on DiLiGenT's ball and cat, and on four shapes rendered with GGX gloss, shadows and interreflection."""

    rounds: int = 8
    broadest: float = 8.0
    """The Blinn-Phong exponent of the first lobe; each further one has four times that."""
    first_misfit: float = 0.3
    misfit: float = 0.04
    """The share of the albedo at which a misfit counts half, in the first round and from the middle one on."""
    specular_misfit: float = 0.1
    """The same as a share of the highlight."""
    shadow: float = 0.3
    """Of the pixel's typical value: below it a frame is in shadow, and from twice it clear."""
    grazing: float = 0.4
    """The cosine below which a light counts for less."""
    stiffness: tuple[float, float, float] = (0.05, 0.02, 0.04)
    """What holds the bounce, the falloff and each lobe near 0, in frames' worth."""


PARAMETERS = _Parameters()

_RUN = 128
# Rows of the work array. The unknowns are albedo times normal, the bounce, the falloff and three lobes.
_UNKNOWNS = 8
_SLOPES, _MISS, _WEIGHT, _WEIGHTED, _TYPICAL, _LEVEL, _KEPT, _NOISE, _SQUARES, _SYSTEM = 8, *range(16, 25)
_WIDTH = _UNKNOWNS + 1
_ZERO, _TINY, _ONE, _FOUR = np.array([0, 1e-9, 1, 4], np.float32)
# Shares of the typical value. Metal has next to no albedo: it is reported with the first and fitted with the second.
_DULLEST, _LEAST_ALBEDO = np.array([0.8, 0.2], np.float32)
_LEAST_BASE, _LEAST_WEIGHT, _LONGEST_STEP = np.array([0.35, 1e-3, 0.3], np.float32)


class Pixels(NamedTuple):
    """Some pixels of a capture, in a row. All is float32."""

    values: Array
    """(lights, pixels); infinite where clipped."""
    ray_x: Array
    ray_y: Array
    distance: Array


class PixelFit(NamedTuple):
    """For each of some `Pixels`."""

    scaled: Array
    """(3, pixels): albedo times normal."""
    misfit: Array
    """The typical miss, as a share of the albedo."""
    amplification: Array
    """By how much an error in the frames grows in the normal: about 1 for four well-spread lights, less for more."""
    misses: Array
    """(lights, pixels): the value less the model, over the lamp's brightness."""
    weights: Array
    """(lights, pixels), 0 to 1."""


def fit_pixels(pixels: Pixels, lamps: Array) -> PixelFit:
    """By reweighted Gauss-Newton, for a `lighting.lamp_table`."""
    p, (count, size) = PARAMETERS, pixels.values.shape
    misfits = np.geomspace(p.first_misfit, p.misfit, p.rounds * 5 // 8 + 1)
    misfits = np.pad(misfits, (1, p.rounds + 1 - len(misfits)), "edge").astype(np.float32)
    terms = np.array([p.broadest, p.specular_misfit, p.shadow, p.grazing], np.float32)
    stiffness = np.array([1e-3] * 3 + [*p.stiffness] + [p.stiffness[2]] * 2, np.float32)
    out, frames = np.empty((5, size), np.float32), np.empty((2, count, size), np.float32)
    work = np.zeros((_SYSTEM + _UNKNOWNS * _WIDTH) * _RUN, np.float32)
    _fit(pixels, lamps, misfits, terms, stiffness, work, work.reshape(-1, _RUN), out, frames)
    return PixelFit(out[:3], np.sqrt(out[3]), np.sqrt(out[4]), frames[0], frames[1])


@loops
def _fit(
    pixels: Pixels,
    lamps: Array,
    misfits: Array,
    terms: Array,
    stiffness: Array,
    work: Array,
    rows: Array,
    out: Array,
    frames: Array,
) -> None:
    """The first round is plain least squares on the middling values, and the last only assesses.

    `work` and `rows` are the same memory. Constant offsets into the flat one let the compiler use SIMD on long loops.
    """
    for first in range(0, len(pixels.ray_x), _RUN):
        count = min(_RUN, len(pixels.ray_x) - first)
        _typical_values(pixels.values, lamps, work, first, count)
        for turn in range(len(misfits)):
            for k in range(_SYSTEM * _RUN, len(work)):
                work[k] = _ZERO
            for k in range(_RUN):
                work[_KEPT * _RUN + k] = work[_SQUARES * _RUN + k] = _TINY
            last = turn == len(misfits) - 1
            unknowns = 3 if turn == 0 or last else _UNKNOWNS
            for j in range(len(lamps)):
                _linearise(pixels, j, lamp_row(lamps, j), misfits[turn], terms, turn == 0, work, first, count)
                _accumulate(rows, unknowns)
                if last:
                    misses, weights = frames[0, j][first:], frames[1, j][first:]
                    for k in range(count):
                        misses[k], weights[k] = (
                            work[_MISS * _RUN + k] * work[_TYPICAL * _RUN + k],
                            work[_WEIGHT * _RUN + k],
                        )
            if last:
                _assess(work, out, first, count)
            else:
                _step(work, rows, stiffness, unknowns)


@inner
def _typical_values(values: Array, lamps: Array, work: Array, first: int, count: int) -> None:
    """A mean that highlights hardly raise. The unknowns are in units of it."""
    for k in range(_RUN):
        work[_TYPICAL * _RUN + k] = _ZERO
        for row in range(_UNKNOWNS):
            work[row * _RUN + k] = _ONE if row == 2 else _ZERO
        work[_NOISE * _RUN + k] = _ZERO
    power = _ZERO
    for j in range(len(lamps)):
        power += lamps[j, 4] / np.float32(len(lamps))
    for turn in range(3):
        for k in range(_RUN):
            work[_LEVEL * _RUN + k] = np.float32(1.5) * work[_TYPICAL * _RUN + k] if turn else _ONE
            work[_TYPICAL * _RUN + k] = np.float32(1e-6)
        for j in range(len(lamps)):
            line, gain, share = values[j][first:], power / lamps[j, 4], np.float32(1.15 / len(lamps))
            for k in range(count):
                work[_TYPICAL * _RUN + k] += share * max(min(line[k] * gain, work[_LEVEL * _RUN + k]), _ZERO)
    for k in range(_RUN):
        work[_LEVEL * _RUN + k] = power


@inner
def _linearise(
    pixels: Pixels,
    j: int,
    lamp: tuple[float, ...],
    misfit: float,
    terms: Array,
    plain: bool,
    work: Array,
    first: int,
    count: int,
) -> None:
    """One frame's slopes by the unknowns, its miss and its weight."""
    values, ray_x, ray_y, distance = (
        pixels.values[j][first:],
        pixels.ray_x[first:],
        pixels.ray_y[first:],
        pixels.distance[first:],
    )
    broadest, specular_misfit, shadow, grazing = terms[0], terms[1], terms[2], terms[3]
    for k in range(count):
        rx, ry, bx, by, bz = ray_x[k], ray_y[k], work[k], work[_RUN + k], work[2 * _RUN + k]
        lx, ly, lz, brightness = incident(lamp, distance[k] * rx, distance[k] * ry, -distance[k])
        view = _ONE / np.sqrt(_ONE + rx * rx + ry * ry)
        hx, hy, hz = lx - rx * view, ly - ry * view, lz + view
        halve, shrink = (
            _ONE / np.sqrt(hx * hx + hy * hy + hz * hz + _TINY),
            _ONE / np.sqrt(bx * bx + by * by + bz * bz + _TINY),
        )
        x, y, z, albedo = bx * shrink, by * shrink, bz * shrink, _ONE / shrink
        cosine, mirror = x * lx + y * ly + z * lz, (x * hx + y * hy + z * hz) * halve
        cosine = cosine if plain else max(cosine, _ZERO)

        # Powers by squaring; the floors keep them clear of denormal numbers, which are slow.
        base = max(_ONE - broadest / np.float32(16) * (_ONE - mirror), _LEAST_BASE)
        fourth = (base * base) * (base * base)
        broad = (fourth * fourth) * (fourth * fourth)
        square = max(broad, np.float32(0.02)) ** 2
        middle = square * square
        square = max(middle, np.float32(0.02)) ** 2
        facing = min(_FOUR * cosine, _ONE)
        broad, middle, sharp = facing * broad, facing * middle, facing * square * square
        first_lobe, second_lobe, third_lobe = (
            broad * work[5 * _RUN + k],
            middle * work[6 * _RUN + k],
            sharp * work[7 * _RUN + k],
        )
        specular = first_lobe + second_lobe + third_lobe
        steep = broadest * (first_lobe + _FOUR * (second_lobe + _FOUR * third_lobe)) * shrink / base
        falloff = -cosine * (_ONE - cosine) * (_ONE - cosine)

        clipped = values[k] > np.float32(1e30)
        value = (_ZERO if clipped else values[k]) / work[_TYPICAL * _RUN + k]
        relative = value * work[_LEVEL * _RUN + k] / lamp[4]
        miss = value / brightness - (albedo * cosine + work[3 * _RUN + k] + work[4 * _RUN + k] * falloff + specular)
        usual = (misfit * max(albedo, _DULLEST / work[_LEVEL * _RUN + k])) ** 2 + work[_NOISE * _RUN + k]
        lit = min(max(relative / shadow - _ONE, _ZERO), _ONE) * min(cosine / grazing, _ONE)
        lit += _ZERO if clipped or cosine <= _ZERO else _LEAST_WEIGHT
        weight = lit * usual / (usual + (specular_misfit * specular) ** 2 + miss * miss)
        middling = _ONE if shadow <= relative <= np.float32(1.5) else _ZERO if clipped else np.float32(0.01)

        work[_SLOPES * _RUN + k] = lx + steep * (hx * halve - mirror * x)
        work[(_SLOPES + 1) * _RUN + k] = ly + steep * (hy * halve - mirror * y)
        work[(_SLOPES + 2) * _RUN + k] = lz + steep * (hz * halve - mirror * z)
        work[(_SLOPES + 3) * _RUN + k], work[(_SLOPES + 4) * _RUN + k] = _ONE, falloff
        work[(_SLOPES + 5) * _RUN + k], work[(_SLOPES + 6) * _RUN + k] = broad, middle
        work[(_SLOPES + 7) * _RUN + k], work[_MISS * _RUN + k] = sharp, miss
        work[_WEIGHT * _RUN + k] = middling if plain else weight
        work[_KEPT * _RUN + k] += weight
        work[_SQUARES * _RUN + k] += weight * miss * miss


@inner
def _accumulate(rows: Array, unknowns: int) -> None:
    """Into the upper triangle of the normal equations, whose last column is the right-hand side."""
    weight, weighted = rows[_WEIGHT], rows[_WEIGHTED]
    for a in range(unknowns):
        slope = rows[_SLOPES + a]
        for k in range(_RUN):
            weighted[k] = weight[k] * slope[k]
        for b in range(a, _WIDTH):
            if b < unknowns or b == _UNKNOWNS:
                total, other = rows[_SYSTEM + a * _WIDTH + b], rows[_SLOPES + b]
                for k in range(_RUN):
                    total[k] += weighted[k] * other[k]


@inner
def _step(work: Array, rows: Array, stiffness: Array, unknowns: int) -> None:
    """Solve by elimination and move. All but the first three unknowns stay at or above 0."""
    factor = rows[_WEIGHTED]
    for a in range(_UNKNOWNS):
        value, diagonal, pull = rows[a], rows[_SYSTEM + a * _WIDTH + a], rows[_SYSTEM + a * _WIDTH + _UNKNOWNS]
        held = stiffness[a] if a >= 3 else _ZERO
        for k in range(_RUN):
            pull[k] -= held * value[k]
            pinned = a >= 3 and value[k] <= _ZERO and pull[k] < _ZERO
            diagonal[k] = diagonal[k] * np.float32(1.00001) + (np.float32(1e4) if pinned else stiffness[a])
    for a in range(_UNKNOWNS):
        for b in range(a + 1, _UNKNOWNS):
            diagonal, beside = rows[_SYSTEM + a * _WIDTH + a], rows[_SYSTEM + a * _WIDTH + b]
            for k in range(_RUN):
                factor[k] = beside[k] / diagonal[k]
            for c in range(b, _WIDTH):
                target, source = rows[_SYSTEM + b * _WIDTH + c], rows[_SYSTEM + a * _WIDTH + c]
                for k in range(_RUN):
                    target[k] -= factor[k] * source[k]
    for a in range(_UNKNOWNS - 1, -1, -1):
        step, diagonal, pull = rows[_SLOPES + a], rows[_SYSTEM + a * _WIDTH + a], rows[_SYSTEM + a * _WIDTH + _UNKNOWNS]
        for b in range(a + 1, _UNKNOWNS):
            beside, later = rows[_SYSTEM + a * _WIDTH + b], rows[_SLOPES + b]
            for k in range(_RUN):
                pull[k] -= beside[k] * later[k]
        for k in range(_RUN):
            step[k] = pull[k] / diagonal[k]
    for k in range(_RUN):
        x, y, z = work[_SLOPES * _RUN + k], work[(_SLOPES + 1) * _RUN + k], work[(_SLOPES + 2) * _RUN + k]
        square = work[k] ** 2 + work[_RUN + k] ** 2 + work[2 * _RUN + k] ** 2
        share = min(_LONGEST_STEP * np.sqrt(square / (x * x + y * y + z * z + _TINY)), _ONE)
        work[_WEIGHTED * _RUN + k] = share if unknowns > 3 else _ONE
        work[_NOISE * _RUN + k] = work[_SQUARES * _RUN + k] / work[_KEPT * _RUN + k] if unknowns > 3 else _ZERO
    for a in range(_UNKNOWNS):
        value, step, least = rows[a], rows[_SLOPES + a], np.float32(-1e9 if a < 2 else 0.02 if a == 2 else 0)
        for k in range(_RUN):
            value[k] = max(value[k] + factor[k] * step[k], least)
    for k in range(_RUN):
        albedo = np.sqrt(work[k] ** 2 + work[_RUN + k] ** 2 + work[2 * _RUN + k] ** 2)
        raised = max(_LEAST_ALBEDO / (work[_LEVEL * _RUN + k] * albedo), _ONE)
        work[k], work[_RUN + k], work[2 * _RUN + k] = (
            raised * work[k],
            raised * work[_RUN + k],
            raised * work[2 * _RUN + k],
        )


@inner
def _assess(work: Array, out: Array, first: int, count: int) -> None:
    for k in range(count):
        at = _SYSTEM * _RUN + k
        xx, xy, xz = work[at], work[at + _RUN], work[at + 2 * _RUN]
        yy, yz, zz = work[at + (_WIDTH + 1) * _RUN], work[at + (_WIDTH + 2) * _RUN], work[at + (2 * _WIDTH + 2) * _RUN]
        determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
        variance = (yy * zz - yz * yz + xx * zz - xz * xz + xx * yy - xy * xy + _TINY) / max(determinant, _TINY)
        square, kept = work[k] ** 2 + work[_RUN + k] ** 2 + work[2 * _RUN + k] ** 2, work[_KEPT * _RUN + k]
        raised = max(_DULLEST / (work[_LEVEL * _RUN + k] * np.sqrt(square)), _ONE)
        for axis in range(3):
            out[axis, first + k] = raised * work[axis * _RUN + k] * work[_TYPICAL * _RUN + k]
        out[3, first + k] = work[_SQUARES * _RUN + k] / (kept * square * raised * raised)
        out[4, first + k] = abs(variance)
