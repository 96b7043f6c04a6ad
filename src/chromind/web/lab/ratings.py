"""A table of ratings beside the pictures: how well their measures predict it, and which matter."""

import os
import re
import secrets
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from fastapi import APIRouter, Response
from pydantic import Field

from chromind import predict
from chromind.errors import ChromindError
from chromind.parallel import Progress
from chromind.tables import plain_data, read_table, write_table
from chromind.web.lab.features import Rows, as_table, rows_key
from chromind.web.lab.messages import RequestBody, page_message, table_attachment
from chromind.web.lab.state import Lab
from chromind.web.lab.workspace import Record, Workspace

_NO_PICTURES = (
    "has no column that names these pictures. Write their file names in a column, or call the "
    "column that numbers them “file”."
)


class FitOptions(RequestBody):
    """The options of `predict.fit` that its refusals may ask for, as they are typed."""

    target: str = Field(default="rating", title="Column to predict")
    where: str = Field(default="", title="Only rows where", examples=["task=beauty; age!=17"])
    missing: str = Field(default="", title="Codes for no answer", examples=["-99; 999"])
    not_missing: str = Field(default="", title="Codes that are answers", examples=["99"])
    sheet: str = Field(default="", title="Sheet", examples=["Sheet2"])
    wide: str = Field(default="", title="Columns of a wide table", examples=["Q1, Q2"])
    context: str = Field(default="", title="Conditions", examples=["lighting"])
    pool: str = Field(default="", title="Pool across", examples=["session"])
    on: str = Field(default="", title="Join on", examples=["file"])
    exclude: str = Field(default="", title="Leave out", examples=["rt, age"])

    def arguments(self) -> dict[str, Any]:
        typed = {name: text.strip() for name, text in self.model_dump().items() if text.strip()}
        lists = dict.fromkeys(("where", "missing", "not_missing"), ";")
        lists |= dict.fromkeys(("wide", "context", "pool", "on", "exclude"), ",")
        return {
            name: [part.strip() for part in text.split(lists[name])] if name in lists else text
            for name, text in typed.items()
        }


_LABELS = {name: field.title or name for name, field in FitOptions.model_fields.items()}


def keep_ratings(lab: Lab, file: Path, name: str) -> None:
    """Put a table in the place of the one before, unless it cannot be read at all."""
    try:
        numbers = [*map(str, read_table(file).select_dtypes("number"))]
    except ChromindError as error:
        if "`sheet=" not in str(error):  # the page has a field for that
            raise
        numbers = []
    key, before = secrets.token_hex(8), lab.workspace.keys("ratings")
    file.replace(lab.workspace.file("ratings", key, f".original{file.suffix}"))
    record = {"name": name, "suffix": file.suffix, "columns": numbers}
    lab.workspace.write("ratings", key, record | {"options": FitOptions().model_dump()})
    for old in before:
        lab.workspace.delete("ratings", old)


def _table(workspace: Workspace) -> tuple[str, Record]:
    return next(iter(workspace.records("ratings").items()), ("", {}))


def _fit(file: Path, table: Record, rows: Rows, options: FitOptions, progress: Progress) -> Record:
    def worded(message: object) -> str:
        """Of the two files, the user knows only their own, and by another name."""
        text = page_message(message, _LABELS).replace(f"{folder}{os.sep}", "")
        if "no key column" in text:
            text = f"{tables[1].name} {_NO_PICTURES}"
        text = re.sub(f"^{tables[0].name}", "The table of measures", text)
        text = text.replace(tables[0].name, "the table of measures")
        return text.replace(tables[1].name, table["name"])

    with TemporaryDirectory() as folder:  # so that messages name the two tables plainly
        tables = [Path(folder, "pictures.csv"), Path(folder, f"ratings{table['suffix']}")]
        write_table(as_table(rows), tables[0])
        shutil.copyfile(file, tables[1])
        try:
            fit = predict.fit(tables, **options.arguments(), progress=progress)
        except ChromindError as error:
            return {"refusal": worded(error)}
    return {
        "target": fit.target,
        "scores": fit.scores,
        "validation": fit.describe(),
        "remarks": [*map(worded, (*fit.omissions, *fit.remarks))],
        "unused": fit.unused(),
        "features": fit.feature_table() if len(fit.correlations) else [],
    }


def rating_routes(lab: Lab) -> APIRouter:
    router = APIRouter(prefix="/ratings")

    def current() -> Record:
        """The table, with its result if that is of these pictures and these options."""
        key, table = _table(lab.workspace)
        result = lab.workspace.read("results", "ratings") or {}
        of = [key, table.get("options"), rows_key(lab.features.rows())]
        return table and table | {"result": result if result.get("of") == of else None}

    @router.get("")
    def view() -> Record | None:
        table = current()
        return table | {"job": lab.jobs.running("ratings")} if table else None

    @router.post("/fit")
    def start(options: FitOptions) -> dict[str, str]:
        workspace, rows = lab.workspace, lab.features.rows()
        key, table = _table(workspace)
        if not (table and rows):
            raise ChromindError("This needs measured pictures and a table of their ratings.")
        workspace.write("ratings", key, table | {"options": options.model_dump()})

        def work(progress: Progress) -> None:
            file = workspace.file("ratings", key, f".original{table['suffix']}")
            result = _fit(file, table, rows, options, progress)
            of = [key, options.model_dump(), rows_key(rows)]
            workspace.write("results", "ratings", plain_data(result) | {"of": of})

        return lab.jobs.start("ratings", work)

    @router.get("/features.csv")
    def download() -> Response:
        if not (features := (current().get("result") or {}).get("features")):
            raise ChromindError("There is no model of these pictures' ratings yet.")
        return table_attachment(pd.DataFrame(features), "features.csv")

    @router.delete("")
    def remove() -> None:
        lab.jobs.cancel("ratings")
        for key in lab.workspace.keys("ratings"):
            lab.workspace.delete("ratings", key)
        lab.workspace.delete("results", "ratings")

    return router
