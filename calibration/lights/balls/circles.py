"""Round things in a set of shots: votes along edges propose circles, and each is then drawn onto its rim."""

from collections.abc import Iterator

import cv2
import numpy as np

from trilume.calibration.lights.balls.parameters import SIGHTING
from trilume.calibration.lights.balls.sphere import Outline, Sphere, agreeing, circle_through
from trilume.calibration.lights.shots import Shots
from trilume.core.arrays import Array, unit
from trilume.core.filters import blurred, resized

_RADII_PX = np.geomspace(11, 22, 15)  # one octave; larger circles are sought in smaller pictures


def proposed_circles(shots: Shots) -> list[Outline]:
    """Rough circles, those with most of their rim first."""
    channels = _compressed(np.stack([shots.images.mean(0) + shots.ambient, *_channels(shots)]))
    proposals = []
    while min(channels.shape[1:]) > 2 * _RADII_PX[0]:
        scale = np.divide(shots.shape, channels.shape[1:])
        for votes, x, y, radius in _voted(channels):
            proposals.append(
                (votes, Outline((x + 0.5) * scale[1] - 0.5, (y + 0.5) * scale[0] - 0.5, radius * scale[0]))
            )
        half = channels.shape[2] // 2, channels.shape[1] // 2
        channels = np.stack([resized(channel, half) for channel in channels])
    return [outline for _, outline in sorted(proposals, reverse=True)]


def traced(shots: Shots, rough: Outline, channels: Array) -> tuple[Outline, float]:
    """The rim near a rough circle in a stack of images, and the share of it, beyond chance, that is an edge."""
    outline, share = rough, 0.0
    for reach in (0.14, 0.05, 0.03):
        rim = Sphere.outlined(outline, shots.camera, shots.shape).rim
        spokes = unit(rim - outline[:2])
        pixel = max(outline.radius / 70, 1)
        reach_px, tolerance_px = max(reach * outline.radius, 3), max(0.012 * outline.radius, 0.6)
        offsets, seen = _strongest_edges(channels, rim, spokes, reach_px, pixel)
        # As the rim may be an ellipse, agreement is judged on the offsets laid around a true circle.
        points = (spokes * (outline.radius + offsets[:, None]))[seen]
        if len(points) < len(rim) / 4:
            return outline, 0.0
        on_rim = agreeing(points, tolerance_px)
        if outline is rough:  # in the narrower searches, chance alone would fill the rim
            chance = tolerance_px / reach_px
            share = float(on_rim.sum() / len(rim) - chance) / (1 - chance)
        if on_rim.sum() < 10:
            return outline, 0.0
        x, y, radius = circle_through(points[on_rim])
        outline = Outline(outline.x + x, outline.y + y, radius)
        if np.hypot(outline.x - rough.x, outline.y - rough.y) + abs(radius - rough.radius) > 0.3 * rough.radius:
            return rough, 0.0
    return outline, share


def rim_channels(shots: Shots, mirror: bool) -> Array:
    """The images in which a ball's rim shows best."""
    if mirror:
        # It shows only against the room, which is dim beside the highlights; averaging is what tames the noise.
        return np.stack([blurred(_compressed(shots.images.mean(0) + shots.ambient), 0.8)])
    return _compressed(_channels(shots))


def _channels(shots: Shots) -> Array:
    chosen = np.unique(np.linspace(0, len(shots.images) - 1, SIGHTING.most_channels).round().astype(int))
    return np.stack([*shots.images[chosen], shots.ambient]) if shots.ambient.any() else shots.images[chosen]


def _compressed(light: Array) -> Array:
    return np.sqrt(np.maximum(light, 0) + np.float32(1e-4))


def _voted(channels: Array) -> Iterator[tuple[float, float, float, float]]:
    """Votes per unit of rim, column, row and radius of the best circles of one octave."""
    rows, columns, along = _edges(channels)
    shape = channels.shape[1:]
    best, best_radius = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for radius in _RADII_PX:
        x = np.rint(np.r_[columns + radius * along.real, columns - radius * along.real]).astype(int)
        y = np.rint(np.r_[rows + radius * along.imag, rows - radius * along.imag]).astype(int)
        inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
        votes = np.bincount(y[inside] * shape[1] + x[inside], minlength=best.size).reshape(shape)
        score = blurred(votes.astype(np.float32), 0.9) / np.float32(radius)
        best_radius[score > best] = radius
        np.maximum(best, score, out=best)
    peaks = np.flatnonzero((best == cv2.dilate(best, np.ones((5, 5), np.uint8))) & (best > 0))
    for peak in peaks[np.argsort(-best.flat[peaks])[: SIGHTING.per_octave]]:
        row, column = divmod(int(peak), shape[1])
        yield float(best[row, column]), column, row, float(best_radius[row, column])


def _edges(channels: Array) -> tuple[Array, Array, Array]:
    """Rows, columns and direction (as complex numbers) of the edges in any channel, however faint."""
    # Squaring the gradients lets a step up in one channel and a step down in another add.
    squared = np.zeros(channels.shape[1:], np.complex64)
    for channel in channels:
        smooth = blurred(channel, 0.8)
        squared += (cv2.Scharr(smooth, cv2.CV_32F, 1, 0) + 1j * cv2.Scharr(smooth, cv2.CV_32F, 0, 1)) ** 2
    gradient = np.sqrt(squared)
    strength = np.abs(gradient)
    floor = max(1.5 * float(np.median(strength)), 1e-3 * float(strength.max()), 1e-6)
    dx, dy = ((part * (20_000 / (1e3 * floor))).astype(np.int16) for part in (gradient.real, gradient.imag))
    rows, columns = np.nonzero(cv2.Canny(dx, dy, 20, 30, L2gradient=True))
    return rows, columns, gradient[rows, columns] / strength[rows, columns]


def _strongest_edges(channels: Array, rim: Array, spokes: Array, reach: float, pixel: float) -> tuple[Array, Array]:
    """How far outside each rim point the sharpest step is, and whether there is one."""
    step = pixel / 4
    offsets = np.arange(-reach - pixel, reach + pixel + step / 2, step)
    places = (rim[:, None] + offsets[:, None] * spokes[:, None]).astype(np.float32)
    energy = np.zeros((len(rim), len(offsets) - 4), np.float32)
    for channel in channels:
        polar = cv2.remap(channel, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        polar = cv2.GaussianBlur(polar, (9, 3), sigmaX=1.6, sigmaY=1)
        energy += (polar[:, 4:] - polar[:, :-4]) ** 2
    peak = energy.argmax(1)
    in_frame = ((places >= 0) & (places <= np.subtract(channels.shape[:0:-1], 1))).all((1, 2))
    return offsets[peak + 2], in_frame & (peak > 1) & (peak < energy.shape[1] - 2)
