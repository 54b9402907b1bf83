"""The tables of a gallery, and how rows leave them without a trace.

`secure_delete` zeroes a deleted row, but not the stale copies that SQLite left behind when it moved the row between
pages. So frames and templates go in tables whose rows never move: they are only appended, and emptied in place of
being deleted. The other tables are small, and are written afresh after a removal.
"""

from __future__ import annotations

from typing import TYPE_CHECKING
from zlib import crc32

if TYPE_CHECKING:
    from sqlcipher3 import Connection

VERSION = 2
DEFAULT_RETENTION_DAYS = 90

# Times are seconds since 1970. People lie in the order in which they are listed, so a page is one short read.
_FORMAT_1 = f"""
CREATE TABLE state (
    people INTEGER NOT NULL, last_person_id INTEGER NOT NULL, additions INTEGER NOT NULL, removals INTEGER NOT NULL,
    retention_days INTEGER NOT NULL
);
INSERT INTO state VALUES (0, 0, 0, 0, {DEFAULT_RETENTION_DAYS});
CREATE TABLE people (
    folded TEXT, id INTEGER UNIQUE, name TEXT NOT NULL, consent TEXT NOT NULL, enrolled REAL NOT NULL,
    samples INTEGER NOT NULL, PRIMARY KEY (folded, id)
) WITHOUT ROWID;
CREATE TABLE samples (
    id INTEGER PRIMARY KEY AUTOINCREMENT, person_id INTEGER NOT NULL, photo INTEGER NOT NULL, poor TEXT,
    taken REAL NOT NULL
);
CREATE INDEX samples_by_person ON samples (person_id);
CREATE TABLE files (slot INTEGER PRIMARY KEY, sample_id INTEGER, name TEXT, crc INTEGER, data BLOB);
CREATE INDEX files_by_sample ON files (sample_id, name);
CREATE TABLE kinds (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE history (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, person_id INTEGER, score REAL, live INTEGER,
    reason TEXT
);
CREATE INDEX history_by_time ON history (time);
"""
# What format 2 adds. In an older row, every one of these columns is NULL.
ADDED_COLUMNS = {
    "people": {"number": "TEXT", "suspended": "INTEGER", "ends": "TEXT"},
    "samples": {"pose": "TEXT", "sitting": "TEXT", "digest": "BLOB", "origin": "BLOB"},
    "history": {"source": "TEXT"},
}
TO_FORMAT_2 = (
    *(
        f"ALTER TABLE {table} ADD COLUMN {column} {kind}"
        for table, columns in ADDED_COLUMNS.items()
        for column, kind in columns.items()
    ),
    "CREATE UNIQUE INDEX people_by_number ON people (number COLLATE NOCASE) WHERE number NOT NULL",
    "CREATE INDEX history_by_person ON history (person_id, time) WHERE person_id NOT NULL",
    "PRAGMA user_version = 2",
)


def create(sql: Connection) -> None:
    """Make the tables in an empty file, by the steps that bring an old one up to date, so the two cannot differ."""
    # The file gives back the room of whatever is erased. That can be chosen only before the first table.
    sql.executescript(f"PRAGMA auto_vacuum = FULL; BEGIN; {_FORMAT_1} {'; '.join(TO_FORMAT_2)}; COMMIT;")


def insert(sql: Connection, table: str, **values: object) -> int:
    """Add a row, and return its row id."""
    statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return sql.execute(statement, tuple(values.values())).lastrowid


def template_tables(sql: Connection) -> dict[str, str]:
    """The table of each kind of template. With one each, a scan of one kind reads no other."""
    return {name: f"templates_{int(number)}" for number, name in sql.execute("SELECT id, name FROM kinds")}


def put_files(sql: Connection, sample_id: int, files: dict[str, bytes]) -> None:
    """Store the files of a new sample."""
    rows = [(sample_id, name, crc32(data), data) for name, data in files.items()]
    sql.executemany("INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", rows)


def put_templates(sql: Connection, sample_id: int, person_id: int, templates: dict[str, bytes]) -> None:
    """Store a sample's templates, in place of any of the same kinds."""
    tables = template_tables(sql)
    for kind, data in templates.items():
        table = tables.get(kind) or _new_template_table(sql, kind)
        _empty(sql, table, sample_id)
        sql.execute(f"INSERT INTO {table} VALUES (NULL, ?, ?, ?, ?)", (sample_id, person_id, crc32(data), data))


def erase_sample(sql: Connection, sample_id: int) -> None:
    """Remove a sample with its files and templates."""
    for table in ("files", *template_tables(sql).values()):
        _empty(sql, table, sample_id)
    sql.execute("DELETE FROM samples WHERE id = ?", (sample_id,))


def rewrite(sql: Connection, *tables: str) -> None:
    """Write tables and their indexes afresh, zeroing every page that they held."""
    for table in tables:
        # Built afterwards, an index is sorted once: with a year of history, several times quicker.
        query = "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? AND sql NOT NULL"
        indexes = sql.execute(query, (table,)).fetchall()
        for name, _ in indexes:
            sql.execute(f"DROP INDEX {name}")
        sql.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
        sql.execute(f"DELETE FROM {table}")
        sql.execute(f"INSERT INTO {table} SELECT * FROM kept")
        sql.execute("DROP TABLE kept")
        for _, statement in indexes:
            sql.execute(statement)


def _new_template_table(sql: Connection, kind: str) -> str:
    table = f"templates_{sql.execute('INSERT INTO kinds (name) VALUES (?)', (kind,)).lastrowid}"
    columns = "slot INTEGER PRIMARY KEY, sample_id INTEGER UNIQUE, person_id INTEGER, crc INTEGER, data BLOB"
    sql.execute(f"CREATE TABLE {table} ({columns})")
    return table


def _empty(sql: Connection, table: str, sample_id: int) -> None:
    label = "name" if table == "files" else "person_id"
    sql.execute(
        f"UPDATE {table} SET (sample_id, {label}, crc, data) = (NULL, NULL, NULL, NULL) WHERE sample_id = ?",
        (sample_id,),
    )
