"""What a desk shows and does: the `[desk]` table of a rig profile."""

import os
from dataclasses import replace
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from trilume.core.devices.profile import Profile
from trilume.core.errors import InputError

LONGEST_DESK_TEXT = 200
LONGEST_PULSE_S = 60.0

_Text = Annotated[str, Field(max_length=LONGEST_DESK_TEXT)]
_When = Literal["match", "always"]


def _address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or len(url.split()) > 1:
        raise ValueError("give an address that starts with http:// or https://, with no spaces")
    return url


def _command(words: tuple[str, ...]) -> tuple[str, ...]:
    if not words or not words[0]:
        raise ValueError("name the program to run")
    return words


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SoundAction(_Table):
    """A rising chime for a match and a low note otherwise, or for a match the user's own WAV file."""

    when: _When = "always"
    file: str = ""


class DoorAction(_Table):
    """A relay that is closed for a while after a match, and never after anything else."""

    driver: Literal["relay", "firmata", "gpio"]
    port: str = ""
    number: Annotated[int, Field(ge=0, le=255)]
    """The relay's channel, or the pin."""
    seconds: Annotated[float, Field(gt=0, le=LONGEST_PULSE_S)] = 3.0


class ProgramAction(_Table):
    """A program and its arguments. The verdict goes to its standard input, never into its command line."""

    command: Annotated[tuple[str, ...], AfterValidator(_command)]
    when: _When = "match"


class PostAction(_Table):
    """An address that is sent the verdict."""

    url: Annotated[str, AfterValidator(_address)]
    when: _When = "match"


class DeskSettings(_Table):
    """By default a desk does nothing but show its verdict."""

    site: _Text = ""
    greeting: _Text = "Welcome"
    advice: _Text = "Please ask at the desk."
    """What a visitor who is not let in should do next."""
    sound: SoundAction | None = None
    door: DoorAction | None = None
    program: ProgramAction | None = None
    post: PostAction | None = None

    @classmethod
    def of(cls, profile: Profile) -> Self:
        """Those of a rig. Raises `InputError` with the entry that is wrong."""
        try:
            settings = cls.model_validate(profile.desk)
        except ValidationError as error:
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            cause = "no such entry" if fault["type"] == "extra_forbidden" else fault["msg"]
            place = ".".join(map(str, ("desk", *fault["loc"])))
            raise InputError(f"{place}: {cause.removeprefix('Value error, ')}") from error
        if settings.door:
            _check_wiring(settings.door, profile)
        return settings

    def applied(self, profile: Profile) -> Profile:
        """The profile with these settings."""
        return replace(profile, desk=self.model_dump(mode="json", exclude_defaults=True))


def _check_wiring(door: DoorAction, profile: Profile) -> None:
    """On a lamp's output, every flash would open the door."""
    from trilume.core.devices.drivers import LAMP_DRIVERS, lamp_options

    if door.driver != "gpio" and not door.port:
        raise InputError("desk.door.port: name the serial port of the door's relay")
    if profile.lamp_driver != door.driver:
        return
    lamps: dict[str, Any] = lamp_options(LAMP_DRIVERS[door.driver], profile.lamp_options)
    same_board = door.driver == "gpio" or os.path.realpath(lamps["port"]) == os.path.realpath(door.port)
    if same_board and door.number in lamps.get("pins", lamps.get("channels", ())):
        raise InputError(f"desk.door.number: {door.number} switches one of the lamps; give the door its own")
