"""The reader's words for the names in the tables."""

from collections.abc import Iterable

from ehrlake.report.cells import Row

PAPER_METRICS = ["auroc", "balanced_accuracy", "precision", "recall", "f1"]
EVERYONE = "Everyone"

_METRICS = {
    "auroc": "AUROC",
    "f1": "F1",
    "brier_score": "Brier score",
    "between_group_entropy": "between-group entropy",
}
_COLUMNS = {"n_missing": "missing features", "age_band": "age"}
_IMPUTERS = {
    "none": "no imputation",
    "auto": "the automatically chosen imputer",
    "constant": "constant imputation",
    "mean": "mean imputation",
    "median": "median imputation",
    "ridge": "chained ridge imputation",
}
_MODELS = {
    "boosting": "gradient boosting",
    "logistic": "logistic regression",
    "forest": "a random forest",
    "network": "a neural network",
    "lasso": "lasso regression",
    "pdps": "cosine similarity (PDPS)",
    "given": "the predictions supplied",
}
_MECHANISMS = {
    "mcar": "MCAR",
    "mar": "MAR",
    "mnar": "MNAR",
    "random": "random removal",
    "graph": "graph cascades",
    "patterns": "copied patterns",
}
_REPAIRS = {
    "augment": "training on degraded copies",
    "recalibrate": "recalibration by missingness",
}
_SCENARIOS = {
    "train": "training records only",
    "both": "training and test records",
    "test": "test records only",
    "shift": "training and test records, at different rates",
}


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def metric(name: str) -> str:
    return _METRICS.get(name, name.replace("_", " "))


def column(name: str) -> str:
    """A group column, or an intersection of several."""
    parts = name.removeprefix("gap:").split("*")
    return " and ".join(_COLUMNS.get(part, part) for part in parts)


def division(name: str) -> str:
    """A way of dividing persons, as an item of a list."""
    if name == "n_missing":
        return "quintile of missing features"
    return "the intersection of " * ("*" in name) + column(name)


def heading(row: Row) -> str:
    """What a row's group is a group of; nothing for everyone."""
    return "" if row["group_by"] == "all" else capital(column(row["group_by"]))


def group(row: Row) -> str:
    return EVERYONE if row["group_by"] == "all" else str(row["group"])


def persons_of(row: Row) -> str:
    """A group, as a sentence names it."""
    if row["group_by"] == "n_missing":
        return f"persons with {row['group']} missing features"
    if row["group_by"] == "age_band" and row["group"][:1].isdigit():
        return f"persons aged {row['group']}"
    if row["group_by"].startswith("gap:"):
        return f"the {row['group']} group by {column(row['group_by'])}"
    return f"the group “{row['group']}” ({column(row['group_by'])})"


def imputer(name: str) -> str:
    return _IMPUTERS.get(name, f"the imputer {name}")


def model(name: str) -> str:
    return _MODELS.get(name, name)


def mechanism(name: str) -> str:
    return f"gap by {column(name)}" if name.startswith("gap:") else _MECHANISMS.get(name, name)


def repair(name: str) -> str:
    return _REPAIRS.get(name, name)


def in_order(mechanisms: Iterable[str]) -> list[str]:
    """Simplest first and gaps last, so that each keeps its colour from figure to figure."""
    return sorted(mechanisms, key=lambda name: [*_MECHANISMS, name].index(name))


def scenario(name: str, short: bool = False) -> str:
    """The records that a scenario removes from."""
    return {"train": "training"}.get(name, name) if short else _SCENARIOS[name]
