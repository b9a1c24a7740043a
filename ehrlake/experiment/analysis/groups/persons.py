"""A cohort's rows as arrays, and the counting of persons among them."""

from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Ints, Mask
from ehrlake.cohort import Cohort, missing_features


@dataclass(frozen=True)
class Persons:
    """One entry per row of the cohort. In a plain table a person may have several."""

    labels: Mask
    person: Ints
    repeated: bool
    scored: Ints
    splits: dict[str, Mask]
    """`all`, and `train` and `test` unless everyone is scored."""
    features: tuple[str, ...]
    missing: Mask
    n_missing: Ints

    @classmethod
    def of(cls, cohort: Cohort, scored: Ints) -> "Persons":
        ids = cohort.persons["person_id"].combine_chunks().dictionary_encode()
        labels = cohort.persons["label"].to_numpy().astype(bool)
        splits = {"all": np.ones(len(labels), bool)}
        if len(scored) < len(labels):
            split = cohort.persons["split"].to_numpy()
            splits |= {"train": split == "train", "test": split == "test"}
        names, missing = missing_features(cohort.columns, cohort.features)
        person, repeated = ids.indices.to_numpy().astype(np.int64), len(ids.dictionary) < len(ids)
        n_missing = missing.sum(axis=1)
        return cls(labels, person, repeated, scored, splits, tuple(names), missing, n_missing)

    def count_by(self, codes: Ints, size: int, among: Mask | Ints | None = None) -> Ints:
        """The persons under each code from 0 to `size` - 1, among some rows."""
        person = self.person
        if among is not None:
            codes, person = codes[among], person[among]
        if self.repeated:
            codes = np.unique(person * size + codes) % size
        return np.bincount(codes, minlength=size)

    def count(self, among: Mask | Ints) -> int:
        """The persons with any of these rows."""
        person = self.person[among]
        return len(np.unique(person) if self.repeated else person)

    def smaller_class(self, among: Ints) -> int:
        """The cases or the non-cases among these rows, whichever are fewer."""
        cases = self.count(among[self.labels[among]])
        return min(cases, self.count(among) - cases)
