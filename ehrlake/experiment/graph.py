"""What a cohort's training histories say about how its codes are related."""

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.cohort import Cohort, token_names
from ehrlake.errors import EhrlakeError, suggestion
from ehrlake.experiment.folds import is_training
from ehrlake.missingness import learn_graph, related
from ehrlake.seeds import derive


def training_events(cohort: Cohort) -> pa.Table:
    """The histories of the training persons."""
    events = cohort.events()
    trained = cohort.persons["person_id"].filter(is_training(cohort.persons))
    return events.filter(pc.is_in(events["person_id"], trained.combine_chunks()))


def training_graph(cohort: Cohort) -> pa.Table:
    """The knowledge graph of the training histories."""
    return learn_graph(training_events(cohort), min_support=cohort.study.simulate.min_support)


def with_names(table: pa.Table, cohort: Cohort, *columns: str) -> pa.Table:
    """The table with `<column>_name` for each column of tokens: null where the lake had none."""
    names = token_names(cohort)
    tokens, values = (pa.array(each, pa.string()) for each in (list(names), list(names.values())))
    for column in columns:
        named = values.take(pc.index_in(table[column], tokens))
        table = table.append_column(f"{column}_name", named)
    return table


def related_to(graph: pa.Table, cohort: Cohort, code: str) -> pa.Table:
    """The edges of a token, which may be given without its prefix or by its name."""
    tokens = {*graph["parent"].unique().to_pylist(), *graph["child"].unique().to_pylist()}
    names = token_names(cohort)
    wanted = code.casefold()
    meant = sorted(
        token
        for token in tokens
        if wanted in (token.casefold(), token[2:].casefold(), names.get(token, "").casefold())
    )
    if code not in tokens and len(meant) > 1:
        raise EhrlakeError(f"{code!r} could be {' or '.join(meant)}. Give one of these tokens.")
    if not meant:
        raise EhrlakeError(f"No edge of the graph has {code!r}. {suggestion(code, sorted(tokens))}")
    return related(graph, code if code in tokens else meant[0])


def underlying_candidates(cohort: Cohort) -> pa.Table:
    """The diagnoses whose vectors lie nearest to the outcome's: token, similarity."""
    from threadpoolctl import threadpool_limits

    from ehrlake.cohort.sequences import frequent_tokens, sequences
    from ehrlake.models import EMBEDDINGS, Sequences, nearest_diagnoses, with_target

    study, events = cohort.study, training_events(cohort)
    trained = cohort.persons.filter(is_training(cohort.persons))
    if not trained["label"].to_numpy().any():
        raise EhrlakeError(
            f"{cohort.name} has no case among its training persons, so nothing tells which "
            "diagnoses are like its outcome. Widen the cohort, or choose a commoner outcome."
        )
    vocabulary = frequent_tokens(events, study.sequences)
    histories = Sequences.from_frame(sequences(events), trained["person_id"], vocabulary)
    # The outcome is never history, so it gets its vector from the ends of the cases' sequences.
    extended, target = with_target(histories, trained["label"].to_numpy())
    with progress.step("Fitting word2vec"), threadpool_limits(1):
        seed = derive(study.evaluate.seed, "candidates")
        embedding = EMBEDDINGS["word2vec"](extended, study.sequences, seed)
    return nearest_diagnoses(embedding, embedding.vocabulary[target])
