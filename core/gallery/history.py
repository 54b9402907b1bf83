"""The log of enrolments, removals and decisions that a gallery keeps inside itself."""

from __future__ import annotations

import time
from datetime import UTC, datetime
from threading import Timer
from typing import TYPE_CHECKING

from trilume.core.errors import GalleryError, InputError
from trilume.core.gallery.database import Database
from trilume.core.gallery.records import Event
from trilume.core.gallery.schema import rewrite

if TYPE_CHECKING:
    from sqlcipher3 import Connection

    from trilume.core.recognition.decision import Decision

MAX_RETENTION_DAYS = 36_500
_DAY_SECONDS = 86_400
_WRITE_AFTER_SECONDS = 1.0
_EXPIRED = f"time <= ? - {_DAY_SECONDS} * (SELECT retention_days FROM state)"

_Row = tuple[float, str, int | None, float | None, bool | None, str | None]


class History:
    """Decisions are written together, within a second: a commit waits longer for the disk than a match takes."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[_Row] = []
        self._timer: Timer | None = None
        self._failed = False

    def record(self, decision: Decision) -> None:
        """Log a decision. Raises `GalleryError` while earlier ones cannot be written."""
        score = float(decision.candidates[0].score) if decision.candidates else None
        # Other reasons can hold a file's or a person's name, which a removal would not find.
        reason = decision.reason if decision.verdict in ("spoof", "retake") else None
        person_id = int(decision.match.person_id) if decision.match else None
        with self._database.connection():
            if self._failed:
                self.flush()
            self._waiting.append((time.time(), decision.verdict, person_id, score, bool(decision.live), reason))
            if self._timer is None:
                # Not a daemon, so that a program that never closes the gallery still writes before it ends.
                self._timer = Timer(_WRITE_AFTER_SECONDS, self._flush_in_background)
                self._timer.daemon = False
                self._timer.start()

    def note(self, sql: Connection, kind: str, person_id: int | None = None) -> None:
        """Log a change, in the transaction that makes it."""
        _insert(sql, [(time.time(), kind, person_id, None, None, None)])

    def flush(self) -> None:
        """Write the decisions that are waiting."""
        with self._database.lock:
            if self._waiting:
                with self._database.transaction() as sql:
                    _insert(sql, self._waiting)
            self._waiting, self._failed = [], False

    def events(self, offset: int, limit: int | None, person_id: int | None) -> list[Event]:
        """The newest first."""
        self.flush()
        rows = self._database.rows(
            "SELECT time, kind, person_id, name, score, live, reason FROM history "
            f"LEFT JOIN people ON people.id = person_id WHERE NOT ({_EXPIRED}) AND (? IS NULL OR person_id = ?) "
            "ORDER BY time DESC, history.id DESC LIMIT ? OFFSET ?",
            *(time.time(), person_id, person_id, -1 if limit is None else limit, offset),
        )
        return [
            Event(datetime.fromtimestamp(at, UTC), kind, who, name, score, live if live is None else bool(live), reason)
            for at, kind, who, name, score, live, reason in rows
        ]

    def set_retention(self, days: int) -> None:
        """Keep events for `days`, and erase older ones now."""
        if not 0 <= days <= MAX_RETENTION_DAYS:
            raise InputError(f"the retention must be from 0 to {MAX_RETENTION_DAYS} days, not {days}")
        with self._database.transaction() as sql:
            sql.execute("UPDATE state SET retention_days = ?", (days,))
            _insert(sql, [])
            rewrite(sql, "history")

    def expire(self) -> None:
        """Erase the events that have outlived the retention."""
        if self._database.value(f"SELECT 1 FROM history WHERE {_EXPIRED} LIMIT 1", time.time()):
            with self._database.transaction() as sql:
                _insert(sql, [])

    def close(self) -> None:
        """Write what is waiting, and leave no thread behind."""
        if timer := self._timer:
            timer.cancel()
            timer.join()
        try:
            self.flush()
        finally:
            self._waiting, self._timer = [], None

    def _flush_in_background(self) -> None:
        with self._database.lock:
            try:
                self.flush()
            except GalleryError:
                self._failed = True  # The next `record` or `close` tries again, and has a caller to tell.
            self._timer = None


def _insert(sql: Connection, rows: list[_Row]) -> None:
    # Someone may have been removed since they were matched.
    sql.executemany(
        "INSERT INTO history SELECT NULL, ?1, ?2, ?3, ?4, ?5, ?6 WHERE ?3 IS NULL OR ?3 IN (SELECT id FROM people)",
        rows,
    )
    sql.execute(f"DELETE FROM history WHERE {_EXPIRED}", (time.time(),))
