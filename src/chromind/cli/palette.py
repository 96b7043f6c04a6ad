"""`chromind palette`: read, design, check, vary, ship, score, search and train."""

import os
import sys
from pathlib import Path
from typing import Annotated, Unpack

from cyclopts import Parameter

from chromind import palette as library
from chromind import report as pages
from chromind.cli import palette_shipping
from chromind.cli import palette_text as text
from chromind.cli.options import (
    Flag,
    Jobs,
    Json,
    Names,
    NewPaletteModel,
    Output,
    Pool,
    Report,
    Seed,
    TableFlags,
    command_app,
)
from chromind.cli.output import print_json, print_table, remark, save_table
from chromind.cli.palette_options import (
    NOWHERE,
    Avoid,
    Count,
    Extracted,
    Failures,
    Kept,
    Model,
    Outputs,
    Pick,
    Shares,
    Sources,
    Texts,
    given_colors,
    given_palette,
    picked_first,
)
from chromind.cli.progress import show_progress
from chromind.errors import ChromindError

# NumPy, which is not loaded yet, would spend longer on waking threads than on such small matrices.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

app = command_app("palette")


def _deliver_reading(palette: "library.Palette", to: Outputs) -> None:
    to.write_page(lambda path: pages.palette_report(palette, path))
    to.deliver([palette], palette.to_dict(), text.reading(palette))


@app.command
def read(
    *sources: Sources,
    n: Extracted = 5,
    shares: Shares = None,
    model: Model = None,
    to: Outputs = NOWHERE,
) -> int:
    """Say what a palette makes people feel."""
    palette, status = given_palette(sources, n, shares, model)
    _deliver_reading(palette, to)
    return status


@app.command
def design(
    *words: str,
    n: Count = 5,
    count: int = 3,
    # Or in `calm --avoid sad cold`, cold would be taken for a wanted word.
    avoid: Annotated[Avoid, Parameter(consume_multiple=True)] = None,
    lock: Texts = None,
    contrast: str | None = None,
    cvd_safe: Flag = False,
    pick: Pick = 1,
    seed: Seed = 0,
    model: Model = None,
    to: Outputs = NOWHERE,
) -> None:
    """Make palettes that bring words to mind.

    Parameters
    ----------
    words
        The brief, such as: "a warm, rustic bakery, no pink".
    n
        How many colours, up to 12.
    count
        How many palettes to offer.
    lock
        Colours that it must contain.
    contrast
        The WCAG contrast that one pair must reach: AA, AAA or a ratio.
    cvd_safe
        Keep all colours distinct for people with a colour-vision deficiency.
    """
    # Bare words are one phrase that the shell has split, and quoted phrases are a list.
    brief = (", " if any(" " in each for each in words) else " ").join(words)
    palettes = library.design_palettes(
        brief,
        n,
        count=max(count, pick) if count > 0 else count,
        avoid=avoid or (),
        lock=given_colors(lock),
        contrast=contrast,
        cvd_safe=cvd_safe,
        model=model,
        rng=seed,
    )
    numbers = picked_first(len(palettes), pick)
    checks = [library.check_palette(palettes[k - 1], brief, avoid=avoid or ()) for k in numbers]
    to.write_page(lambda path: pages.palette_design_report(checks, path))
    data = checks[0].to_dict() | {"alternatives": [check.to_dict() for check in checks[1:]]}
    to.deliver([check.palette for check in checks], data, text.designs(checks, numbers))


@app.command
def check(
    *sources: Sources,
    words: Names,
    avoid: Avoid = None,
    lock: Texts = None,
    contrast: Kept = None,
    n: Extracted = 5,
    shares: Shares = None,
    model: Model = None,
    to: Outputs = NOWHERE,
) -> int:
    """Judge a palette or logo against the words intended, and for contrast and colour vision.

    Parameters
    ----------
    words
        The brief, such as calm,trustworthy or "a bakery, no pink".
    lock
        Colours that it must not offer to replace.
    """
    palette, status = given_palette(sources, n, shares, model)
    result = library.check_palette(
        palette, words or (), avoid=avoid or (), lock=given_colors(lock), contrast=contrast
    )
    to.write_page(lambda path: pages.palette_check_report(result, path))
    to.deliver([palette], result.to_dict(), text.check(result))
    return status


