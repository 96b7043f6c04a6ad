"""The claims in Ashkinaze's account of EmotaPal."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from chromind.color import lab_to_srgb, srgb_to_lab
from chromind.palette import design_palettes, load_model, train_from_table
from chromind.palette.vocabulary import entries
from chromind.palette.wordnet import installed_wordnet
from chromind.papers.bench import Bench, needs_data
from chromind.papers.charts import plot_runs
from chromind.papers.verdicts import (
    ALPHA,
    ARITHMETIC,
    LACKING,
    NOT_HERE,
    OUR_MODEL,
    REAL_DATA,
    STRONG_R,
    Check,
    Claim,
    most,
    nearly_all,
)
from chromind.tables import read_table

_ROWS, _PEOPLE = "emotion/emotapal_training_rows.csv", "emotion/bcp37_means.csv"
_FEELINGS = ["happy", "sad", "angry"]
_PEOPLE_SOURCE = "People’s mean ratings of 37 colours (Palmer et al., 2013)"
_NO_WORDNET = "Needs WordNet: install wordnet-base, or set WNSEARCHDIR."
_DESIGNS, _RANDOM = 3, 1000
# A feeling, a close one and an opposite one; model-labelled, but for the account's own first pair.
_TRIPLES = (
    ("sadness", "despair", "joy"),
    ("happy", "cheerful", "sad"),
    ("sad", "gloomy", "happy"),
    ("angry", "furious", "calm"),
    ("afraid", "terrified", "confident"),
    ("calm", "serene", "agitated"),
    ("loving", "affectionate", "hostile"),
    ("proud", "triumphant", "ashamed"),
    ("hopeful", "optimistic", "hopeless"),
    ("excited", "thrilled", "bored"),
)


def original_classifier(rows: pd.DataFrame) -> KNeighborsClassifier:
    """EmotaPal's own: an unweighted vote of four neighbours in 8-bit RGB."""
    return KNeighborsClassifier(4).fit(rows[["r", "g", "b"]].to_numpy(), rows["word"].to_numpy())


def original_scores(rows: pd.DataFrame, lab: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """The share of each colour's vote that goes to each word, or to a close synonym."""
    classifier = original_classifier(rows)
    votes = classifier.predict_proba(lab_to_srgb(lab) * 255)
    concepts = np.array([_main_concept(word) for word in classifier.classes_])
    return np.column_stack([votes[:, concepts == word].sum(axis=1) for word in words])


def _main_concept(word: str) -> str:
    row = entries().get(word)
    if not row:
        return ""
    return max(row.mix, key=row.mix.__getitem__) if row.mix else row.headword


def training_set(bench: Bench) -> Iterator[Claim]:
    size = "The classifier chooses among 250 or more emotions.", "250+"
    shared = "One colour can match several emotions in the training set.", "It occurs"
    vote = "The emotion with the most votes is the prediction.", "One winner"
    if not bench.has(_ROWS):
        yield from (needs_data(*each, _ROWS) for each in (size, shared, vote))
        return
    rows = read_table(bench.path(_ROWS))
    method = f"The {len(rows):,} training rows of the published classifier."
    words = rows["word"].nunique()
    yield Claim(*size, str(words), REAL_DATA, [Check("words", words, low=250)], method=method)
    several = int(rows.groupby(["r", "g", "b"])["word"].nunique().gt(1).sum())
    check = Check("colours with several words", several, low=1, style=",.0f")
    yield Claim(*shared, f"{several:,} colours do", REAL_DATA, [check], method=method)
    votes = original_classifier(rows).predict_proba(bench.rng.integers(256, size=(_RANDOM, 3)))
    alone = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) == 1
    yield Claim(
        *vote,
        f"The vote ties for {1 - alone.mean():.0%} of colours, and the alphabet then decides",
        REAL_DATA,
        [most("share of colours with one winner", alone)],
        1,
        f"Its vote of four neighbours, rebuilt from its rows, on {_RANDOM:,} random colours.",
    )


def ballpark(bench: Bench) -> Iterator[Claim]:
    claim = "A vote among neighbouring colours lands near the true emotion.", "“In the ballpark”"
    if not bench.has(_ROWS):
        yield needs_data(*claim, _ROWS)
    elif not installed_wordnet():
        yield Claim(*claim, _NO_WORDNET, NOT_HERE)
    else:
        training = train_from_table(bench.path(_ROWS), rng=bench.rng)
        marks = {"shuffled": training.chance}
        yield Claim(
            *claim,
            f"Path similarity {training.score:.3f}, against {training.chance:.3f} by chance; "
            f"{training.accuracy:.1%} exact hits",
            REAL_DATA,
            [Check("p against 99 shuffles of the words", training.p, high=ALPHA)],
            1,
            "Its rows, through Chromind’s version of the vote, scored on left-out colours. The "
            "rule asks only that it beats chance.",
            draw=partial(plot_runs, {"words": training.words["score"]}, "Path similarity", marks),
        )


