"""Messages for other programs, kept until those have accepted them."""

import time
from datetime import UTC, datetime

from trilume.core.gallery.records import Outgoing
from trilume.core.gallery.storage import schema
from trilume.core.gallery.storage.database import Database

# A desk's own messages follow it to a corrected address, and to a renamed profile with the same address.
_ROUTE = "action = ? AND (desk = ? OR destination = ?)"

Route = tuple[str, str, str]
"""The `action`, `desk` and `destination` of an `Outgoing`."""


class Outbox:
    """The part of `Gallery` that keeps them. What they say is no concern of it, but they go with a removed person."""

    database: Database

    def put_outgoing(self, route: Route, message: str, person_id: int | None = None) -> int | None:
        """Returns its id once it is on the disk; or None, keeping nothing, if the person has just been removed."""
        action, desk, destination = route
        with self.database.transaction() as sql:
            if person_id is not None and not self.database.value("SELECT 1 FROM people WHERE id = ?", person_id):
                return None
            where = {"action": action, "desk": desk, "destination": destination}
            return schema.insert(sql, "outbox", time=time.time(), **where, person_id=person_id, message=message)

    def outgoing(self, route: Route | None = None, after: int = 0, limit: int | None = None) -> list[Outgoing]:
        """Those that wait, on one route or on all, the oldest first and from the first id above `after`."""
        rows = self.database.rows(
            "SELECT id, time, action, desk, destination, message FROM outbox "
            f"WHERE id > ? AND {_ROUTE if route else 1} ORDER BY id LIMIT ?",
            *(after, *(route or ()), -1 if limit is None else limit),
        )
        return [Outgoing(number, datetime.fromtimestamp(at, UTC), *rest) for number, at, *rest in rows]

    def discard_outgoing(self, *ids: int) -> None:
        """Erase messages that were delivered, or that nobody wants."""
        with self.database.transaction() as sql:
            sql.executemany("DELETE FROM outbox WHERE id = ?", [(each,) for each in ids])
