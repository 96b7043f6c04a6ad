"""The Naming page: a simulated population, frame by frame, beside the nearest human language."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Response
from pydantic import Field

from chromind import naming
from chromind.color import ink_on, lab_to_srgb, to_hex
from chromind.errors import ChromindError
from chromind.io.files import PathLike, cache_dir
from chromind.naming.experiments import numbered_seeds
from chromind.parallel import Progress, counter
from chromind.report.naming_maps import borders, cells
from chromind.tables import plain_data
from chromind.web.lab.messages import Colors, RequestBody, Seed, table_attachment
from chromind.web.lab.state import Lab
from chromind.web.lab.store import PictureStore
from chromind.web.lab.workspace import FORMAT, Record, Workspace

FindSurvey = Callable[[], naming.Survey | None]


class Comparison(RequestBody):
    palette: Colors = Field(default_factory=list)  # to be named in the vocabulary's words


class Population(RequestBody):
    """The models also take paths for their stimuli and graph, so a page may only choose."""

    model: Literal["belpaeme", "komarova"] = "belpaeme"
    stimuli: Literal["wcs", "ring", "pictures"] = "wcs"
    graph: Literal["complete", "ring", "groups", "star"] = "complete"
    favor: Literal["", "red=5", "yellow=5", "green=5", "blue=5"] = ""
    agents: Annotated[int, Field(ge=2, le=200)] = 20
    deutan_percent: Annotated[int, Field(ge=0, le=100)] = 0
    context: int = 5
    k_sim: float | None = None
    seed: Seed = 0

    def settings(
        self, store: PictureStore, progress: Progress
    ) -> naming.Belpaeme | naming.Komarova:
        shared = self.model_dump(include={"stimuli", "graph", "favor", "agents"})
        shared["observers"] = f"deutan={self.deutan_percent}%"
        if self.stimuli == "pictures":
            if not (paths := [*map(store.path, store.pictures())]):
                raise ChromindError("There are no pictures yet. Add some on the Pictures page.")
            shared["stimuli"] = naming.picture_colors(paths, progress=progress)
        if self.model == "belpaeme":
            return naming.Belpaeme(context=self.context, **shared)
        return naming.Komarova(k_sim=self.k_sim, **shared)


def survey_finder(data: PathLike | None) -> FindSurvey:
    """Gives the survey from `data`, or from the cache once it is there. It never downloads."""
    load = cache(lambda: naming.load_survey(cache_dir() if data is None else data))
    if data is not None:
        load()  # a wrong folder is refused at the start

    def find() -> naming.Survey | None:
        with suppress(ChromindError):
            return load()
        return None

    return find


def naming_routes(lab: Lab, find_survey: FindSurvey) -> APIRouter:
    router = APIRouter(prefix="/naming")
    downloading = threading.Lock()

    def kept(run_id: str) -> naming.Vocabulary:
        stored = _read_run(lab.workspace, run_id)["vocabulary"]
        stimuli = naming.Stimuli(**stored["stimuli"])
        chances = np.array(stored["probabilities"])
        return naming.Vocabulary(stored["language"], stimuli, (*stored["terms"],), chances, True)

    @router.get("/world/{stimuli}")
    def world(stimuli: Literal["wcs", "ring"]) -> dict[str, Any]:
        return _world(naming.load_stimuli(stimuli))

    @router.post("/run")
    def start(population: Population) -> dict[str, str]:
        """The job's parts are the world, each moment of the run, and the vocabulary."""
        run_id, store = secrets.token_hex(8), lab.store

        def work(progress: Progress) -> Iterator[dict[str, Any]]:
            world = naming.prepare(population.settings(store, progress))
            made_by = population.model_dump() | {"pictures": len(store.pictures())}
            parts = [{"world": _world(world.stimuli), "games": world.games, "population": made_by}]
            yield parts[0]
            # The first run of an ensemble, which is what the command makes of this seed.
            [(_, seed)] = numbered_seeds(population.seed, 1)
            simulation = world.start(seed)
            for moment in _snapshots(simulation, progress):
                parts.append(moment)
                yield moment
            vocabulary = simulation.vocabulary(f"{world.name} run 1")
            parts.append({"id": run_id, "vocabulary": _described(vocabulary, world.stimuli)})
            _keep_run(store.workspace, run_id, parts, vocabulary)
            yield parts[-1]

        return lab.jobs.start("naming", work, run_id)

    @router.get("/{run_id}/parts")
    def replay(run_id: str) -> list[Record]:
        return _read_run(lab.workspace, run_id)["parts"]

    @router.post("/{run_id}/names")
    def name_palette(run_id: str, body: Comparison) -> list[Record]:
        return _names(kept(run_id), body.palette)

    @router.post("/survey")
    def get_survey() -> None:
        """The lab's one download: from the survey's own address, when the user asks for it."""
        with downloading:
            if find_survey() is None:
                naming.load_survey()

    @router.post("/{run_id}/nearest")
    def compare(run_id: str, body: Comparison) -> dict[str, Any] | None:
        vocabulary, survey = kept(run_id), find_survey()
        if survey is None:
            return None
        name, gnid = naming.nearest_language(vocabulary, survey)
        language = survey.language(name)
        described = _described(language, vocabulary.stimuli)
        described["palette"] = _names(language, body.palette)
        usual = naming.language_baseline(survey, vocabulary.stimuli)["nearest_gnid"].mean()
        return plain_data(described | {"language": name, "gnid": gnid, "languages_gnid": usual})

    @router.get("/{run_id}/vocabulary.csv")
    def download(run_id: str) -> Response:
        return table_attachment(kept(run_id).to_table(), "vocabulary.csv")

    return router