def against_people(bench: Bench) -> Iterator[Claim]:
    claims = {
        "EmotaPal": ("Colours from image search give the emotions that people feel.", "It works"),
        "Chromind": ("With better data, emotions can be predicted from a colour.", "Expected"),
    }
    if not bench.has(_ROWS, _PEOPLE):
        yield from (needs_data(*each, _ROWS, _PEOPLE) for each in claims.values())
        return
    people = read_table(bench.path(_PEOPLE))
    lab = people[["L", "a", "b"]].to_numpy(float)
    ratings = people[[word.title() for word in _FEELINGS]].set_axis(_FEELINGS, axis=1)
    scores = {
        "EmotaPal": original_scores(read_table(bench.path(_ROWS)), lab, _FEELINGS),
        "Chromind": load_model().score(lab, _FEELINGS),
    }
    models = {
        "EmotaPal": "EmotaPal’s vote for the word or a synonym",
        "Chromind": "Chromind’s model, which was fitted to other people and other colours",
    }
    for name, claim in claims.items():
        r = pd.DataFrame(scores[name], columns=_FEELINGS).corrwith(ratings)
        yield Claim(
            *claim,
            "r = " + ", ".join(f"{value:.2f} for {word}" for word, value in r.items()),
            REAL_DATA,
            [Check("mean r with people’s ratings", r.mean(), low=STRONG_R, style=".2f")],
            method=f"{_PEOPLE_SOURCE}, against {models[name]}.",
            draw=partial(plot_runs, dict(r.items()), "r with people", {"none": 0, "perfect": 1}),
        )


def consistency(_: Bench) -> Iterator[Claim]:
    claim = "Path similarity tells similar emotions from different ones.", "A good metric"
    if not (wordnet := installed_wordnet()):
        yield Claim(*claim, _NO_WORDNET, NOT_HERE)
        return
    close, opposite = np.transpose([wordnet.path_similarity(each)[0, 1:] for each in _TRIPLES])
    right = close > opposite
    yield Claim(
        *claim,
        f"A close feeling beats the opposite one for {right.sum()} of {len(right)} words",
        ARITHMETIC,
        [nearly_all("share of words nearer to the close feeling", right)],
        method="Model-labelled triples such as happy, cheerful and sad, compared through their "
        "nouns in WordNet, since its adjectives have no hierarchy.",
        draw=partial(plot_runs, {"close": close, "opposite": opposite}, "Path similarity"),
    )


def both_ways(bench: Bench) -> Iterator[Claim]:
    model = load_model()
    random, beaten = srgb_to_lab(bench.rng.random((_RANDOM, 5, 3))), {}
    for word in model.leading:
        rivals = model.score(random, [word]).mean(axis=(1, 2))
        palettes = (design_palettes(word, count=1, rng=bench.rng)[0] for _ in range(_DESIGNS))
        beaten[word] = [np.mean(rivals < each.scores(word)[0].score) for each in palettes]
    shares = np.ravel(list(beaten.values()))
    yield Claim(
        "One can start from an emotion and get a palette that reads as that emotion.",
        "Possible, by image search",
        f"Designs beat {np.median(shares):.0%} of random palettes; the worst, {shares.min():.0%}",
        OUR_MODEL,
        [nearly_all("share of designs that beat nine random palettes in ten", shares >= 0.9)],
        _DESIGNS,
        "Chromind’s designs for its rated feelings, judged by the model that made them. This shows "
        "that the two directions agree, not that people would.",
        draw=partial(plot_runs, beaten, "Random palettes beaten", percent=True),
    )


def beyond_reach(_: Bench) -> Iterator[Claim]:
    yield Claim(
        "Google’s top 100 images for an emotion are relevant to it.",
        "Assumed",
        "We have only the images’ dominant colours, and its scraper no longer works.",
        LACKING,
    )
    yield Claim(
        "A reading shows whether a brand’s palette evokes its positioning.",
        "Proposed",
        "That needs people’s reactions to whole palettes. “chromind study” can collect them.",
        LACKING,
    )


EXPERIMENTS = (training_set, ballpark, against_people, consistency, both_ways, beyond_reach)
