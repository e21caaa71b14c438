"""The address of each page. Names are quoted here and nowhere else."""

from urllib.parse import quote, urlencode


def at(path: str, name: str = "", /, **query: object) -> str:
    """Blank values are left out of the query."""
    given = urlencode({key: value for key, value in query.items() if value}, errors="replace")
    return f"{path}{quote(name, errors='replace')}{given and '?'}{given}"


def simulation(name: str, /, **query: object) -> str:
    return saved("simulation", name, **query)


def suite(name: str, /, **query: object) -> str:
    return saved("suite", name, **query)


def saved(kind: str, name: str, /, **query: object) -> str:
    return at(f"/{kind}/", name, **query)


def repair(kind: str, name: str, /) -> str:
    return at(f"/repair/{kind}/", name)


def run(run_id: str, /, **query: object) -> str:
    return at("/runs/", run_id, **query)


def result(run_id: str, name: str, /, **query: object) -> str:
    return at(f"{run(run_id)}/simulation/", name, **query)


def trial(run_id: str, name: str, index: int, /, **query: object) -> str:
    return at(f"{run(run_id)}/trial/{index + 1}/", name, **query)
