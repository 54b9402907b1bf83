"""The TOML form of a rig profile. Both functions raise `ValueError` with a line that names the faulty entry."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
import tomlkit
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError, model_validator

from trilume.core.arrays import Array, degrees_between, unit
from trilume.core.captures.camera import Camera
from trilume.core.captures.lights import Lights
from trilume.core.captures.response import Response
from trilume.core.devices.profile import Profile, Unknown

FORMAT_VERSION = 1

_HEADING = "# A Trilume rig profile. Axes: x right, y up, z towards the camera, origin at the lens.\n"
_AGREEMENT_DEG = 5

_Positive = Annotated[float, Field(gt=0)]
_Side = Annotated[int, Field(gt=0, le=20_000)]
_Vector = tuple[float, float, float]
_Option = bool | int | float | str


class _Table(BaseModel):
    # A misspelt key must not quietly leave its default in place.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Lens(_Table):
    focal_px: tuple[_Positive, _Positive]
    centre_px: tuple[float, float]
    distortion: list[float] = [0.0] * 5
    guessed: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.distortion) not in (4, 5, 8, 12, 14):
            raise ValueError("distortion needs 4, 5, 8, 12 or 14 numbers")
        return self


class _Webcam(_Table):
    name: str
    size: tuple[_Side, _Side]
    delay_frames: Annotated[int, Field(ge=0, le=120)] | None = None
    response: Annotated[Literal["linear", "srgb", "measured"], BeforeValidator(lambda name: str(name).lower())] = "srgb"
    white: Annotated[int, Field(gt=0, le=65535)] | None = None
    curve: list[Annotated[float, Field(ge=0, le=1)]] = []
    lens: _Lens | None = None
    learnt: dict[str, JsonValue] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        rising = len(self.curve) >= 2 and self.curve == sorted(self.curve) and self.curve[0] < self.curve[-1]
        if self.response == "measured" and not rising:
            raise ValueError("a measured response needs a curve that rises from black to white")
        return self


class _Lamps(_Table):
    driver: str
    count: Annotated[int, Field(ge=3, le=64)] = 3
    infrared: bool = False
    rough: bool = False
    distance_mm: _Positive | None = None
    unknowns: list[Unknown] | None = None
    ball_mm: _Vector | None = None
    options: dict[str, _Option | list[_Option]] = {}


class _Light(_Table):
    direction: _Vector | None = None
    strength: _Positive | None = None
    position_mm: _Vector | None = None
    baseline_deg: tuple[float, float] | None = None
    flat_field: list[Annotated[list[_Positive], Field(min_length=1)]] | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.direction is not None and not any(self.direction):
            raise ValueError("the direction has no length")
        return self


class _File(_Table):
    format_version: Literal[1]
    webcam: _Webcam
    lamps: _Lamps
    light: list[_Light] = []
    desk: dict[str, JsonValue] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.light and len(self.light) != self.lamps.count:
            raise ValueError(f"lamps.count is {self.lamps.count}, but there are {len(self.light)} [[light]] tables")
        for key in ("direction", "strength", "position_mm", "baseline_deg", "flat_field"):
            if len({getattr(light, key) is None for light in self.light}) > 1:
                raise ValueError(f"give {key} for every light or for none")
        grids = {
            (len(light.flat_field), len(row)) for light in self.light if light.flat_field for row in light.flat_field
        }
        if len(grids) > 1:
            raise ValueError("every flat_field needs the same number of rows and columns")
        return self


def parse(text: str, name: str) -> Profile:
    """The profile that `text` describes."""
    tables = tomllib.loads(text)
    version = tables.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(f"this profile has format version {version}; update Trilume to read it")
    file = _validated(tables)
    webcam, lamps = file.webcam, file.lamps
    curve = tuple(webcam.curve) if webcam.response == "measured" else ()
    return Profile(
        name=name,
        webcam=webcam.name,
        size=webcam.size,
        lamp_driver=lamps.driver,
        lamp_options=lamps.options,
        lamp_count=lamps.count,
        infrared=lamps.infrared,
        camera=_camera(webcam.lens, webcam.size) if webcam.lens else None,
        lights=_lights(file.light, lamps.distance_mm) if file.light else None,
        response=Response(webcam.response, curve, webcam.white),
        delay_frames=webcam.delay_frames,
        distance_mm=lamps.distance_mm,
        rough=lamps.rough,
        lens_guessed=bool(webcam.lens and webcam.lens.guessed),
        learnt=webcam.learnt or {},
        desk=file.desk or {},
        unknowns=tuple(lamps.unknowns or ()) if file.light else (),
        ball_mm=None if lamps.ball_mm is None else np.array(lamps.ball_mm),
        baseline_deg=_column(file.light, "baseline_deg") if file.light else None,
    )


def text_of(profile: Profile, earlier: str = "") -> str:
    """The text that `parse` turns back into `profile`: where possible, an edit of the `earlier` text."""
    response = profile.response
    tables = {
        "format_version": FORMAT_VERSION,
        "webcam": {
            "name": profile.webcam,
            "size": profile.size,
            "delay_frames": profile.delay_frames,
            "response": response.name,
            "white": response.white,
            "curve": _rounded(response.curve, 6),
            "lens": profile.camera and {**_lens_table(profile.camera), "guessed": profile.lens_guessed},
            "learnt": _plain(profile.learnt) or None,
        },
        "lamps": {
            "driver": profile.lamp_driver,
            "count": profile.lamp_count,
            "infrared": profile.infrared,
            "rough": profile.rough,
            "distance_mm": _rounded(profile.distance_mm, 1),
            "unknowns": profile.unknowns or None,
            "ball_mm": _rounded(profile.ball_mm, 1),
            "options": dict(profile.lamp_options),
        },
        "light": _light_tables(profile.lights, profile.baseline_deg) if profile.lights else [],
        "desk": _plain(profile.desk) or None,
    }
    plain = _validated(tables).model_dump(mode="json", exclude_none=True)
    if not response.curve:
        del plain["webcam"]["curve"]
    if not profile.lights:
        del plain["light"]
    fresh: Any = tomlkit.item(plain)
    for light in fresh.get("light", ()):
        if "flat_field" in light:
            light["flat_field"].multiline(True)
    with suppress(ValueError):
        parse(earlier, profile.name)
        document = tomlkit.parse(earlier)
        _update(document, fresh)
        # A table that was written with dotted keys or braces does not always survive an edit.
        if tomllib.loads(edited := tomlkit.dumps(document)) == plain:
            return edited
    return _HEADING + tomlkit.dumps(fresh)


def _plain(value: Any) -> Any:
    """Tables and lists as TOML can hold them. It has no null, so such entries are left out."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items() if each is not None}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _update(old: Any, new: Any) -> None:
    """Change only the entries that differ, which leaves a person's comments and layout in place."""
    for key in old.keys() - new.keys():
        del old[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(old[key], value)
        elif key == "light" and len(old.get(key, ())) == len(value):
            for pair in zip(old[key], value, strict=True):
                _update(*pair)
        elif old.get(key) != value:
            old[key] = value


def _validated(tables: dict[str, Any]) -> _File:
    try:
        return _File.model_validate(tables)
    except ValidationError as error:
        # A misspelt key shows as two faults, of which the unknown key says more than the missing one.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        place = ".".join(str(key + 1) if isinstance(key, int) else key for key in fault["loc"])
        cause = "no such entry" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        raise ValueError(f"{place}: {cause}" if place else cause) from error


def _camera(lens: _Lens, size: tuple[int, int]) -> Camera:
    (fx, fy), (cx, cy) = lens.focal_px, lens.centre_px
    return Camera(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), np.array(lens.distortion), size)


