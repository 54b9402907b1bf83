"""Who was there, day by day: read from the history's live matches at the rig and its manual check-ins."""

from __future__ import annotations

import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import islice

from trilume.core.errors import InputError
from trilume.core.gallery.history import Row, check_retention, oldest_kept
from trilume.core.gallery.people import People
from trilume.core.gallery.records import Direction, Expiring, Presence

# Format 1 logged a saved folder exactly like a person at the desk, so its matches have no source and do not count.
PRESENT = "(source = 'rig' AND kind = 'match' AND live OR source = 'manual' AND person_id NOT NULL) AND struck IS NOT 1"
_CLOCK_SLACK_SECONDS = 60


class Attendance(People):
    """The part of `Gallery` that tells who came. Days are those of this machine's time zone."""

    def check_in(self, person_id: int, at: datetime | None = None) -> None:
        """Note by hand that someone is here, or was at an earlier time; one without a zone is local."""
        with self.database.transaction():
            seconds, person = self._checked_time(at), self.person(person_id)
            if bar := person.barred(date.fromtimestamp(seconds) if at else None):
                raise InputError(f"{person.name} cannot be checked in: {bar}")
            self._write([Row(seconds, "checked in", person.id, source="manual", direction="in")])

    def check_out(self, person_id: int, at: datetime | None = None) -> None:
        """Note by hand that someone has left, whether or not they may come in again."""
        with self.database.transaction():
            seconds, person = self._checked_time(at), self.person(person_id)
            self._write([Row(seconds, "checked out", person.id, source="manual", direction="out")])

    def correct(
        self,
        event_id: int,
        *,
        person_id: int | None = None,
        at: datetime | None = None,
        direction: Direction | None = None,
    ) -> None:
        """Strike out a mistaken entry of the attendance, and log that. The entry stays in the history, marked.

        Given another person, time or direction, an entry by hand that differs in those takes its place.
        """
        self.flush()
        with self.database.transaction() as sql:
            event = self.event(event_id)
            if not self.database.value(f"SELECT 1 FROM history WHERE id = ? AND {PRESENT}", event.id):
                raise InputError(f"entry {event.id} {'is struck out already' if event.struck else 'is no attendance'}")
            assert event.person_id is not None
            sql.execute("UPDATE history SET struck = 1 WHERE id = ?", (event.id,))
            rows, outcome = [], "struck out"
            if person_id is not None or at or direction:
                who, way = (
                    self.person(event.person_id if person_id is None else person_id),
                    direction or event.direction,
                )
                kind, seconds = "checked out" if way == "out" else "checked in", self._checked_time(at or event.time)
                rows.append(Row(seconds, kind, who.id, source="manual", entrance=event.entrance, direction=way))
                outcome = f"replaced by entry {self.last_event_id() + 1}"
            reason = f"entry {event.id}, of {event.time.astimezone():%Y-%m-%d %H:%M}, was {outcome}"
            self._write([*rows, Row(time.time(), "corrected", event.person_id, reason=reason)])

    def _checked_time(self, at: datetime | None) -> float:
        now = time.time()
        if at and at.year <= 1970:
            raise InputError(f"{at.date()} is too long ago")
        seconds = at.timestamp() if at else now
        if seconds > now + _CLOCK_SLACK_SECONDS:
            raise InputError("a check-in cannot lie in the future")
        if seconds <= self._oldest_kept(now):
            raise InputError(f"the history is kept for {self.retention_days()} days, so this would not be kept")
        return seconds

    def let_in(
        self, person_id: int | None = None, direction: Direction | None = None, entrance: str | None = None
    ) -> None:
        """Note that the operator opens the door: for a member, which counts as attendance, or for a guest.

        A barred member is refused, except at a door that only leads out.
        """
        with self.database.transaction():
            if person_id is not None and (bar := (person := self.person(person_id)).barred()) and direction != "out":
                raise InputError(f"{person.name} cannot be let in: {bar}")
            self._write(
                [Row(time.time(), "let in", person_id, source="manual", entrance=entrance, direction=direction)]
            )

    def expiring(self, days: int | None) -> Expiring:
        """What a retention of so many days would erase now."""
        check_retention(days)
        self.flush()
        now = time.time()
        events, visits = self.database.rows(
            f"SELECT count(*), count(*) FILTER (WHERE {PRESENT}) FROM history WHERE time > ? AND time <= ?",
            *(self._oldest_kept(now), oldest_kept(now, days)),
        )[0]
        return Expiring(events, visits)

    def attendance(
        self,
        since: date | None = None,
        until: date | None = None,
        *,
        person_id: int | None = None,
        limit: int | None = None,
    ) -> list[Presence]:
        """One entry for each person and day, both ends included: the latest day first, and in it the last seen."""
        self.flush()
        return list(islice(self._presences(since, until, person_id), limit))

    def present(self) -> list[Presence]:
        """Who has been seen today, the last seen first."""
        today = date.fromtimestamp(time.time())
        return self.attendance(today, today)

    def _presences(self, since: date | None, until: date | None, person_id: int | None) -> Iterator[Presence]:
        """A day at a time: each is one short read, of the right length where the clocks change."""
        whose = "" if person_id is None else f"AND person_id = {int(person_id)}"
        seen = f"FROM history WHERE time >= ? AND time < ? AND {PRESENT} {whose}"
        start = max(self._oldest_kept(time.time()), midnight_of(since or date.min))
        end = midnight_of(until or date.max, days_on=1)
        while (latest := self.database.value(f"SELECT time {seen} ORDER BY time DESC LIMIT 1", start, end)) is not None:
            day = date.fromtimestamp(latest)
            midnight = min(midnight_of(day), latest)
            rows = self.database.rows(
                "SELECT id, name, number, first, last, times, manual FROM (SELECT person_id, min(time) AS first, "
                f"max(time) AS last, count(*) AS times, max(source = 'manual') AS manual {seen} GROUP BY +person_id) "
                "JOIN people ON id = person_id ORDER BY last DESC, id",
                *(max(start, midnight), end),
            )
            for who, name, number, first, last, times, manual in rows:
                span = datetime.fromtimestamp(first, UTC), datetime.fromtimestamp(last, UTC)
                yield Presence(day, who, name, number, *span, times, bool(manual))
            end = midnight


def midnight_of(day: date, days_on: int = 0) -> float:
    # Not every system has local times outside these years, and no history has entries there.
    day = min(max(day, date(1971, 1, 1)), date(2999, 1, 1)) + timedelta(days_on)
    return datetime(day.year, day.month, day.day).timestamp()
