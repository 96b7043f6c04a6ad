"""The report of a naming study."""

from chromind.io.files import PathLike
from chromind.options import checked
from chromind.report.page import write_page
from chromind.study import NamingAnalysis

_MOST_TERMS = 40


@checked
def naming_study_report(analysis: NamingAnalysis, path: PathLike) -> None:
    """Write the report of a naming study, as one self-contained page.

    Parameters
    ----------
    analysis
        From `analyze_naming`.
    path
        The HTML file to write.
    """
    terms, stimuli = analysis.terms, analysis.stimuli
    stimuli = stimuli.assign(mean=stimuli["term"].map(terms.set_index("term")["color"]))
    if "chip" in stimuli:  # the survey's rows are A to J, and its columns 0 to 40
        stimuli["row"] = [ord(chip[0]) - ord("A") for chip in stimuli["chip"]]
        stimuli["column"] = stimuli["chip"].str[1:].astype(int)
    write_page(
        path,
        "study_naming.html",
        analysis=analysis,
        terms=terms.head(_MOST_TERMS),
        stimuli=stimuli,
    )
