"""Token vectors by word2vec."""

import numpy as np

from ehrlake.models.embedding import Embedding
from ehrlake.models.sequences import Sequences
from ehrlake.seeds import generator
from ehrlake.study.settings import SequenceSettings


def fit_word2vec(sequences: Sequences, settings: SequenceSettings, seed: int) -> Embedding:
    """gensim's word2vec with negative sampling, on one worker so that a seed repeats exactly.

    What the study does not set is gensim's default, including the thinning of frequent tokens.
    """
    from gensim.models.word2vec import MAX_WORDS_IN_BATCH, Word2Vec

    # Ids often follow time or site, and the learning rate falls as the persons go by.
    events = sequences.take(generator(seed, "word2vec").permutation(sequences.persons)).known()
    counts = np.bincount(events.token, minlength=len(events.vocabulary))
    vectors = np.zeros((len(counts), settings.dimensions), dtype=np.float32)
    seen = np.flatnonzero(counts)
    if seen.size:
        model = Word2Vec(
            vector_size=settings.dimensions,
            window=settings.window,
            sg=int(settings.algorithm == "skip-gram"),
            min_count=1,
            workers=1,
            seed=seed,
        )
        model.build_vocab_from_freq({events.vocabulary[i]: int(counts[i]) for i in seen})
        sentences = _sentences(events, MAX_WORDS_IN_BATCH)
        model.train(sentences, total_words=len(events), epochs=settings.epochs)
        vectors[seen] = model.wv[[events.vocabulary[i] for i in seen]]
    return Embedding(events.vocabulary, vectors, counts > 0)


def _sentences(events: Sequences, longest: int) -> list[list[str]]:
    """Each person's tokens, in pieces: gensim silently drops the end of a longer sentence."""
    words = np.array(events.vocabulary, dtype=object)[events.token].tolist()
    lengths = events.lengths
    return [
        words[start : min(start + longest, end)]
        for length, end in zip(lengths.tolist(), np.cumsum(lengths).tolist(), strict=True)
        for start in range(end - length, end, longest)
    ]
