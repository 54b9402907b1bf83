"""A desk with no gallery, whose verdicts come from the owner."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import httpx
from pydantic import ValidationError

from trilume.core.captures.capture import Capture
from trilume.core.errors import DeviceError
from trilume.core.faces.examination import Examination
from trilume.core.gallery.records import Direction
from trilume.core.recognition.decision import Decision
from trilume.core.server.limits import VERDICT_S
from trilume.core.server.messages import Ruling
from trilume.core.server.pairing import Pairing, client_for
from trilume.core.server.uploads import zipped
from trilume.core.workflows.desk.first_visits import head_of
from trilume.core.workflows.desk.visit import Visit

_CHECK_EVERY_S = 2.0


class Entrance:
    """A `Judge` for `CheckIn`. It keeps no face and no name, and without the owner's word every verdict is `error`.

    It asks for the owner all the time. `report` is called from any thread when that changes: with the reason why the
    door stays shut, or with None when the owner answers.
    """

    def __init__(self, pairing: Pairing, direction: Direction, report: Callable[[str | None], object]) -> None:
        self.pairing, self.direction, self._report = pairing, direction, report
        self._client = client_for(pairing.address, pairing.certificate, pairing.token)
        self._told: str | None = ""
        self._telling, self._closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, name="trilume-entrance", daemon=True)
        self._thread.start()

    def admit(self, seen: Examination | Decision) -> Visit:
        """The owner's verdict. Only the head's surroundings are sent, and only of a sound capture."""
        if isinstance(seen, Examination) and seen.verdict is None:
            head = head_of(seen)
            assert isinstance(head, Capture)
            try:
                return self._ruling("captures", content=zipped(head), headers={"Content-Type": "application/zip"})
            except DeviceError as error:
                return Visit(Decision("error", reason=str(error)), "rig")
        own = seen if isinstance(seen, Decision) else Decision(seen.verdict or "error", (), seen.live, seen.reason)
        with suppress(DeviceError):  # It is reported, and this verdict opens nothing either way.
            self._ruling("refusals", json={"verdict": own.verdict, "live": own.live, "reason": own.reason})
        return Visit(own, "rig")

    def log_opening(self) -> None:
        """Have the owner log that the operator opened the door. Raises `DeviceError`."""
        self._ask("POST", "/v1/entrance/openings", params={"direction": self.direction})

    def close(self) -> None:
        """Stop asking."""
        self._closing.set()
        self._thread.join()
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ruling(self, subject: str, **body: Any) -> Visit:
        answer = self._ask("POST", f"/v1/entrance/{subject}", params={"direction": self.direction}, **body)
        try:
            return Ruling.model_validate_json(answer).visit()
        except ValidationError:
            raise self._fault("is not understood; use the same version of Trilume on both") from None

    def _watch(self) -> None:
        while not self._closing.is_set():
            with suppress(DeviceError):
                self._ask("GET", "/v1/entrance")
            self._closing.wait(_CHECK_EVERY_S)

    def _ask(self, method: str, path: str, **parts: Any) -> bytes:
        began_s = time.monotonic()
        try:
            answer = self._client.request(method, path, **parts)
        except httpx.HTTPError as error:
            changed = "CERTIFICATE_VERIFY_FAILED" in str(error)
            raise self._fault("has another certificate; pair again" if changed else "cannot be reached") from error
        if time.monotonic() - began_s > VERDICT_S:
            raise self._fault("answered too late")
        if answer.status_code == httpx.codes.UNAUTHORIZED:
            raise self._fault("no longer knows this entrance; pair again")
        if not answer.is_success:
            detail = answer.reason_phrase
            with suppress(ValueError, LookupError, TypeError):
                detail = answer.json()["detail"]
            raise self._fault(f"refused: {detail}")
        self._tell(None)
        return answer.content

    def _fault(self, cause: str) -> DeviceError:
        self._tell(words := f"the door stays shut, since the owner at {self.pairing.address} {cause}")
        return DeviceError(words)

    def _tell(self, problem: str | None) -> None:
        with self._telling:
            if problem != self._told:
                self._told = problem
                self._report(problem)
