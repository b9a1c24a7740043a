"""A pipeline's predictions for the test persons, in one state of their records."""

from collections.abc import Iterator, Mapping

import numpy as np

from ehrlake.experiment.pipeline.fitting import Method, Pipeline, Unfitted
from ehrlake.experiment.pipeline.imputation import imputation_error
from ehrlake.experiment.pipeline.records import Fold, Records
from ehrlake.experiment.pipeline.repairs import Recalibration, amounts
from ehrlake.experiment.runs import Key, Run


def score(
    fold: Fold,
    pipeline: Pipeline,
    recalibrations: Mapping[Method, Recalibration],
    records: Records,
    key: Key,
) -> Iterator[Run]:
    """A run for each model, under `key` with its method filled in.

    A person without a vector gets the training prevalence, and one who was dropped gets NaN.
    """
    x, known = pipeline.representation.matrix(records, fold.test)
    filled = pipeline.filled(x[known])
    error = None
    if key.test_rate and filled and pipeline.imputers[0] is not None:
        error = imputation_error(fold, pipeline.representation, x, np.mean(filled, axis=0))
    for method, model in pipeline.models.items():
        if isinstance(model, Unfitted):
            yield Run(key._replace(**method._asdict()), model.status, model.note)
            continue
        probability, spread = np.full(len(x), fold.labels[fold.train].mean()), None
        if filled:
            each = [d.predictor.predict(rows) for d, rows in zip(model.draws, filled, strict=True)]
            probability[known] = np.mean(each, axis=0)
            spread = float(np.std(each, axis=0, ddof=1).mean()) if len(each) > 1 else None
            if recalibrate := recalibrations.get(method):
                measures = amounts(fold, records, fold.test[known])
                probability[known] = recalibrate(probability[known], measures)
        probability[fold.dropped(records)[fold.test]] = np.nan
        yield Run(
            key._replace(**method._asdict()),
            probability=probability,
            validation_log_loss=model.validation_log_loss,
            chosen_imputer=model.draws[0].predictor.chosen_imputer,
            imputation_spread=spread,
            imputation_error=error,
        )
