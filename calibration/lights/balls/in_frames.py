"""A folder with no light file, whose lights are read from a shiny ball that lies beside the subject."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from trilume.calibration.lights.balls.chrome import highlight_flux, highlights_or_causes, reflections
from trilume.calibration.lights.balls.circles import proposed_circles, rim_channels, traced
from trilume.calibration.lights.balls.parameters import IN_FRAMES, SIGHTING
from trilume.calibration.lights.balls.sphere import Outline, Sphere
from trilume.calibration.lights.shots import Shots, shots_of
from trilume.calibration.report import listed
from trilume.core.arrays import Array, Box, degrees_between, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.capture import Capture, Photo
from trilume.core.captures.files.images import read_mask, read_stack, response_of, warn_if_guessed, write_image
from trilume.core.captures.files.limits import MAX_FRAMES
from trilume.core.captures.layouts import loose_files
from trilume.core.captures.lights import Lights
from trilume.core.captures.response import Response
from trilume.core.captures.rig_files.camera_file import as_camera, fitted
from trilume.core.captures.rig_files.lp import write_lp
from trilume.core.errors import CalibrationError, InputError, NoLightsError
from trilume.core.filters import resized
from trilume.core.reconstruction.silhouette import subject_mask
from trilume.core.reprs import short_repr

_PICTURE_SIDE = 600


@dataclass(frozen=True, eq=False)
class BareFrames:
    """The frames of a folder, before their lights are known. The fields are those of a `Capture`."""

    folder: Path
    names: tuple[str, ...]
    frames: Array
    ambient: Array | None
    camera: Camera | None
    response: Response
    mask: Array | None
    lamps_mm: Array | None
    """(frames, 3), where they were measured."""

    __repr__ = short_repr

    def picture(self) -> Array:
        """uint8 (rows, columns): all the lamps at once, to look for the ball in."""
        return _all_lamps(self.frames, self.response)


@dataclass(frozen=True, eq=False)
class BallLighting:
    """A capture whose lights came from a ball, and what was seen. Places are pixels of the frames as recorded."""

    capture: Capture
    """Without the frames that were passed over. Its mask leaves the balls out."""
    names: tuple[str, ...]
    """The file of each of its frames."""
    outlines: tuple[Outline, ...]
    """Of each ball, the clearest first."""
    highlights: Array
    """(frames, 2): the column and row of each frame's highlight on the first ball."""
    passed_over: dict[str, str]
    """Why each other file was not used."""

    __repr__ = short_repr

    @property
    def notes(self) -> list[str]:
        """What was found, in sentences."""
        balls = listed(f"{x:.0f},{y:.0f} with a radius of {radius:.0f}" for x, y, radius in self.outlines)
        found = f"The {len(self.names)} lights were read from the ball{'s' * (len(self.outlines) > 1)} at {balls}."
        causes = {
            cause: [name for name in self.passed_over if self.passed_over[name] == cause]
            for cause in self.passed_over.values()
        }
        return [found, *(f"Passed over {listed(names)}: {cause}." for cause, names in causes.items())]

    def save(self, folder: Path | str) -> None:
        """Write `lights.lp`, for use with other subjects, and `ball.png`, which shows the outline and highlights."""
        write_lp(Path(folder, "lights.lp"), self.names, self.capture.lights.directions)
        x, y, radius = self.outlines[0]
        box = _around(self.outlines[0], self.capture.shape)
        zoom = _PICTURE_SIDE / max(box.width, box.height)
        shown = _all_lamps(self.capture.frames[:, *box.slices], self.capture.response)
        picture = cv2.resize(cv2.merge([shown] * 3), None, fx=zoom, fy=zoom)
        centre, *spots = np.rint((np.vstack([(x, y), self.highlights]) - box[:2] + 0.5) * zoom).astype(int).tolist()
        cv2.circle(picture, centre, round(radius * zoom), (95, 227, 154), 2, cv2.LINE_AA)
        for spot in spots:
            cv2.drawMarker(picture, spot, (235, 60, 40), cv2.MARKER_CROSS, 12, 2)
        write_image(Path(folder, "ball.png"), picture)


def read_with_ball(
    folder: Path | str,
    *,
    response: str | None = None,
    camera: Camera | Path | str | None = None,
    lamps_mm: Array | None = None,
    outline: tuple[float, float, float] | None = None,
    reduce: int = 1,
) -> BallLighting:
    """Read a folder of photos that has no light file, and find its lights from a shiny ball beside the subject.

    `outline` is the ball's column, row and radius in pixels of the frames as they are read, if it is not to be searched
    for. The other options are those of `read_capture`. The result's `capture` is ready for `reconstruct`.
    """
    return light_by_ball(
        read_bare_frames(folder, response=response, camera=camera, lamps_mm=lamps_mm, reduce=reduce), outline
    )


