"""The command line: parse arguments, call one function, print."""

import atexit
import gc
import glob
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from chromind.cli.output import remark, spell_out_unencodable
from chromind.cli.progress import show_progress
from chromind.errors import ChromindError, unknown
from chromind.io.files import cache_dir

# Each is the attribute `app` of the module of that name, imported only when it is called.
COMMANDS = {
    "lab": "Work with pictures, palettes, colour names and your own taste in a browser.",
    "measure": "Measure the visual properties of pictures.",
    "cluster": "Sort the rows of a table into classes.",
    "match": "Choose two sets of pictures that differ in one feature only.",
    "predict": "Model how people rate pictures, and score new ones.",
    "palette": "Read, design and check palettes by what they make people feel.",
    "naming": "Evolve colour vocabularies and compare them with human languages.",
    "gaze": "Turn eye-tracker recordings into fixations, dwell and heat maps.",
    "study": "Set up, simulate, run and analyse a study of preferences.",
    "erp": "Take EEG recordings to amplitudes, statistics and a report.",
    "anova": "Run a repeated-measures analysis of variance.",
    "raters": "Find how well raters agree, and how many are needed.",
    "mixed": "Fit a mixed model, whose tests hold for new people and new pictures.",
    "reproduce": "Rerun the claims of the five works, and judge them.",
    "demo": "Write a tour of all five systems, offline.",
}


def _run(arguments: Sequence[str]) -> int:
    name = arguments[0] if arguments else "--help"
    if name in ("--help", "-h"):
        print(_usage())
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(version("chromind"))
        return 0
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)

    from chromind.cli.options import run_app

    return run_app(importlib.import_module(f"chromind.cli.{name}").app, arguments[1:])


def _usage() -> str:
    commands = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    return (
        "Usage: chromind COMMAND\n\n"
        "A lab for how people see, name, feel and prefer colour and form.\n\n"
        f"{commands}\n\n"
        "chromind COMMAND --help gives its options, and chromind --version the version."
    )


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Return 0 if done, 1 if some inputs failed, 2 if nothing was done."""
    atexit.register(gc.freeze)  # or Python would search all the libraries for garbage as it ends
    gc.set_threshold(50_000)  # and again and again as it imports them
    spell_out_unencodable()
    try:
        _shelter_matplotlib()
        status = _run(_typed() if arguments is None else arguments)
        sys.stdout.flush()  # it may lead to a full disk
        return status
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        _drop_output()
        return 0
    except Exception as error:
        if os.environ.get("CHROMIND_DEBUG"):
            raise
        remark(f"error: {_message(error)}")
        return 2
    finally:
        show_progress.close()
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()


def _typed() -> list[str]:
    """The command's arguments. The shells of Windows leave *.jpg for the program to expand."""
    words = []
    for word in sys.argv[1:]:
        # A bare * is an option's value, as in --sheet *.
        is_pattern = sys.platform == "win32" and "*" in word and word != "*"
        words += (is_pattern and sorted(glob.glob(word))) or [word]  # noqa: PTH207
    return words


def _shelter_matplotlib() -> None:
    """Without a home to write in, it would warn and list the fonts again at every start."""
    if os.environ.get("CHROMIND_CACHE") and not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111
        os.environ.setdefault("MPLCONFIGDIR", str(cache_dir() / "matplotlib"))


def _drop_output() -> None:
    """Keep Python from trying again, as it exits, to print what cannot be printed."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _message(error: Exception) -> str:
    if isinstance(error, ChromindError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return (
        f"{type(error).__name__}: {error}\n"
        "This is a fault in Chromind. Set CHROMIND_DEBUG=1 to see where, and please report it."
    )
