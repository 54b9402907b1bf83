"""`trilume calibrate delay` and `response`: how the camera answers light, in time and in tone."""

import re
from fractions import Fraction
from pathlib import Path

import click

from trilume.app.cli.calibrate.steps import Destination, images_argument, live_option, profile_option


@click.command()
@images_argument
@live_option
@profile_option
def delay(images: tuple[Path, ...], live: bool, profile: str | None) -> None:
    """Measure how many frames the camera lags behind the lamps.

    From files: the last frame that was read before a lamp was switched, then every frame after it, in order.
    """
    from trilume.calibration import calibrate_delay
    from trilume.core.captures import read_alike

    destination = Destination.of_step(profile, images, live)
    if live:
        with destination.guide() as guide:
            result = guide.delay()
    else:
        result = calibrate_delay([[image.pixels for image in read_alike(list(images))]])
    destination.deliver(result)


@click.command()
@images_argument
@click.option("--lit", metavar="LIST", help="The lamps that were on in each image, such as 0,1,2,1+2; 0 is none.")
@click.option("--exposures", metavar="LIST", help="Or each image's exposure time, such as 1/30,1/60,1/125.")
@live_option
@profile_option
def response(images: tuple[Path, ...], lit: str | None, exposures: str | None, live: bool, profile: str | None) -> None:
    """Measure the camera's tone curve.

    From files: a still scene, either under lamps alone and together at one exposure, or at several exposures.
    """
    from trilume.calibration import response_from_exposures, response_from_lamps
    from trilume.core.captures import read_alike, response_of

    destination = Destination.of_step(profile, images, live)
    if live:
        with destination.guide() as guide:
            return destination.deliver(guide.response())
    if bool(lit) == bool(exposures):
        raise click.UsageError("say what differs between the images, with either --lit or --exposures")
    stored = read_alike(list(images))
    frames, white = [image.pixels for image in stored], response_of(stored, "linear").white
    if lit:
        return destination.deliver(response_from_lamps(frames, _lamps(lit), white))
    return destination.deliver(response_from_exposures(frames, _times(exposures or ""), white))


def _lamps(text: str) -> list[set[int]]:
    try:
        return [{int(lamp) - 1 for lamp in word.split("+")} - {-1} for word in text.split(",")]
    except ValueError:
        raise click.BadParameter("it must be of the form 0,1,2,1+2", param_hint="--lit") from None


def _times(text: str) -> list[float]:
    words = [word.strip() for word in text.split(",")]
    if not all(re.fullmatch(r"\d*\.?\d+|\d+/0*[1-9]\d*", word) and len(word) < 20 for word in words):
        raise click.BadParameter("it must be of the form 1/30,1/60,0.008", param_hint="--exposures")
    return [float(Fraction(word)) for word in words]
