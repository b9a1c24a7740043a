"""How ehrlake's own time and memory grow: with size, with odd shapes, and under a memory limit."""

import shutil

from tests.benchmarks.comparison import agree, cost, verdict
from tests.benchmarks.extracts import ALL_MEASUREMENTS, LAYOUTS, write_extract
from tests.benchmarks.measuring import EHRLAKE, best, command, function
from tests.benchmarks.twins import python_twin

_SIZES = {"Tiny": 300, "Usual": 5000, "Ten times": 50_000}
_QUERY = "SELECT domain, count(*), avg(value) FROM event GROUP BY domain"
_EXTRACT = ("extract lake --study all.toml -o cohort", "extract('lake', 'all.toml', 'cohort')")
_INGEST = ("ingest source --lake lake", "ingest('source', 'lake')")
_PROFILE = ("profile lake -o page.html", "profile('lake', 'page.html')")
_SEQUENCES = "extract lake --study next-heart-failure -o next"
_GRAPH = ("graph next -o graph.parquet", "graph('next', 'graph.parquet')")
_GRID = "evaluate next --representation counts --replicates 1 -o results"
_ON_SYNTHETIC = (
    ("synth source --persons {persons}", "synth('source', {persons})"),
    _INGEST,
    ("sql lake QUERY", f"Lake('lake').sql({_QUERY!r})"),
    _PROFILE,
    ("concepts lake heart", "concepts('lake', 'heart')"),
    (
        "extract lake --study diabetes-detection -o cohort",
        "extract('lake', 'diabetes-detection', 'cohort')",
    ),
    ("evaluate cohort -o results", "evaluate('cohort', 'results')"),
    ("export cohort -o meds", "export('cohort', 'meds')"),
    (_SEQUENCES, "extract('lake', 'next-heart-failure', 'next')"),
    _GRAPH,
    (
        "inject next --mechanism mnar --rate 0.5 -o thin",
        "inject('next', 'thin', mechanism='mnar', rate=0.5)",
    ),
    (_GRID, "evaluate('next', 'results', representation='counts', replicates=1)"),
)
_OUTPUTS = {"ingest": ["lake"], "evaluate": ["results"]}


def width(folder, scale):
    """Every command and its Python twin, at three sizes; ingest and extract for every layout."""
    sizes = {name: max(round(persons * scale), 300) for name, persons in _SIZES.items()}
    yield {"Command": "`--help`", "Cost": cost(best(command, EHRLAKE, "--help", folder=folder))}
    places = {name: _place(folder, name) for name in sizes}
    for line, twin in _ON_SYNTHETIC:
        yield _row(f"`{line}`".format(persons="N"), line, twin, places, sizes)
    for layout in LAYOUTS:
        places = {name: _place(folder, name) for name in sizes}
        for name, place in places.items():
            write_extract(place / "source", sizes[name], layout)
        for line, twin in (_INGEST, _EXTRACT):
            yield _row(f"`{line.split()[0]}`, {layout}", line, twin, places, sizes)


def shapes(folder, scale):
    """Shapes that nothing was tuned for, each at a tenth of its size too."""
    usual = (_INGEST[0], _PROFILE[0], _EXTRACT[0])
    for name, size, shape, lines in (
        ("shards", 5000, lambda size: {"persons": size, "shards": size}, usual),
        ("measurements", 5000, lambda size: {"persons": 5000, "tests": size}, usual),
        (
            "tokens",
            30_000,
            lambda size: {"persons": size // 2, "drugs": size},
            (_INGEST[0], _SEQUENCES, _GRAPH[0], f"{_GRID} --mechanism mar"),
        ),
        (
            "concepts",
            5_000_000,
            lambda size: {"persons": 1000, "unused_concepts": size},
            (*usual, "concepts lake finding"),
        ),
        ("events of one person", 1_000_000, lambda size: {"persons": 1, "readings": size}, usual),
        ("columns", 1000, None, ("evaluate table.csv --label label -o results",)),
    ):
        size = round(size * scale)
        places = {"A tenth": _place(folder, "tenth"), "Whole": _place(folder, "whole")}
        for place, part in zip(places.values(), (size // 10, size), strict=True):
            if shape:
                write_extract(place / "source", **shape(part))
            else:
                _write_table(place / "table.csv", part)
        for line in lines:
            costs = {part: cost(_run(line, place)) for part, place in places.items()}
            yield {"Shape": f"{size:,} {name}", "Command": f"`{line.split()[0]}`", **costs}


def large(folder, scale):
    """100 million measurements under a memory limit, and a tenth of them."""
    import pyarrow.parquet as pq

    for persons in (round(100_000 * scale), round(1_000_000 * scale)):
        place = _place(folder, "large")
        write_extract(place / "source", persons)
        runs = {
            f"`{line.split()[0]}`": _run(f"{line} --memory-limit 4GB", place)
            for line, _ in (_INGEST, _EXTRACT)
        }
        costs = {name: cost(measured) for name, measured in runs.items()}
        costs["Under 4 GB"] = verdict(all(each.megabytes < 4000 for each in runs.values()))
        features = pq.ParquetFile(place / "cohort/features.parquet")
        counts = [name for name in features.schema.names if name.endswith("_count")]
        counted = sum(features.read([name])[0].to_numpy().sum() for name in counts)
        agree("readings counted", counted, 100 * persons)
        yield {"Measurements": f"{100 * persons:,}", **costs}
        shutil.rmtree(place)


def _place(folder, name):
    place = folder / "growth" / name
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir(parents=True)
    (place / "all.toml").write_text(ALL_MEASUREMENTS)
    return place


def _run(line, place):
    words = [_QUERY if word == "QUERY" else word for word in line.split()]
    return command(EHRLAKE, *words, folder=place, fresh=_OUTPUTS.get(words[0], ()))


def _row(title, line, twin, places, sizes):
    row = {"Command (Python's seconds)": title}
    for name, place in places.items():
        call, fresh = twin.format(persons=sizes[name]), _OUTPUTS.get(line.split()[0], ())
        in_python = function(python_twin, call, folder=place, fresh=fresh)
        measured = _run(line.format(persons=sizes[name]), place)
        row[f"{sizes[name]:,} persons"] = f"{cost(measured)} ({in_python.seconds:.1f})"
    return row


def _write_table(path, columns):
    import numpy as np
    import pandas as pd

    from tests.benchmarks.arrays import gappy_table

    table = pd.DataFrame(gappy_table(5000, columns).round(3)).add_prefix("x")
    risk = table.iloc[:, -1].rank(pct=True) ** 3
    table.assign(label=(np.random.default_rng(0).random(5000) < risk).astype(int)).to_csv(
        path, index=False
    )
