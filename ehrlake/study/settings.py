"""The `[sequences]`, `[evaluate]` and `[simulate]` sections of a study file."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Probability = Annotated[float, Field(ge=0, le=1)]
OpenProbability = Annotated[float, Field(gt=0, lt=1)]
Attribute = Literal["sex", "age", "race", "insurance"]
Representation = Literal["features", "word2vec", "counts"]
Scenario = Literal["train", "both", "test", "shift"]
Repair = Literal["augment", "recalibrate"]


class Section(BaseModel):
    """A table of a study file. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SequenceSettings(Section):
    """How event sequences become one vector per person."""

    min_visits: int = Field(2, ge=1)
    """A token is kept if it is seen in this many training visits."""
    min_visits_by_kind: dict[Literal["d", "s", "c", "l", "p"], Annotated[int, Field(ge=1)]] = {}
    dimensions: int = Field(100, ge=1, le=2000)
    window: int = Field(10, ge=1, le=1000)
    epochs: int = Field(5, ge=1, le=1000)
    algorithm: Literal["skip-gram", "cbow"] = "skip-gram"
    decay: float = Field(5.0, ge=0, le=100)


class EvaluateSettings(Section):
    """What is fitted and measured. None stands for a default that depends on other settings."""

    representation: Representation = "features"
    imputers: tuple[str, ...] | None = Field(None, min_length=1)
    models: tuple[str, ...] | None = Field(None, min_length=1)
    oversample: Literal["no", "yes", "both"] | None = None
    imputations: int = Field(1, ge=1, le=1000)
    folds: int | None = Field(None, ge=2, le=100)
    threshold: OpenProbability | Literal["prevalence"] = 0.5
    groups: tuple[str, ...] = ()
    """Groups beyond the cohort's own; `race*insurance` is an intersection."""
    reference: dict[str, str] = {}
    """The reference group of each group column, in place of male and White."""
    withhold: bool = False
    panels: dict[str, tuple[str, ...]] = {}
    """Features that are withheld together, beside the catalogue's panels."""
    bootstrap: int = Field(1000, ge=0, le=100_000)
    min_cell: int = Field(21, ge=0)
    seed: int = Field(0, ge=0)
    auto_sklearn_seconds: int = Field(300, ge=30)
    auto_sklearn_jobs: int = Field(1, ge=1)
    auto_sklearn_memory_mb: int = Field(6572, ge=1024)


class SimulateSettings(Section):
    """Which records are degraded, how much and how often."""

    mechanisms: tuple[str, ...] = ()
    rates: tuple[Probability, ...] | None = Field(None, min_length=1)
    scenarios: tuple[Scenario, ...] | None = Field(None, min_length=1)
    repairs: tuple[Repair, ...] = ()
    copies: int = Field(8, ge=1, le=100)
    """Degraded copies of each training person that a repair learns from."""
    replicates: int = Field(20, ge=1, le=10_000)
    emptied: Literal["keep", "drop"] = "keep"
    underlying: tuple[str, ...] = ()
    """The concept sets that `mnar` hides. They are resolved at extraction."""
    selected: Probability = 0.78
    selected_if_lacking: OpenProbability = 0.88
    selected_if_rich: OpenProbability = 0.35
    attributes: tuple[Attribute, ...] = Field(("sex", "age", "race", "insurance"), min_length=1)
    young_below: float = Field(55, gt=0)
    lacking: dict[Literal["sex", "race", "insurance"], tuple[str, ...]] = {}
    """The data-lacking groups of an attribute, in place of the paper's."""
    rich: dict[Literal["sex", "race", "insurance"], tuple[str, ...]] = {}
    rich_rate: Probability = 0.15
    min_support: int = Field(5, ge=1)
