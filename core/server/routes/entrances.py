"""What paired entrances ask. These are the only requests that count as visits."""

import time

from fastapi import APIRouter, HTTPException, Request

from trilume.core.captures.capture import Capture
from trilume.core.faces.examination import Examination, examine
from trilume.core.gallery.records import Direction
from trilume.core.recognition.decision import Decision
from trilume.core.server import limits
from trilume.core.server.guard import TheOwner, needs, unauthorised
from trilume.core.server.messages import Refusal, Ruling, Welcome
from trilume.core.server.owner import Owner
from trilume.core.server.routes.shared import upload_of, with_upload
from trilume.core.server.uploads import source_in
from trilume.core.workflows.desk.identifier import Identifier

router = APIRouter(prefix="/v1/entrance", tags=["entrances"])

_ENTRANCES = [needs("entrance")]
# What is left of an entrance's patience is for the search, the disk and the way back.
_LATEST_SEARCH_S = limits.VERDICT_S - 1


@router.post("/pairing", dependencies=[needs("pairing")])
def pair_entrance(owner: TheOwner, request: Request) -> Welcome:
    """Exchange the secret of a pairing code, sent as the token, for an entrance's own token. It works once."""
    if (token := owner.gallery.redeem_pairing(request.state.secret)) is None:
        raise unauthorised()
    return Welcome(name=request.state.token.name, token=token)


@router.get("", dependencies=_ENTRANCES, status_code=204)
async def check_entrance() -> None:
    """Whether the owner is there, and still takes this entrance."""


@router.post("/captures", dependencies=_ENTRANCES, openapi_extra=upload_of("application/zip"))
async def judge_capture(owner: TheOwner, direction: Direction, request: Request) -> Ruling:
    """The verdict on whoever is at the entrance now. The owner examines the frames itself."""

    def check_time() -> None:
        # The entrance has given up, so its door stays shut, and nobody may be logged as having come in.
        if time.monotonic() - request.state.began_s > _LATEST_SEARCH_S:
            raise HTTPException(503, "it is too busy to answer in time")

    def judge(body: bytes) -> Ruling:
        check_time()
        if not isinstance(capture := source_in(body), Capture):
            raise HTTPException(422, "a photo cannot show that a face is live")
        seen = examine(capture)
        owner.recogniser.refresh()
        check_time()
        return _ruling(owner, request, direction, seen)

    return await with_upload(request, judge)


@router.post("/refusals", dependencies=_ENTRANCES)
def log_refusal(owner: TheOwner, direction: Direction, refusal: Refusal, request: Request) -> Ruling:
    """Log a spoof or a poor capture, whose frames the entrance has no need to send."""
    return _ruling(owner, request, direction, Decision(refusal.verdict, live=refusal.live, reason=refusal.reason))


@router.post("/openings", dependencies=_ENTRANCES, status_code=204)
def log_opening(owner: TheOwner, direction: Direction, request: Request) -> None:
    """Log that the entrance's operator opened its door. An entrance has no list of members, so this names nobody."""
    owner.gallery.let_in(None, direction, request.state.token.name)


def _ruling(owner: Owner, request: Request, direction: Direction, seen: Examination | Decision) -> Ruling:
    visit = Identifier(owner.recogniser, owner.settings, None, request.state.token.name, direction).admit(seen)
    owner.gallery.flush()  # No door opens for a visit that a kill could still take out of the attendance.
    return Ruling.of(visit)
