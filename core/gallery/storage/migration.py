"""Opening a file of format 1."""

from trilume.core.gallery.storage.database import Database
from trilume.core.gallery.storage.schema import ADDED_COLUMNS, TO_FORMAT_2, VERSION


def migrate(database: Database) -> None:
    """Bring the file up to date in one transaction, so that a kill leaves it whole in one format or the other."""
    if _is_old(database):
        with database.transaction() as sql:
            if _is_old(database):  # Another program may have done it during the wait for the lock.
                for statement in TO_FORMAT_2:
                    sql.execute(statement)


def show_as_current(database: Database) -> None:
    """Have a file that was not brought up to date read as if it had been, through views in memory."""
    with database.transaction(write=False) as sql:
        if _is_old(database):
            database.read_only = True
            for table, added in ADDED_COLUMNS.items():
                held = [row[1] for row in sql.execute(f"PRAGMA main.table_info({table})")]
                columns = ", ".join([*held, *(f"NULL AS {column}" for column in added)])
                sql.execute(f"CREATE TEMP VIEW {table} AS SELECT {columns} FROM main.{table}")


def _is_old(database: Database) -> bool:
    return database.value("PRAGMA user_version") < VERSION
