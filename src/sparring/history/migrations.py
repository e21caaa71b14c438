"""The history file's schema. A step's number is its position; a released step never changes."""

APPLICATION_ID = 0x53504152  # "SPAR"

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # `header` is the Run without its simulations and config, so that listing reads little.
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            status TEXT NOT NULL,
            header BLOB NOT NULL
        )""",
        """CREATE TABLE plans (
            run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
            config BLOB NOT NULL,
            options BLOB NOT NULL,
            simulations BLOB NOT NULL
        )""",
        """CREATE TABLE results (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            name TEXT NOT NULL,
            position INTEGER NOT NULL,
            saved INTEGER NOT NULL,
            outcome TEXT NOT NULL,
            passed INTEGER NOT NULL,
            settled INTEGER NOT NULL,
            body BLOB NOT NULL,
            UNIQUE (run, name)
        )""",
        "CREATE INDEX results_by_name ON results (name, run, outcome, passed, settled) WHERE saved",
        """CREATE TABLE trials (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            name TEXT NOT NULL,
            position INTEGER NOT NULL,
            outcome TEXT NOT NULL,
            body BLOB NOT NULL,
            UNIQUE (run, name, position)
        )""",
    ),
)