def _keep_run(
    workspace: Workspace, run_id: str, parts: list[Record], vocabulary: naming.Vocabulary
) -> None:
    """The run itself, and then the short record that lists it."""
    stored = {
        name: getattr(vocabulary, name)
        for name in ("language", "stimuli", "terms", "probabilities")
    }
    content = plain_data({"parts": parts, "vocabulary": stored})
    FORMAT.write(workspace.file("runs", run_id, ".run.json"), content)
    population, colors = parts[0]["population"], parts[-1]["vocabulary"]["colors"]
    name = f"{population['model'].title()}, seed {population['seed']}"
    workspace.write("runs", run_id, {"name": name, "population": population, "colors": colors})


def _read_run(workspace: Workspace, run_id: str) -> Record:
    if not (path := workspace.file("runs", run_id, ".run.json")).exists():
        raise ChromindError("That run has been deleted from the workspace.")
    return FORMAT.read(path)


def _names(vocabulary: naming.Vocabulary, palette: list[str]) -> list[Record]:
    return plain_data(vocabulary.name(palette)) if palette else []


def _snapshots(simulation: naming.Simulation, progress: Progress) -> Iterator[dict[str, Any]]:
    """Play a run, giving its measures and its map at the start and after each stage."""
    for _ in simulation.stages(counter(progress, "Playing games", simulation.world.games)):
        measures, labels = simulation.snapshot()
        categories = _map(simulation.world.stimuli, labels)
        yield {"moment": {"games": simulation.played, "measures": measures, **categories}}


def _world(stimuli: naming.Stimuli) -> dict[str, Any]:
    """Where each stimulus is drawn, and its own colour."""
    sides, between = borders(stimuli)
    return {
        "layout": stimuli.layout,
        "cells": cells(stimuli).round(2).tolist(),
        "sides": sides.round(2).tolist(),
        "between": between.tolist(),
        "colors": [*map(to_hex, lab_to_srgb(stimuli.lab))],
    }


def _map(stimuli: naming.Stimuli, labels: np.ndarray) -> dict[str, Any]:
    """Each stimulus's category, numbered from 0, and each category's mean colour."""
    numbers = np.unique(labels, return_inverse=True)[1]
    return {"labels": numbers, "colors": [*map(to_hex, naming.category_colors(stimuli, numbers))]}


def _described(vocabulary: naming.Vocabulary, stimuli: naming.Stimuli) -> dict[str, Any]:
    labels = vocabulary.on(stimuli).argmax(axis=1)
    categories = _map(stimuli, labels)
    return categories | {
        "inks": [*map(ink_on, categories["colors"])],
        "terms": [vocabulary.terms[label] for label in np.unique(labels)],
    }
