"""Reading a brief as people write it: its words, their negation and degree, and what is left."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from chromind.color.notation import with_hex_codes
from chromind.errors import ChromindError, abridged
from chromind.options import as_list
from chromind.palette.emotion.lexicon import COLOR, QUALITIES
from chromind.palette.emotion.model_files import ModelSource, load_model
from chromind.palette.emotion.models import EmotionModel
from chromind.palette.emotion.vocabulary import plain_word

Words = str | Iterable[str]

_MAX_TERMS, _MAX_LETTERS, _LONGEST_PHRASE = 60, 5000, 5


def _phrases(text: str) -> set[str]:
    return {each.replace("_", " ") for each in text.split()}


# "No" rules out things, and so all the words that follow. "Not" may govern only a quality, as in
# "a not boring bank".
_NO = _phrases("""no without avoid avoids avoiding except excluding exclude minus hate hates dislike
    anything_but everything_but rather_than other_than instead_of free_of free_from away_from unlike
    dont_want dont_like dont_use do_not_want do_not_like do_not_use steer_clear_of no_more ditch
    skip forget dislikes tired_of sick_of bored_of bored_with cant_stand enough_with so_over
    done_with""")
# These rule out what stands before them.
_AFTER = _phrases("""off_limits banned forbidden avoided ruled_out not_allowed isnt_allowed no_go
    overused overdone""")
_NOT = _phrases("""not non anti never nothing neither nor less than hardly far_from dont doesnt isnt
    arent shouldnt mustnt cant cannot wont""")
_MORE = _phrases("very really extremely super ultra highly deeply mostly mainly lots_of above_all")
_LESS = _phrases("""slightly somewhat mildly faintly subtly a_bit a_little a_touch a_hint a_pop
    a_dash a_splash pop_of hint_of hints_of touch_of touches_of pops_of kind_of sort_of too overly
    less than""")
_STRONG, _WEAK = 1.6, 0.5
_DEGREES = dict.fromkeys(_MORE, _STRONG) | dict.fromkeys(_LESS, _WEAK)
_ACCENTS = _phrases("accent accents highlight highlights details touches")
_TURNS = _phrases(""". but yet while though although just only instead rather more more_than because
    since towards toward so_we so_i so_it so_please we_want i_want we_need i_need""")
_PAUSES = _phrases(", and with for in on that which")
_FILLER = _phrases("""a an the of to at by as from or so it its is are be being been am was i im we
    our my your their you me us they them this these those some any all also too like want wants
    need needs would should must can could will please make give create feel feels feeling look
    looks looking something have has do does about into who where still quite bit much color colors
    colour colours palette palettes scheme tone tones shades hues vibe vibes style inspired themed
    theme mood aesthetic not_only not_just think use up i_love we_love they_love loves likes prefer
    prefers were theyre anything one meets year_old years_old year_olds high low top bottom down
    near far above below go yes big large small little new good mean means content""")
_GRAMMAR = _NO | _NOT | _AFTER | _DEGREES.keys() | _ACCENTS | _TURNS | _PAUSES | _FILLER
# Patterns, and the plainer words that they stand for.
_PARAPHRASES = {
    r"(?<![#\w])(?=\w*\d)(?=\w*[a-f])[0-9a-f]{6}\b": r"#\g<0>",
    r"\b(avoid|exclude|dislikes?|hates?|no|not) ?:[ .-]*": " avoid ",
    r"\b(competitors?|rivals?|every(one|body) else)( all)? (is|are|uses?)\b": ". avoid ",
    r"\b(old|previous) (logo|brand(ing)?|palette|colou?rs?|(web)?site) (was|were)\b": ". avoid ",
    r"\bw/o\b": " without ",
    r"\bw/": " with ",
    r"\b(1?\d|2[0-5]) ?%": " a little ",
    r"\b([6-9]\d|100) ?%": " mostly ",
    "&": " and ",
    "/": " or ",
}
_AFFIXED = r"\b(?:(\w+)-free|(?:(?:non|anti|no|un)-|(?<!net.)zero[ -])(?!go\b)(\w+))\b"
# A black-owned shop need not be black.
_TOKEN = r"\w+-(?:owned|run|led)\b|#?\w+(?:['’]\w+)?|[,.;:!?()—–]| - "


@dataclass(frozen=True)
class Term:
    """One word or phrase of a brief, as it was understood.

    Attributes
    ----------
    text, word
        What was written, and the model's word for it.
    wanted
        False if it is to be avoided.
    degree
        1, or more after a word such as "very", or less after "slightly".
    basis
        `rated` if people rated the word, or else `estimated`.
    kind, colors, styles
        From the lexicon: a kind such as `food` or `color`, hex codes, and tags such as `pastel`.
    """

    text: str
    word: str
    wanted: bool
    degree: float
    basis: str
    kind: str
    colors: tuple[str, ...]
    styles: tuple[str, ...]

    def __str__(self) -> str:
        degrees = ("", "very ", "a little ") if self.wanted else ("not ", "not at all ", "not too ")
        label = degrees[(self.degree > 1) - (self.degree < 1)] + self.word
        return label if self.text == self.word.replace("-", " ") else f"{label} ({self.text})"


@dataclass(frozen=True)
class BriefReading:
    """How a brief was read. Printed, it is a sentence or two.

    Attributes
    ----------
    text
        The brief as it was given.
    terms
        What counts, in order.
    ignored
        The words that were passed over, apart from those such as "the" and "palette".
    """

    text: str
    terms: tuple[Term, ...]
    ignored: tuple[str, ...]

    def __str__(self) -> str:
        passed = f" Passed over: {', '.join(self.ignored)}." if self.ignored else ""
        return f"Read as: {', '.join(map(str, self.terms))}.{passed}"


def read_brief(words: Words, *, avoid: Words = (), model: ModelSource = None) -> BriefReading:
    """Say how `design_palettes` and `check_palette` understand a brief.

    Parameters
    ----------
    words
        A phrase, or a list of words and phrases.
    avoid
        More words that the palette should not bring to mind.
    model
        A trained model or its file. The default is the built-in one.

    Returns
    -------
    BriefReading
        The terms that count, and the words that were passed over.

    Examples
    --------
    >>> print(read_brief("A very warm bakery for commuters, no pink"))
    Read as: very warm, bakery, not pink. Passed over: commuters.
    """
    scorer = load_model(model)
    text, unwanted = (", ".join(map(str, as_list(each))) for each in (words, avoid))
    if len(text + unwanted) > _MAX_LETTERS:
        raise ChromindError(f"A brief takes up to {_MAX_LETTERS:,} characters.")
    found, others = (
        _parse(_fronted([*_segments(each, scorer)]), scorer) for each in (text, unwanted)
    )
    if not any(isinstance(each, Term) for each in found):
        raise _nothing_left([*map(str, found)], bool(others), scorer)
    found += [replace(each, wanted=False) if isinstance(each, Term) else each for each in others]
    terms: dict[str, Term] = {}
    for term in (each for each in found if isinstance(each, Term)):
        if (first := terms.setdefault(term.word, term)).wanted == term.wanted:
            continue
        if term.degree < 1:  # dark, but not too dark
            terms[term.word] = replace(first, degree=term.degree)
        elif any(isinstance(each, Term) and each.word == term.word for each in others):
            raise ChromindError(f"{term.word!r} is both wanted and to be avoided. Choose one.")
        else:  # no red, since red means errors
            terms[term.word] = replace(first, wanted=False)
    if len(terms) > _MAX_TERMS:
        raise ChromindError(f"A brief takes up to {_MAX_TERMS} words, not {len(terms)}.")
    ignored = dict.fromkeys(each for each in found if isinstance(each, str))
    return BriefReading(text, tuple(terms.values()), tuple(ignored))


def _nothing_left(unknown: list[str], has_avoided: bool, model: EmotionModel) -> ChromindError:
    if not unknown:
        order = ", ahead of those to avoid" if has_avoided else ""
        return ChromindError(
            f"Give at least one word that the palette should bring to mind{order}."
        )
    near = model.suggestions(unknown[0][:100])
    hint = f"Did you mean {abridged(near, 6)}?" if near else f"Try {abridged(model.leading, 6)}."
    return ChromindError(
        f"The model does not know the word {abridged(map(repr, unknown), 6)}. {hint} "
        "`chromind palette words` lists them all."
    )


def _segments(text: str, model: EmotionModel) -> Iterator[str]:
    """The text in pieces, each the longest phrase that is known, or else one word or mark."""
    text = with_hex_codes(plain_word(text.replace("\n", ". ")))
    for pattern, plainer in _PARAPHRASES.items():
        text = re.sub(pattern, plainer, text)

    def unless_known(found: re.Match[str]) -> str:
        """A non-profit is a thing of its own, while non-toxic only says what a thing is not."""
        forms = (found[0].replace("-", joint) for joint in (" ", ""))
        return next(filter(model.spelling, forms), f", not {found[1] or found[2]},")

    text = re.sub(_AFFIXED, unless_known, text)
    tokens = [token if re.search(r"[\w,]", token) else "." for token in re.findall(_TOKEN, text)]
    start = 0
    while start < len(tokens):
        for end in range(min(start + _LONGEST_PHRASE, len(tokens)), start, -1):
            phrase = " ".join(tokens[start:end])
            forms = phrase, _unmarked(phrase)
            if known := [form for form in forms if form in _GRAMMAR or model.spelling(form)]:
                break
        yield known[0] if known else phrase
        start = end


def _fronted(segments: list[str]) -> list[str]:
    """With "red and pink are banned" turned into "avoid red or pink"."""
    done: list[str] = []
    for segment in segments:
        if segment not in _AFTER:
            done.append(segment)
            continue
        said = [segment.split()[0]]
        while done and done[-1] in _FILLER:
            said.append(done.pop())
        subject = [done.pop()] if done and done[-1] not in _GRAMMAR else []
        while subject and "is" not in said and done[-1:] in (["and"], ["or"], [","]):
            if len(done) < 2 or done[-2] in _GRAMMAR or (done[-1] == "," and len(subject) == 1):
                break
            subject = [done[-2], "or", *subject]
            del done[-2:]
        done += [".", "avoid", *subject, "."]
    return done


def _unmarked(phrase: str) -> str:
    """Without accents and apostrophes."""
    return re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFD", phrase))


def _parse(segments: list[str], model: EmotionModel) -> list[Term | str]:
    """A term for each known segment, and unknown ones as they are."""
    found: list[Term | str] = []
    negator, degree = "", 1.0
    negated: Term | None = None  # the last term that `negator` has governed
    for index, segment in enumerate(segments):
        ahead = segments[index + 1 :]
        # "Still" is filler in a sentence, and a mood on its own.
        is_alone = {*segments[index - 1 : index], *ahead[:1]} <= {",", "."}
        is_word = segment not in _GRAMMAR or (is_alone and segment in model.words)
        if is_word and (term := _term(segment, model)):
            follows_on = negated and segments[index - 1] not in ("or", ",")
            follows_on = follows_on and segments[index - 2 : index] not in (
                ["or", "a"],
                ["or", "an"],
            )
            if follows_on and negator in _NOT and term.kind not in QUALITIES:
                negator = ""
            if (
                negated
                and segments[index - 1] == negated.text
                and term.kind == COLOR
                and any(
                    isinstance(each, Term) and each.wanted and each.word == term.word
                    for each in found
                )
            ):
                continue  # "blue, but not corporate blue" rules out only one kind of it
            degree = _WEAK if _ACCENTS.intersection(ahead[:1]) and not negator else degree
            found.append(replace(term, wanted=not negator, degree=degree))
            negated, degree = term if negator else None, 1.0
        elif is_word:
            found.append(segment)
        elif segment in _NO | _NOT:
            negator, negated = segment, None
        elif segment == "like" and negator in _NOT:
            negator = "unlike"
        elif segment in _TURNS or (segment == "," and not negated):
            negator, negated, degree = "", None, 1.0
        elif segment in _PAUSES and negator:
            has_object = negated or (found and found[-1] == segments[index - 1])
            if has_object and not _lists_on(negator, negated, segment, ahead, model):
                negator, negated = "", None
        degree = _DEGREES.get(segment, degree)
    return found


def _lists_on(
    negator: str, last: Term | None, pause: str, ahead: list[str], model: EmotionModel
) -> bool:
    """Whether a negation runs past a pause: "no red and green", "not cold, dark or sad"."""
    if last is None or not ahead or ahead[0] in _GRAMMAR:
        return ahead[:1] == ["or"] or (ahead[:1] == ["and"] and negator not in _NOT | {"no"})
    # "No pink, navy and gold" may ask for navy. "Avoid pink, navy and gold" does not.
    is_item = negator not in _NOT | {"no"} and {*ahead[1:2]} <= {",", ".", "and"}
    if pause == "and" or (pause == "," and is_item and last.kind == COLOR):
        following = _term(ahead[0], model)
        return following is not None and following.kind == last.kind == COLOR
    joints = [each for each in ahead if each in _GRAMMAR and each != ","]
    is_list = all(each == "," for each in ahead[1 : ahead.index("or") : 2]) if "or" in ahead else 0
    return pause == "," and joints[:1] == ["or"] and bool(is_list)


def _term(text: str, model: EmotionModel) -> Term | None:
    word = model.spelling(text)
    if word is None:
        return None
    concept = model.concept(word)
    label = (concept.kind, concept.colors, concept.styles) if concept else ("mood", (), ())
    return Term(text, word, True, 1.0, model.basis(word), *label)