def read_bare_frames(
    folder: Path | str,
    *,
    response: str | None = None,
    camera: Camera | Path | str | None = None,
    lamps_mm: Array | None = None,
    reduce: int = 1,
) -> BareFrames:
    """A folder's images in natural order, with the options of `read_capture`."""
    (paths, ambient, mask), lens = loose_files(Path(folder)), as_camera(camera)
    if not 3 <= len(paths) <= MAX_FRAMES:
        raise NoLightsError(f"{folder}: holds {len(paths)} images; a capture has 3 to {MAX_FRAMES}")
    if lamps_mm is not None and len(lamps_mm) != len(paths):
        raise InputError(f"{folder}: holds {len(paths)} images, but {len(lamps_mm)} lamp positions were given")
    pixels, images = read_stack([*paths, ambient] if ambient else paths, reduce)
    inside = read_mask(mask, pixels.shape[1:], reduce) if mask else None
    try:
        lens, curve = lens and fitted(lens, pixels.shape[1:], reduce), response_of(images, response)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error
    warn_if_guessed(curve, response, paths[0])
    names = tuple(path.name for path in paths)
    return BareFrames(
        Path(folder), names, pixels[: len(paths)], pixels[-1] if ambient else None, lens, curve, inside, lamps_mm
    )


def light_by_ball(bare: BareFrames, outline: tuple[float, float, float] | None = None) -> BallLighting:
    """Find a chrome or glossy black ball, unless its `outline` (column, row, radius) is given, and read the lights.

    A frame with no single highlight, as when a flash misfires, is passed over. Two balls give the mean of their
    directions. Raises `NoLightsError` if there is no ball.
    """
    readings = [_Reading.of(bare, Outline(*outline))] if outline else _found(bare)
    first = readings[0]
    used = np.flatnonzero(first.seen)
    if len(used) < 3:
        cause = next(cause for cause in first.causes if cause)
        raise NoLightsError(f"{bare.folder}: fewer than three frames show the light on that ball; one has {cause}")
    # Only where every ball shows a light can their errors cancel; elsewhere the first decides.
    directions = np.array([reading.directions[used] for reading in readings])
    mean = np.where(np.isnan(directions).any(0), directions[0], directions.mean(0))
    lights = (
        Lights(unit(mean), first.strengths) if bare.lamps_mm is None else Lights(unit(mean), None, bare.lamps_mm[used])
    )
    try:
        lights.check_solvable()
    except InputError as error:
        raise InputError(f"{bare.folder}: by the ball's highlights, {error}") from error
    frames = bare.frames if len(used) == len(bare.frames) else bare.frames[used]
    capture = Capture(frames, lights, bare.ambient, bare.camera, bare.response, bare.mask)
    balls = np.zeros(capture.shape, np.uint8)
    for x, y, radius in (reading.outline for reading in readings):
        cv2.circle(balls, (round(x), round(y)), round(IN_FRAMES.left_out * radius) + 2, 1, cv2.FILLED)
    mask = subject_mask(capture, balls > 0)
    if not mask.any():
        raise InputError(f"{bare.folder}: shows nothing but the ball")
    return BallLighting(
        replace(capture, mask=mask),
        tuple(bare.names[number] for number in used),
        tuple(reading.outline for reading in readings),
        first.highlights[used],
        {name: cause for name, cause in zip(bare.names, first.causes, strict=True) if cause},
    )


@dataclass(frozen=True, eq=False)
class _Reading:
    """What one ball shows in each frame. Rows are NaN where there is a cause."""

    outline: Outline
    highlights: Array
    directions: Array
    causes: list[str | None]
    strengths: Array | None
    """Of the frames that are `seen`."""

    @property
    def seen(self) -> Array:
        return np.array([cause is None for cause in self.causes])

    @staticmethod
    def of(bare: BareFrames, outline: Outline, *, retrace: bool = False) -> "_Reading":
        """From the frames' own pixels round the ball."""
        shape = bare.frames.shape[1:3]
        if not (0 <= outline.x < shape[1] and 0 <= outline.y < shape[0] and 5 <= outline.radius < max(shape)):
            raise InputError(f"{bare.folder}: the ball must lie in the picture, and have a radius of 5 pixels or more")
        box = _around(outline, shape)
        shots = _shots(bare, box, min(IN_FRAMES.close_up_px / max(box.width, box.height), 1))
        scale = shots.shape[1] / box.width
        x, y = (np.subtract(outline[:2], box[:2]) + 0.5) * scale - 0.5
        near = Outline(x, y, outline.radius * scale)
        if retrace and (closer := traced(shots, near, rim_channels(shots, True)))[1] >= SIGHTING.least_rim:
            near = closer[0]
        found = highlights_or_causes(shots, near)
        spots = np.array([(np.nan, np.nan) if isinstance(each, str) else each for each in found])
        seen, directions = np.isfinite(spots[:, 0]), np.full((len(spots), 3), np.nan)
        highlights = (spots + 0.5) / scale - 0.5 + box[:2]
        x, y = ((np.array(near[:2]) + 0.5) / scale - 0.5 + box[:2]).tolist()
        outline, flux = Outline(x, y, float(near.radius / scale)), None
        if seen.any():
            rim, points, lens = outline.points, highlights[seen], bare.camera
            if lens:
                sphere, points = Sphere.within(lens.undistorted_points(rim), lens), lens.undistorted_points(points)
            else:
                sphere = Sphere.outlined(outline, None, (shape[0], shape[1]))
            directions[seen] = reflections(sphere, points)[1]
            flux = highlight_flux(
                replace(shots, images=shots.images[seen], clipped=shots.clipped[seen]), near, spots[seen]
            )
        causes = [each.partition(";")[0] if isinstance(each, str) else None for each in found]
        return _Reading(outline, highlights, directions, causes, None if flux is None else flux / flux.mean())

    def is_ball(self) -> bool:
        """A coin is round and shiny too, but it has many glints, and those on its rim put the lamps behind it."""
        lights = self.directions[self.seen]
        if len(lights) < max(3, IN_FRAMES.least_seen * len(self.causes)):
            return False
        farthest_deg = degrees_between(lights[:, None], lights).max(1)
        return bool((lights[:, 2] > 0).mean() > 0.9 and np.median(farthest_deg) > 15)


