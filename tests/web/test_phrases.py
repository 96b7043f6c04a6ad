"""Every word that a participant sees can be replaced."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from served_study import edit_study

import chromind
from chromind.errors import ChromindError
from chromind.study import open_study, phrases_toml
from chromind.study.phrases import english

SOURCE = Path(chromind.__file__).parent
SCRIPTS = [path for path in (SOURCE / "web/static/study").rglob("*.js") if path.stem != "monitor"]
CODE = re.sub(r"(?s)/\*.*?\*/|(?<!:)// [^\n]*", "", "".join(p.read_text("utf-8") for p in SCRIPTS))


def translate(folder, phrases):
    with (folder / "study.toml").open("a", encoding="utf-8") as file:
        file.write(
            "\n[phrases]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in phrases.items())
        )
    return folder


def test_the_scripts_have_no_words_of_their_own():
    texts = re.findall(r"""["`]((?:[A-Z][a-z]+)(?: [^"`\n]*)?)["`]""", CODE)
    assert set(texts) <= {"Arrow", "Enter", "Escape", "Bearer ${key ?? "}
    assert set(re.findall(r'\b(?:say|phrase)\("(\w+)"', CODE)) <= english().keys()


def test_the_page_keeps_no_english(served, design):
    given = dict.fromkeys(tomllib.loads(phrases_toml())["phrases"], "ש")
    translate(edit_study(design, title='"ש"\nlanguage = "he_IL"'), given)
    with served(design) as client:
        page = client.get("/").text
    assert '<html lang="he-IL" dir="rtl">' in page
    assert not re.search("[A-Za-z]", re.sub(r"(?s)<script.*?</script>|<[^>]*>", "", page))
    assert json.loads(re.search('id="study">(.*?)</script>', page)[1])["phrases"] == given


@pytest.mark.parametrize(
    ("phrases", "said"),
    [
        ({"begn": "Los"}, "begin"),
        ({"round": "{runde}"}, "Write {round} or"),
        ({"begin": " "}, "empty"),
    ],
)
def test_a_mistake_is_named(design, phrases, said):
    with pytest.raises(ChromindError, match=said):
        open_study(translate(design, phrases))
