"""`chromind match`."""

from pathlib import Path
from typing import Unpack

from chromind.cli.options import Json, Names, Output, Seed, TableFlags, command_app
from chromind.cli.output import print_json, print_table, remark, save_table
from chromind.errors import ChromindError, abridged

app = command_app("match")


@app.default
def match(
    table: Path,
    /,
    *,
    vary: str,
    size: int | None = None,
    match_on: Names = None,
    pictures: Path | None = None,
    copy_to: Path | None = None,
    output: Output = None,
    json: Json = False,
    seed: Seed = 0,
    **reading: Unpack[TableFlags],
) -> None:
    """Choose two sets of pictures that differ in one feature and match in the others.

    Parameters
    ----------
    table
        A table from "chromind measure".
    vary
        The feature in which the sets differ.
    size
        Pictures in each set. The default is a tenth of the table, at most 40.
    match_on
        The columns, patterns or families to match, with commas between. The default is all that
        can be.
    pictures
        The folder that was measured.
    copy_to
        A new folder to copy the chosen pictures into, for a rating study.
    """
    from chromind.features import WELL_MATCHED_SD, match_sets

    if (pictures is None) != (copy_to is None):
        raise ChromindError("--pictures and --copy-to go together.")
    sets = match_sets(table, vary, size, match_on=match_on, rng=seed, **reading)
    if pictures and copy_to:
        sets.copy_pictures(pictures, copy_to)
        remark(f"Copied {len(sets.table)} pictures to {copy_to}")
    save_table(sets.table, output)

    balance = sets.balance.sort_values("difference_sd", key=abs, ascending=False)
    varied, matched, follows = (
        balance[balance["role"] == r] for r in ("varied", "matched", "follows")
    )
    if sets.incomplete:
        remark(f"Passed over for lack of a value: {abridged(sets.incomplete)}.")
    if len(follows):
        remark(f"Too closely tied to {vary} to be matched: {abridged(follows['feature'], 12)}.")
    if apart := matched["feature"][matched["difference_sd"].abs() > WELL_MATCHED_SD].tolist():
        remark(
            f"Still over {WELL_MATCHED_SD} SD apart: {abridged(apart)}. "
            "Try a smaller --size, fewer columns in --match-on, or more pictures."
        )
    if json:
        print_json({"pictures": sets.table, "balance": sets.balance, "incomplete": sets.incomplete})
    else:
        names = abridged(matched["feature"], 3) or "nothing, as no other column can be"
        print(f"Two sets of {len(sets.table) // 2}, matched on {names}. The largest differences:")
        print_table(balance.loc[[*varied.index, *matched.index[:8]]])
