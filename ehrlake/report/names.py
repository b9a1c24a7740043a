"""The reader's words for the names in the tables."""

from typing import NamedTuple

from ehrlake.catalogue import GROUP_ORDER
from ehrlake.experiment.analysis.tables import ALL, N_MISSING
from ehrlake.report.rows import Row

PAPER_METRICS = ["auroc", "balanced_accuracy", "precision", "recall", "f1"]
GAP = "gap:"


class Words(NamedTuple):
    """A method's term in the field, for tables and figures, and what it is in plain words."""

    term: str
    plain: str


_METRICS = {
    "auroc": "AUROC",
    "f1": "F1",
    "brier_score": "Brier score",
    "between_group_entropy": "between-group entropy",
}
_COLUMNS = {N_MISSING: "missing features", "age_band": "age"}
_PERSONS = {
    "sex": "{} persons",
    "race": "{} persons",
    "insurance": "persons with {} insurance",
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
_IMPUTERS = {
    "none": Words("no imputation", "leaving them blank"),
    "auto": Words("the automatically chosen imputer", "the automatic choice"),
    "constant": Words("constant imputation", "filling in a constant"),
    "mean": Words("mean imputation", "filling in the mean"),
    "median": Words("median imputation", "filling in the median"),
    "ridge": Words("chained ridge imputation", "estimating them from other values"),
}
_MECHANISMS = {
    "mcar": Words("MCAR", "loss by chance (MCAR)"),
    "mar": Words("MAR", "loss tied to a person's group (MAR)"),
    "mnar": Words("MNAR", "loss tied to what it hides (MNAR)"),
    "random": Words("random removal", "random loss for everyone"),
    "graph": Words("graph cascades", "joint loss of related events"),
    "patterns": Words("copied patterns", "loss in the table's own patterns"),
}
_REPAIRS = {
    "augment": Words("training on degraded copies", "training on thinned copies of the records"),
    "recalibrate": Words("recalibration by missingness", "adjusting risks for how much is missing"),
}
_SCENARIOS = {
    "train": "training records only",
    "both": "training and test records",
    "test": "test records only",
    "shift": "training and test records, at different rates",
}
SPLITS = {ALL: "Everyone", "train": "Training", "test": "Test"}


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def spaced(name: str) -> str:
    """A snake-case name as words."""
    return name.replace("_", " ")


def metric(name: str) -> str:
    return _METRICS.get(name, spaced(name))


def metric_title(name: str) -> str:
    return capital(metric(name))


def column(name: str) -> str:
    """A group column, an intersection of several, or the column that a gap divides."""
    parts = name.removeprefix(GAP).split("*")
    return " and ".join(_COLUMNS.get(part, part) for part in parts)


def heading(row: Row) -> str:
    """What a row's group is a group of; nothing for everyone."""
    return "" if row["group_by"] == ALL else capital(column(row["group_by"]))


def group(row: Row) -> str:
    return "Everyone" if row["group_by"] == ALL else str(row["group"])


def group_cells(row: Row) -> list[str]:
    """The cells under "By" and "Group"."""
    return [heading(row), group(row)]


def persons(group_by: str, name: str) -> str:
    """A group, as a sentence names it."""
    if group_by == "age_band" and name[:1].isdigit():
        return f"persons aged {name}"
    if group_by in _PERSONS and name in GROUP_ORDER[group_by]:
        return _PERSONS[group_by].format(name)
    return f"persons with {column(group_by)} “{name}”"


def persons_of(row: Row) -> str:
    return persons(row["group_by"], row["group"])


def model(name: str) -> str:
    return _MODELS.get(name, name)


def imputer(name: str) -> Words:
    return _IMPUTERS.get(name, Words(f"the imputer {name}", f"the imputer {name}"))


def mechanism(name: str) -> Words:
    if name.startswith(GAP):
        return Words(f"gap by {column(name)}", f"loss that is unequal by {column(name)}")
    return _MECHANISMS.get(name, Words(name, name))


def mechanism_title(name: str) -> str:
    return capital(mechanism(name).term)


def repair(name: str) -> Words:
    return _REPAIRS[name]


def scenario(name: str) -> str:
    """The records that a scenario removes from."""
    return _SCENARIOS[name]


def short_scenario(name: str) -> str:
    return "training" if name == "train" else name