def _found(bare: BareFrames) -> list[_Reading]:
    balls: list[_Reading] = []
    for rough in _round_things(bare):
        if all(np.hypot(rough.x - x, rough.y - y) > radius for x, y, radius in (ball.outline for ball in balls)):
            with suppress(CalibrationError, InputError):
                reading = _Reading.of(bare, rough, retrace=True)
                if reading.is_ball() and (not balls or _agree(balls[0], reading)):
                    balls.append(reading)
    if balls and not _is_eye(bare, balls[0].outline):
        return balls
    raise NoLightsError(f"{bare.folder}: no shiny ball was found in its frames")


def _round_things(bare: BareFrames) -> Iterator[Outline]:
    """Circles, the clearest first."""
    rows, columns = bare.frames.shape[1:3]
    chosen = np.unique(np.linspace(0, len(bare.frames) - 1, IN_FRAMES.most_searched).round().astype(int))
    shots = _shots(bare, Box(0, 0, columns, rows), min(IN_FRAMES.search_px / max(rows, columns), 1), chosen.tolist())
    channels, scale = rim_channels(shots, True), shots.shape[1] / columns
    rims = [traced(shots, rough, channels) for rough in proposed_circles(shots)[: SIGHTING.most_tried]]
    for (x, y, radius), share in sorted(rims, key=lambda rim: -rim[1] * rim[0].radius ** 0.3):
        if share >= SIGHTING.least_rim and radius >= SIGHTING.least_radius_px:
            yield Outline((x + 0.5) / scale - 0.5, (y + 0.5) / scale - 0.5, radius / scale)


def _agree(first: _Reading, other: _Reading) -> bool:
    both = first.seen & other.seen
    return bool(
        both.any() and np.median(degrees_between(first.directions[both], other.directions[both])) < IN_FRAMES.agree_deg
    )


def _is_eye(bare: BareFrames, outline: Outline) -> bool:
    """An iris is round and has a highlight, but it is not the outline of the ball that the highlight lies on."""
    if outline.radius > IN_FRAMES.largest_iris * max(bare.frames.shape[1:3]):
        return False
    from trilume.core.faces.examination import examine  # its kernels are slow to import

    scale = min(640 / max(bare.frames.shape[1:3]), 1)
    size = max(round(bare.frames.shape[2] * scale), 1), max(round(bare.frames.shape[1] * scale), 1)
    mean = np.mean([resized(frame, size) for frame in bare.frames[: IN_FRAMES.most_searched]], 0)
    face = examine(Photo(mean.astype(bare.frames.dtype), response=bare.response)).face
    if face is None:
        return False
    eyes = face.pose.project(np.array([[[-31.0, 0, 0], [31, 0, 0]]]))[0]
    return bool(np.hypot(*(eyes - np.multiply(outline[:2], scale)).T).min() < 15 * face.pose.pixels_per_mm)


def _all_lamps(frames: Array, response: Response) -> Array:
    """8-bit grey, on a scale that keeps both a dark ball's rim and its highlights."""
    light = response.linearise(frames.max(0))
    compressed = np.log1p(light / max(float(np.median(light[::4, ::4])) / 2, 1e-4))
    return cv2.convertScaleAbs(compressed, alpha=255 / max(float(compressed.max()), 1e-4))


def _around(outline: Outline, shape: tuple[int, ...]) -> Box:
    reach = round(1.4 * outline.radius)
    return Box(round(outline.x) - reach, round(outline.y) - reach, 2 * reach + 1, 2 * reach + 1).within(shape)


def _shots(bare: BareFrames, box: Box, scale: float, chosen: list[int] | None = None) -> Shots:
    size = max(round(box.width * scale), 2), max(round(box.height * scale), 2)
    frames = [resized(bare.frames[number][box.slices], size) for number in chosen or range(len(bare.frames))]
    return shots_of(frames, None if bare.ambient is None else resized(bare.ambient[box.slices], size), bare.response)
