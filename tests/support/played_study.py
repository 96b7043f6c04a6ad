"""Studies with questions, and simulated participants who go through them without a server."""

from unittest import mock

from served_study import answer_to, make_study

QUESTIONS = """
[[questions]]
name = "Age"
text = "How old are you?"
kind = "number"
min = 0
max = 120

[[questions]]
name = "training"
text = "Have you studied <b>art</b>?"
kind = "choice"
options = ["None", "Some"]
factor = true

[[questions]]
name = "media"
text = "Which do you enjoy?"
kind = "choices"
options = ["Oil paint", "Film"]
required = false

[[questions]]
name = "effort"
text = "To show that you are reading, choose 4."
kind = "scale"
when = "after"
low = "Little"
high = "Much"
correct = 4

[[questions]]
name = "comments"
text = "Anything else?"
kind = "text"
when = "after"
required = false
"""
SCALES = """
[[scales]]
name = "beauty"
question = "How beautiful is it?"
points = 7
low = "Ugly"
high = "Beautiful"

[[scales]]
name = "interest"
question = "How interesting is it?"
slider = true
low = "Dull"
high = "Fascinating"
"""
USUAL = {"age": 30, "training": "None", "media": None, "effort": 4, "comments": None}


def study_with(folder, template, more, /, pictures=0, **values):
    """A template with some keys set, and `more` tables at its end."""
    path = make_study(folder, template, pictures, **values) / "study.toml"
    path.write_text(path.read_text(encoding="utf-8") + more, encoding="utf-8")
    return folder


def take_part(runner, respond, trials=10_000, key=None, **answers):
    """One person's run, with `respond(step)` for each of up to so many trials. Gives their key."""
    with mock.patch("secrets.randbits", return_value=runner._store.count()):  # a seeded order
        key = key or runner.enroll({"consent": True})
    step = runner.state(key)["step"]
    while step and ("questions" in step or (trials := trials - 1) >= 0):
        if "questions" in step:
            own = {one["name"]: (USUAL | answers)[one["name"]] for one in step["questions"]}
            step = runner.answer(key, {"page": step["page"], "answers": own})["step"]
        else:
            step = runner.answer(key, answer_to(step, **respond(step)))["step"]
    return key


def responses(step, first, *further, attentive=True):
    """The fields of an answer to several prompts, and to the step's attention check."""
    check = [step["check"] if attentive else step["check"] % 7 + 1] * bool(step["check"])
    more = [{"rating": value, "response_ms": 500} for value in (*further, *check)]
    return {"rating": first, "more": more}