@app.command
def vary(
    *sources: Sources,
    count: int = 5,
    amount: float = 9,
    lock: Texts = None,
    contrast: Kept = None,
    pick: Pick = 1,
    n: Extracted = 5,
    shares: Shares = None,
    seed: Seed = 0,
    model: Model = None,
    to: Outputs = NOWHERE,
) -> int:
    """Make variations of a palette that keep its feeling.

    Parameters
    ----------
    count
        How many variations.
    amount
        About how far each colour moves, in CIEDE2000, from 2 to 30.
    lock
        Colours to leave as they are.
    """
    palette, status = given_palette(sources, n, shares, model)
    found = library.vary_palette(
        palette, count, amount=amount, lock=given_colors(lock), contrast=contrast, rng=seed
    )
    numbers = picked_first(len(found), pick)
    variations = [found[number - 1] for number in numbers]
    to.write_page(lambda path: pages.palette_variations_report(palette, variations, path))
    data = palette.to_dict() | {"variations": [each.to_dict() for each in variations]}
    to.deliver(variations, data, text.variations(palette, variations, numbers))
    return status


app.command(palette_shipping.theme)
app.command(palette_shipping.chart)


@app.command
def search(
    *query: str,
    pictures: int = 20,
    service: str = "openverse",
    n: Extracted = 5,
    model: Model = None,
    to: Outputs = NOWHERE,
) -> int:
    """Read the palette of the pictures that an image search finds.

    Parameters
    ----------
    query
        What to search for.
    pictures
        How many pictures to read, up to 240.
    service
        openverse or commons.
    """
    failures = Failures()
    palette = library.search_palette(
        " ".join(query),
        n,
        pictures=pictures,
        service=service,
        model=model,
        on_error=failures.note,
        progress=show_progress,
    )
    _deliver_reading(palette, to)
    return failures.status


@app.command
def score(
    table: Path,
    /,
    *,
    words: Names = None,
    keep: Flag = False,
    model: Model = None,
    output: Output = None,
    json: Json = False,
    **reading: Unpack[TableFlags],
) -> None:
    """Score each colour of a table on words.

    Parameters
    ----------
    table
        A table with a column named hex or color.
    words
        The words. The default is the rated feelings.
    keep
        Keep the table's other columns.
    """
    scores = library.score_colors(table, words or (), keep=keep, model=model, **reading)
    save_table(scores, output)
    if json:
        sys.stdout.writelines(text.scores_as_json(scores))
        return
    if not output:
        print_table(scores)
    remark("Basis: " + ", ".join(f"{word} {how}" for word, how in scores.attrs["basis"].items()))


@app.command
def train(
    source: Path | None = None,
    /,
    *,
    search: Names = None,
    save: NewPaletteModel = None,
    pictures: int = 40,
    service: str = "openverse",
    scale: Annotated[tuple[float, float] | None, Parameter(negative=())] = None,
    pool: Pool = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    **reading: Unpack[TableFlags],
) -> int:
    """Fit a model to your own pictures, searches or ratings, and test it against chance.

    Parameters
    ----------
    source
        A folder with a folder of pictures for each word, or a table of color, word and rating.
    search
        Instead of a source: words to search for pictures of.
    save
        Write the model here, for --model.
    pictures
        How many pictures to search for, for each word.
    service
        openverse or commons.
    scale
        The lowest and highest possible rating, such as: 1 7.
    """
    failures = Failures()
    if source and not search:
        result = library.train_model(
            source,
            scale=scale,
            pool=pool,
            jobs=jobs,
            rng=seed,
            on_error=failures.note,
            progress=show_progress,
            **reading,
        )
    elif search and not source:
        if scale or pool or reading:
            raise ChromindError("--scale, --pool and the options for reading need a table.")
        result = library.train_from_searches(
            search,
            pictures=pictures,
            service=service,
            rng=seed,
            on_error=failures.note,
            progress=show_progress,
        )
    else:
        raise ChromindError("Give either a folder or table, or --search WORD,WORD.")
    if save:
        library.save_model(result.model, save)
    remark(f"Wrote {save}" if save else "The model was not kept. Add --save FILE to use it.")
    save_table(result.words, output)
    if report:
        pages.palette_training_report(result, report)
        remark(f"Wrote {report}")
    if json:
        print_json(result.to_dict())
    else:
        print(text.training(result))
        print_table(result.words)
    return failures.status


@app.command
def words(*, model: Model = None, output: Output = None, json: Json = False) -> None:
    """List the words that a model knows, and which of them people rated."""
    table = library.list_words(model)
    save_table(table, output)
    if json:
        print_json({"words": table})
    elif not output:
        print(text.word_list(table))
