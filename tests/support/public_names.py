"""The packages whose `__init__.pyi` lists names for users."""

import importlib

PARTS = "features predict palette naming evolve gaze study erp stats papers report tables color"
PACKAGES = ["chromind", *(f"chromind.{part}" for part in PARTS.split())]


def public_names(package):
    module = importlib.import_module(package)
    return {name: getattr(module, name) for name in module.__all__}
