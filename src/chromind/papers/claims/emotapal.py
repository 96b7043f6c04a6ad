"""The claims in Ashkinaze's account of EmotaPal."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu
from sklearn.neighbors import KNeighborsClassifier

from chromind.color import lab_to_srgb, srgb_to_lab
from chromind.palette import design_palettes, installed_wordnet, load_model, train_from_table
from chromind.palette.emotion.vocabulary import entries
from chromind.papers.charts import plot_bars, plot_beside, plot_runs
from chromind.papers.inputs import Inputs, not_here
from chromind.papers.sources import COLOR_RATINGS, EMOTAPAL_ROWS
from chromind.papers.verdicts import (
    ALPHA,
    LACKING,
    OTHER_DATA,
    OUR_MODEL,
    OWN_DATA,
    STRONG_R,
    WORDNET,
    Check,
    Claim,
    most,
    nearly_all,
)

_FEELINGS = ["happy", "sad", "angry"]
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


def training_set(inputs: Inputs) -> Iterator[Claim]:
    size = "The classifier chooses among 250 or more emotions.", "250+"
    shared = "One colour can match several emotions in the training set.", "It occurs"
    vote = "The emotion with the most votes is the prediction.", "One winner"
    if reason := inputs.lacks(EMOTAPAL_ROWS):
        yield from not_here(reason, size, shared, vote)
        return
    rows = inputs.read(EMOTAPAL_ROWS)
    method = f"The {len(rows):,} training rows of the published classifier."
    words = rows["word"].nunique()
    yield Claim(
        *size,
        str(words),
        OWN_DATA,
        [Check("words", words, low=250)],
        method=method,
        draw=partial(plot_beside, 250, words, "Emotions"),
    )
    several = rows.groupby(["r", "g", "b"])["word"].nunique().gt(1)
    colors = {"one emotion": (~several).sum(), "several": several.sum()}
    yield Claim(
        *shared,
        f"{several.sum():,} colours do",
        OWN_DATA,
        [Check("colours with several words", several.sum(), low=1, style=",.0f")],
        method=method,
        draw=partial(plot_bars, colors, "Colours"),
    )
    votes = original_classifier(rows).predict_proba(inputs.rng.integers(256, size=(_RANDOM, 3)))
    alone = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) == 1
    outcomes = {"one winner": alone.mean(), "a tie": 1 - alone.mean()}
    yield Claim(
        *vote,
        f"The vote ties for {1 - alone.mean():.0%} of colours, and the alphabet then decides",
        OWN_DATA,
        [most("share of colours with one winner", alone)],
        1,
        f"Its vote of four neighbours, rebuilt from its rows, on {_RANDOM:,} random colours.",
        draw=partial(plot_bars, outcomes, "Share of colours", style=".0%"),
    )


def ballpark(inputs: Inputs) -> Iterator[Claim]:
    claim = "A vote among neighbouring colours lands near the true emotion.", "“In the ballpark”"
    if reason := inputs.lacks(EMOTAPAL_ROWS) or ("" if installed_wordnet() else _NO_WORDNET):
        yield from not_here(reason, claim)
        return
    training = train_from_table(inputs.path(EMOTAPAL_ROWS), rng=inputs.rng)
    marks = {"shuffled": training.chance}
    yield Claim(
        *claim,
        f"Path similarity {training.score:.3f}, against {training.chance:.3f} by chance; "
        f"{training.accuracy:.1%} exact hits",
        OWN_DATA,
        [Check("p against 99 shuffles of the words", training.p, high=ALPHA)],
        1,
        "Its rows, through Chromind’s version of the vote, scored on left-out colours. The rule "
        "asks only that it beats chance.",
        draw=partial(plot_runs, {"words": training.words["score"]}, "Path similarity", marks),
    )


def against_people(inputs: Inputs) -> Iterator[Claim]:
    claim = "The classifier gives the emotions that people feel.", "“The concept proved itself”"
    if reason := inputs.lacks(EMOTAPAL_ROWS, COLOR_RATINGS):
        yield from not_here(reason, claim)
        return
    people = inputs.read(COLOR_RATINGS)
    lab = people[["L", "a", "b"]].to_numpy(float)
    theirs, ours = (
        pd.DataFrame(scores, columns=_FEELINGS).corrwith(people[_FEELINGS])
        for scores in (
            original_scores(inputs.read(EMOTAPAL_ROWS), lab, _FEELINGS),
            load_model().score(lab, _FEELINGS),
        )
    )
    bars = pd.concat([theirs.add_prefix("EmotaPal, "), ours.add_prefix("Chromind, ")]).to_dict()
    yield Claim(
        *claim,
        "r = " + ", ".join(f"{value:.2f} for {word}" for word, value in theirs.items()),
        OTHER_DATA,
        [Check("mean r with people’s ratings", theirs.mean(), low=STRONG_R, style=".2f")],
        method=f"People’s mean ratings of {len(people)} colours (Palmer et al., 2013), against its "
        "vote for the word or a model-labelled synonym. The test can be passed: Chromind’s model, "
        f"fitted to other people and other colours, has a mean r of {ours.mean():.2f}.",
        draw=partial(plot_bars, bars, "r with people’s ratings", style=".2f"),
    )


def image_colors(inputs: Inputs) -> Iterator[Claim]:
    claim = "The colours of an emotion’s images suit that emotion.", "Assumed"
    if reason := inputs.lacks(EMOTAPAL_ROWS):
        yield from not_here(reason, claim)
        return
    rows, model = inputs.read(EMOTAPAL_ROWS), load_model()
    lab, concepts = (
        srgb_to_lab(rows[["r", "g", "b"]].to_numpy() / 255),
        rows["word"].map(_main_concept),
    )
    wins, better = {}, []
    for word in (word for word in model.leading if concepts.eq(word).any()):
        scores, own = model.score(lab, [word])[:, 0], concepts.eq(word).to_numpy()
        test = mannwhitneyu(scores[own], scores[~own], alternative="greater")
        wins[word] = test.statistic / own.sum() / (~own).sum()
        better.append(test.pvalue < ALPHA)
    yield Claim(
        *claim,
        f"Better than other emotions’ colours for {sum(better)} of {len(better)} feelings, in "
        f"{np.mean(list(wins.values())):.0%} of pairs on average",
        OUR_MODEL,
        [most("share of feelings whose own colours suit them better (p under .05)", better)],
        method="Its rows, grouped by model-labelled synonyms and scored by Chromind’s model of "
        "people’s ratings. The rule asks only that they beat chance.",
        draw=partial(plot_bars, wins, "Pairs won by the feeling’s colour", {"chance": 0.5}, ".0%"),
    )


def consistency(_: Inputs) -> Iterator[Claim]:
    claim = (
        "Path similarity tells similar emotions from different ones.",
        "Proposed as a good metric",
    )
    if not (wordnet := installed_wordnet()):
        yield from not_here(_NO_WORDNET, claim)
        return
    close, opposite = np.transpose([wordnet.path_similarity(each)[0, 1:] for each in _TRIPLES])
    right = close > opposite
    yield Claim(
        *claim,
        f"A close feeling beats the opposite one for {right.sum()} of {len(right)} words",
        WORDNET,
        [nearly_all("share of words nearer to the close feeling", right)],
        method="Model-labelled triples such as happy, cheerful and sad, compared through their "
        "nouns in WordNet, since its adjectives have no hierarchy.",
        draw=partial(plot_runs, {"close": close, "opposite": opposite}, "Path similarity"),
    )


def both_ways(inputs: Inputs) -> Iterator[Claim]:
    model = load_model()
    random, beaten = srgb_to_lab(inputs.rng.random((_RANDOM, 5, 3))), {}
    for word in model.leading:
        rivals = model.score(random, [word]).mean(axis=(1, 2))
        palettes = (design_palettes(word, count=1, rng=inputs.rng)[0] for _ in range(_DESIGNS))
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


def beyond_reach(_: Inputs) -> Iterator[Claim]:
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


EXPERIMENTS = (
    training_set,
    ballpark,
    against_people,
    image_colors,
    consistency,
    both_ways,
    beyond_reach,
)
