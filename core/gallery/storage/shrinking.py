"""Giving back the room of erased frames, in a file that began as format 1. Newer ones do that at every commit."""

from contextlib import closing

from trilume.core.gallery.storage.database import Database, connect
from trilume.core.gallery.storage.drafts import scratch_beside

# Rewriting a large file keeps everyone else waiting, so it is not done for one person among thousands.
_WORTHWHILE_SHARE = 0.1


def shrink(database: Database) -> None:
    """Write the file afresh, as one that shrinks by itself, if enough of it is unused. A kill undoes it."""
    with database.connection() as sql:
        shrinks, free, pages = (database.value(f"PRAGMA {n}") for n in ("auto_vacuum", "freelist_count", "page_count"))
        if shrinks or not database.path or free < _WORTHWHILE_SHARE * pages:
            return
        # A plain VACUUM would hold the whole gallery in memory, or put it in the system's temporary folder. Copying
        # back into the same file keeps it open for other programs; the lock stays, so that none writes in between.
        sql.execute("PRAGMA locking_mode = EXCLUSIVE")
        try:
            sql.execute("BEGIN EXCLUSIVE")
            sql.execute("COMMIT")
            if database.damaged_pages():  # The copy would sign them afresh.
                return
            with scratch_beside(database.path) as draft:
                sql.execute("PRAGMA auto_vacuum = FULL")
                sql.execute("VACUUM INTO ?", (str(draft),))
                with closing(connect(draft, database.key)) as compact:
                    compact.backup(sql)
        finally:
            sql.execute("PRAGMA locking_mode = NORMAL")
            sql.execute("SELECT * FROM state").fetchall()  # The lock goes with the next read.
