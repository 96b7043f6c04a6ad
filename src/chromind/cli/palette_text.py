"""What the palette commands print."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from chromind import palette as library
from chromind.cli.output import printable
from chromind.errors import abridged

if TYPE_CHECKING:
    import pandas as pd

    from chromind.palette import Emotion, Palette, PaletteCheck, Training

_BAR = 20
_ROWS_AT_ONCE = 50_000


def _bar(value: float) -> str:
    return "#" * round(value * _BAR) + "." * (_BAR - round(value * _BAR))


def _listed(emotions: Sequence[Emotion]) -> str:
    return printable(", ".join(f"{each.word} {each.score:.2f}" for each in emotions))


def _strip(colors: Sequence[str]) -> str:
    return library.terminal_blocks(colors, 4) + " ".join(colors)


def _signed(value: float | None) -> str:
    return "none" if value is None else f"{value:+z.2f}"


def reading(palette: Palette) -> str:
    leading = [each for each in palette.emotions if each.word in palette.model.leading]
    width = max(len(each.word) for each in leading)
    apart = ", ".join(f"{e.word} {e.standout:+.1f} ({e.basis})" for e in palette.impressions)
    rows = ["What sets it apart, in standard deviations above everyday colours"]
    rows += [f"  {apart or 'nothing'}", "", f"Raw scores for feelings ({leading[0].basis})"]
    rows += [f"  {e.word:<{width}}  {_bar(e.score)} {e.score:.2f}" for e in leading[:6]]
    if estimated := palette.emotions[len(leading) :]:
        rows.append(f"Also (estimated)       {_listed(estimated)}")
    if palette.character:
        rows.append(f"Character (estimated)  {_listed(palette.character)}")
    rows += [
        "",
        f"Sentiment {_signed(palette.sentiment)} (-1 is unpleasant, +1 pleasant)",
        f"Consistency {palette.consistency:.2f} (1 if all the colours suggest the same feelings)",
        f"Harmony {_signed(palette.harmony)} (from about -1 for clashing pairs to +1)",
        "",
        "Published scales, on which 0 is neutral and 2 either way is strong",
        "  "
        + "   ".join(f"{name.title()} {_signed(value)}" for name, value in palette.scales.items()),
    ]
    if palette.credits:
        rows += ["", "Pictures"]
        rows += [
            f"  {c.title or 'Untitled'}, by {c.creator or 'unknown'} ({c.license}) {c.page}"
            for c in palette.credits
        ]
    return library.terminal_swatches(palette.colors) + "\n\n" + printable("\n".join(rows))


def _word_rows(result: PaletteCheck) -> str:
    labels = [("" if each.wanted else "not ") + each.word for each in result.words]
    width = max(map(len, labels))
    rows = [str(result.brief)]
    for label, each, term in zip(labels, result.words, result.brief.terms, strict=True):
        why = f"better than {each.fit:.0%} of colours (score {each.score:.2f}, {each.basis})"
        if term.kind == "color":
            presence = each.fit if each.wanted else 1 - each.fit
            why = f"the palette has {'it' if presence >= 0.5 else 'no close match'} ({each.basis})"
        rows.append(f"{label:<{width}}  {_bar(each.fit)} {each.verdict}: {why}")
    return printable("\n".join(rows))


def _best_pair(result: PaletteCheck) -> list[str]:
    return [
        f"Best contrast: {' and '.join(pair.colors)}, {pair.ratio:g}:1 "
        f"({pair.level or 'too low for text'})"
        for pair in result.contrast[:1]
    ]


def designs(checks: Sequence[PaletteCheck], numbers: Sequence[int]) -> str:
    first = checks[0]
    rows = [
        library.terminal_swatches(first.palette.colors),
        "",
        _word_rows(first),
        *_best_pair(first),
    ]
    if len(checks) > 1:
        rows += ["", "Others (--pick NUMBER takes one; another --seed gives more)"]
    for number, other in zip(numbers[1:], checks[1:], strict=True):
        rows.append(f"{number:2}  {_strip(other.palette.hex)}  fit {other.fit:.0%}")
    return "\n".join(rows)


def check(result: PaletteCheck) -> str:
    rows = [library.terminal_swatches(result.palette.colors), "", _word_rows(result), ""]
    rows.append(f"The palette {result.verdict} the brief ({result.fit:.0%}).")
    weakest = result.weakest
    lead = "Works against it" if weakest.works_against else "No colour works against it. Weakest"
    rows.append(f"{lead}: {_strip([weakest.hex])} ({weakest.name}).")
    if weakest.replacement:
        rows.append(
            f"Try {_strip([weakest.replacement])} ({weakest.replacement_name}) in its place: "
            f"the fit becomes {weakest.fit:.0%}."
        )
    readable = [pair for pair in result.contrast if pair.level]
    rows += ["", "Pairs that can carry text" if readable else "No pair can carry text (3:1)."]
    rows += [f"  {_strip(p.colors)}  {p.ratio:5.2f}:1  {p.level}" for p in readable[:6]]
    rows += ["", "With a colour-vision deficiency"]
    for view in result.deficiencies:
        alike = abridged((" and ".join(pair) for pair in view.confused), 3)
        rows.append(
            f"  {view.kind}  {_strip(view.colors)}  {f'alike: {alike}' if alike else 'distinct'}"
        )
    return "\n".join(rows)


def variations(palette: Palette, others: Sequence[Palette], numbers: Sequence[int]) -> str:
    words = [each.word for each in palette.impressions[:3]]
    labels = ["Given", *map(str, numbers)]
    return "\n".join(
        f"{label:>5}  {_strip(each.hex)}  {_listed(each.scores(words))}"
        for label, each in zip(labels, [palette, *others], strict=True)
    )


def training(result: Training) -> str:
    rows = [
        result.model.about,
        f"Mean {result.measure} on left-out colours: {result.score:.3f}, against "
        f"{result.chance:.3f} by chance (p = {result.p:.2f}).",
    ]
    if result.k:
        rows.append(f"K = {result.k}. The exact word came out for {result.accuracy:.0%}.")
    if not result.beats_chance:
        rows.append("That is no better than chance: do not rely on this model.")
    return printable("\n".join([*rows, *result.notes, ""]))


def scores_as_json(scores: pd.DataFrame) -> Iterator[str]:
    """One JSON object in pieces: a million rows as Python objects would take gigabytes."""
    yield f'{{"basis": {json.dumps(scores.attrs["basis"])}, "scores": ['
    for start in range(0, len(scores), _ROWS_AT_ONCE):
        rows = scores.iloc[start : start + _ROWS_AT_ONCE].to_json(
            orient="records", date_format="iso"
        )
        yield "," * bool(start) + rows[1:-1]
    yield "]}\n"


def word_list(table: pd.DataFrame) -> str:
    groups = sorted(table.groupby(["basis", "kind"]), key=lambda group: group[0][0] != "rated")
    return printable(
        "\n\n".join(
            f"{kind.title()} words, {basis} ({len(rows)})\n"
            + textwrap.fill(", ".join(rows["word"]), 100, break_on_hyphens=False)
            for (basis, kind), rows in groups
        )
    )