def _lens_table(camera: Camera) -> dict[str, Any]:
    return {
        "focal_px": _rounded(camera.matrix.diagonal()[:2], 3),
        "centre_px": _rounded(camera.matrix[:2, 2], 3),
        "distortion": _rounded(camera.distortion.ravel(), 6),
    }


def _column(tables: list[_Light], key: str) -> Array | None:
    return None if getattr(tables[0], key) is None else np.array([getattr(table, key) for table in tables])


def _lights(tables: list[_Light], distance_mm: float | None) -> Lights:
    column = partial(_column, tables)
    directions, positions_mm = column("direction"), column("position_mm")
    if positions_mm is not None and distance_mm:
        implied = positions_mm + np.array([0, 0, distance_mm])
        directions = implied if directions is None else directions
        if (apart := degrees_between(directions, implied)).max() > _AGREEMENT_DEG:
            raise ValueError(
                f"light.{apart.argmax() + 1}: its direction disagrees with its position_mm and lamps.distance_mm; "
                "after changing those, delete every direction"
            )
    if directions is None:
        raise ValueError("each light needs a direction, or a position_mm together with lamps.distance_mm")
    directions = unit(directions)
    if np.linalg.matrix_rank(directions, rtol=0.01) < 3 or directions[:, 2].max() <= 0:
        raise ValueError("the lights lie in one plane with the subject or behind it, so normals cannot be solved")
    return Lights(directions, column("strength"), positions_mm, column("flat_field"))


def _light_tables(lights: Lights, baseline_deg: Array | None) -> list[dict[str, Any]]:
    columns = {
        "direction": _rounded(lights.directions, 5),
        "strength": _rounded(lights.strengths, 4),
        "position_mm": _rounded(lights.positions_mm, 1),
        "baseline_deg": _rounded(baseline_deg, 0),
        "flat_field": _rounded(lights.flat_field, 3),
    }
    return [{key: rows and rows[index] for key, rows in columns.items()} for index in range(len(lights))]


def _rounded(numbers: Any, decimals: int) -> Any:
    return None if numbers is None else np.round(np.asarray(numbers, float), decimals).tolist()
