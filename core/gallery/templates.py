"""The templates of each sample: a cache of what recognition makes from the frames."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from trilume.core.gallery.storage import schema
from trilume.core.gallery.storage.database import Database

_TEMPLATES_A_READ = 512


class Templates:
    """The part of `Gallery` that keeps templates, by kind. What they hold is no concern of it."""

    database: Database

    def kinds(self) -> list[str]:
        """The kinds of template that are stored."""
        return [row[0] for row in self.database.rows("SELECT name FROM kinds")]

    def templates(self, kind: str, after: int = 0) -> Iterator[tuple[int, int, bytes]]:
        """(sample id, person id, template) in rising order of sample id, from the first above `after`."""
        for batch in self.template_batches(kind, after):
            yield from zip(*batch, strict=True)

    def template_batches(
        self, kind: str, after: int = 0, until: float = math.inf
    ) -> Iterator[tuple[Sequence[int], Sequence[int], Sequence[bytes]]]:
        """The same as columns, up to the sample `until`; a few at a time, so that no lock is held meanwhile."""
        query = "SELECT sample_id, person_id, data, crc FROM {} WHERE sample_id BETWEEN ? + 1 AND ? ORDER BY 1 LIMIT ?"
        while rows := self._of_kind(kind, query, int(after), until, _TEMPLATES_A_READ):
            sample_ids, person_ids, templates, checksums = zip(*rows, strict=True)
            yield sample_ids, person_ids, list(map(self.database.verified, templates, checksums))
            after = sample_ids[-1]

    def template(self, kind: str, sample_id: int) -> bytes | None:
        """None where the sample has none of this kind."""
        rows = self._of_kind(kind, "SELECT data, crc FROM {} WHERE sample_id = ?", int(sample_id))
        return self.database.verified(*rows[0]) if rows else None

    def lacking(self, kind: str, after: int = 0) -> list[int]:
        """The ids above `after` of the samples that have no template of this kind."""
        everyone = "SELECT id FROM samples WHERE id > ?"
        rows = self._of_kind(kind, everyone + " AND NOT EXISTS (SELECT 1 FROM {} WHERE sample_id = samples.id)", after)
        return sorted(row[0] for row in (self.database.rows(everyone, after) if rows is None else rows))

    def put_templates(self, sample_id: int, templates: dict[str, bytes]) -> None:
        """Store rebuilt templates. Those of a sample that was removed meanwhile are dropped."""
        with self.database.transaction() as sql:
            if person_id := self.database.value("SELECT person_id FROM samples WHERE id = ?", int(sample_id)):
                schema.put_templates(sql, int(sample_id), person_id, templates)

    def keep_templates(self, kinds: Iterable[str]) -> None:
        """Erase the templates of every other kind. Writes nothing where there are none."""
        stale = set(self.kinds()).difference(kinds)
        if stale:
            with self.database.transaction() as sql:
                for kind, table in schema.template_tables(sql).items():
                    if kind in stale:
                        sql.execute(f"DROP TABLE {table}")
                        sql.execute("DELETE FROM kinds WHERE name = ?", (kind,))

    def _of_kind(self, kind: str, query: str, *values: object) -> list[Any] | None:
        with self.database.transaction(write=False) as sql:
            table = schema.template_tables(sql).get(kind)
            return sql.execute(query.format(table), values).fetchall() if table else None
