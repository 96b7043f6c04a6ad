"""A small simulated study of looking at pictures, with a known truth."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Interval
from PIL import ImageDraw

from chromind.compositions import SCHEMES, STYLES, Composition
from chromind.errors import ChromindError
from chromind.gaze.screen import Screen
from chromind.io.files import PathLike, atomic_folder, write_text
from chromind.options import checked
from chromind.tables import write_table

SCREEN = Screen(1920, 1080, 528, 297, 600)
PICTURE_PX, SHOWN_PX = np.array([600, 450]), np.array([1200, 900])
DISC_PX = 60  # its radius in the picture
RATE_HZ, CROSS_MS, SHOWN_MS = 250, 500, 4000
# The log odds that a fixation is on the disc: at large, and for the task "memorize".
DISC_LOGIT, MEMORIZE_LOGIT = -0.3, -0.8

_README = """SIMULATED gaze study. No person was recorded, and no tracker made these files.

recordings/  An EyeLink ASC file for each viewer. The screen is 52.8 x 29.7 cm, 60 cm away.
pictures/    Generated compositions, each with one ringed disc.
areas.csv    The disc and the whole of each picture, in the picture's own pixels.
ratings.csv  Each viewer's liking of each picture, from 1 to 7.

What is planted: the disc draws fewer fixations in the task "memorize" than in "enjoy". Some
pictures' discs draw more than others', and those pictures are liked more.
"""


@checked
def simulate_gaze_study(
    folder: PathLike,
    *,
    participants: Annotated[int, Interval(ge=1, le=1000)] = 8,
    pictures: Annotated[int, Interval(ge=1, le=500)] = 24,
    rng: np.random.Generator | int = 0,
) -> Path:
    """Write a simulated study: EyeLink recordings, pictures, areas and ratings.

    The screen is 1920 x 1080 pixels and 52.8 x 29.7 cm, seen from 60 cm.

    Parameters
    ----------
    folder
        A new or empty folder. Its README.txt says what is planted in the data.
    participants, pictures
        How many of each. Everyone sees every picture for 4 s, half of them in each of two tasks.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    pathlib.Path
        The folder.
    """
    if Path(folder).exists() and (Path(folder).is_file() or any(Path(folder).iterdir())):
        raise ChromindError(f"{folder} exists and is not empty. Choose a new folder.")
    rng = np.random.default_rng(rng)
    names = [f"picture{number:02}.png" for number in range(1, pictures + 1)]
    # The disc, and three lesser places that draw the eye, as fractions of the picture.
    places = rng.uniform(0.15, 0.85, (pictures, 4, 2))
    pull = rng.normal(0, 0.7, pictures)
    with atomic_folder(folder) as scratch:
        (scratch / "pictures").mkdir()
        (scratch / "recordings").mkdir()
        areas, ratings = [], []
        for name, center in zip(names, (places[:, 0] * PICTURE_PX).round(), strict=True):
            _draw(scratch / "pictures" / name, center, rng)
            areas.append((name, "disc", "ellipse", *center - DISC_PX, 2 * DISC_PX, 2 * DISC_PX))
            areas.append((name, "picture", "rectangle", 0, 0, *PICTURE_PX))
        for person in range(participants):
            participant, habit, noise_px = (
                f"p{person + 1:02}",
                rng.normal(0, 0.3),
                rng.uniform(1, 3),
            )
            lines = _header(rng)
            for trial, shown in enumerate(rng.permutation(pictures)):
                task = ("enjoy", "memorize")[(shown + person) % 2]
                logit = DISC_LOGIT + pull[shown] + habit + MEMORIZE_LOGIT * (task == "memorize")
                gaze = _gaze(places[shown], logit, noise_px, rng)
                lines += _trial(trial + 1, names[shown], task, gaze)
                liking = 4 + 1.5 * pull[shown] + rng.normal(0, 0.8)
                ratings.append((participant, names[shown], int(np.clip(round(liking), 1, 7))))
            write_text(scratch / "recordings" / f"{participant}.asc", "\n".join([*lines, ""]))
        columns = ["stimulus", "area", "shape", "left", "top", "width", "height"]
        table = pd.DataFrame(areas, columns=columns).assign(relative_to="picture")
        write_table(table, scratch / "areas.csv")
        table = pd.DataFrame(ratings, columns=["participant", "stimulus", "rating"])
        write_table(table, scratch / "ratings.csv")
        write_text(scratch / "README.txt", _README)
    return Path(folder)


def _draw(path: Path, center: np.ndarray, rng: np.random.Generator) -> None:
    style, scheme = (str(rng.choice(list(names))) for names in (STYLES, SCHEMES))
    image = Composition(style, scheme, 0.3, layout=int(rng.integers(10**6))).to_image(
        *PICTURE_PX.tolist()
    )
    ground, line, accent, *_ = SCHEMES[scheme]
    for radius, color in ((0.8, line), (0.7, ground), (0.45, accent)):
        ImageDraw.Draw(image).circle(center.tolist(), radius * DISC_PX, color)
    image.save(path, compress_level=1)


def _gaze(
    places: np.ndarray, logit: float, noise_px: float, rng: np.random.Generator
) -> np.ndarray:
    """Rows of time, x, y and pupil area. The eyes wait in the middle until the picture comes."""
    time = np.arange(0, CROSS_MS + SHOWN_MS, 1000 / RATE_HZ)
    here, now = SCREEN.center_px, CROSS_MS + rng.uniform(180, 260)
    path = np.tile(here, (len(time), 1))
    while now < time[-1]:
        is_disc = rng.random() < 1 / (1 + np.exp(-logit))
        aim = places[0 if is_disc else rng.integers(1, 4)] + rng.normal(
            0, 0.03 if is_disc else 0.07, 2
        )
        step = SCREEN.center_px + (aim - 0.5) * SHOWN_PX - here
        flight_ms = 21 + 2.2 * np.hypot(*step) / SCREEN.size_px(1)
        done = (1 - np.cos(np.pi * np.clip((time - now) / flight_ms, 0, 1))) / 2
        path, here = path + done[:, None] * step, here + step
        now += flight_ms + 80 + rng.gamma(4, 50)
    path += rng.normal(0, noise_px, path.shape)
    for blink in rng.uniform(CROSS_MS, time[-1], rng.poisson(0.3 * noise_px)):
        path[(time > blink) & (time < blink + rng.uniform(100, 250))] = np.nan
    return np.column_stack([time, path, rng.normal(1000, 40) + rng.normal(0, 3, len(time))])


def _header(rng: np.random.Generator) -> list[str]:
    error = rng.uniform(0.25, 0.7)
    return [
        "** SIMULATED by Chromind, in the format of edf2asc",
        "MSG\t100 DISPLAY_COORDS 0 0 1919 1079",
        f"MSG\t200 !CAL VALIDATION HV9 R RIGHT GOOD ERROR {error:.2f} avg. {2 * error:.2f} max",
    ]


def _trial(number: int, picture: str, task: str, gaze: np.ndarray) -> list[str]:
    start = 6000 * number
    onset, end = start + CROSS_MS, start + CROSS_MS + SHOWN_MS
    samples = [
        f"{start + time:.0f}\t{x:7.1f}\t{y:7.1f}\t{pupil:7.1f}\t...".replace("nan", "  .")
        for time, x, y, pupil in gaze.tolist()
    ]
    before = CROSS_MS * RATE_HZ // 1000
    return [
        f"MSG\t{start - 50} TRIALID {number}",
        f"START\t{start} \tRIGHT\tSAMPLES\tEVENTS",
        "PUPIL\tAREA",
        f"SAMPLES\tGAZE\tRIGHT\tRATE\t{RATE_HZ:7.2f}\tTRACKING\tCR\tFILTER\t2",
        *samples[:before],
        f"MSG\t{onset} IMAGE_ONSET",
        f"MSG\t{onset} !V IMGLOAD CENTER {picture} 960 540 {SHOWN_PX[0]} {SHOWN_PX[1]}",
        *samples[before:],
        f"END\t{end} \tSAMPLES\tEVENTS",
        f"MSG\t{end + 5} !V TRIAL_VAR task {task}",
        f"MSG\t{end + 6} TRIAL_RESULT 0",
    ]
