"""The codes that an EEG recorder is sent."""

STIMULUS_CODES = 200
STIMULUS_PHASES = ("picture", "screen")
EVENT_CODES = {"cross": 201, "cue": 202, "scale": 203, "response": 204, "blank": 205, "mask": 206}


def marker_code(event: str, trial: int) -> int:
    """A stimulus has its trial's number, which starts again after 200. Other events have theirs."""
    return 1 + (trial - 1) % STIMULUS_CODES if event in STIMULUS_PHASES else EVENT_CODES[event]
