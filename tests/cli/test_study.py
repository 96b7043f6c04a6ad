import re

import pytest
from served_study import edit_study

from chromind import draw_examples, read_table, write_table


def test_kandinsky_from_init_to_report(cli, tmp_path, page):
    assert cli("study", "init", tmp_path, "--template", "kandinsky").status == 0
    assert "already exists" in cli("study", "init", tmp_path).err
    assert "chromind study simulate" in cli("study", "report", tmp_path).err
    edit_study(
        tmp_path, conditions='["A2", "C1"]', screens=4, gaze_beta=2, shared_sd=2, participants=8
    )
    plan = cli("study", "simulate", tmp_path, "--json").json
    assert plan["participants_range"][0] <= plan["participants_needed"] < 15
    assert plan["screens_needed"] <= 10
    result = cli("study", "report", tmp_path, "--json").json
    assert (result["simulated"], result["evidence"]) == (True, {"gaze": 8 * 6 * 4})
    assert result["preference_found"]
    page.goto((tmp_path / "simulated" / "report.html").as_uri())
    assert "simulated" in page.inner_text("h1")
    assert re.findall(r"Figure (\d)", page.inner_text("main")) == list("35567")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    some = cli("study", "report", tmp_path, "--where", "condition=c1", "--json").json
    assert (some["runs"], some["notes"]) == (24, ["Only the rows with condition=c1 are analysed."])
    edit_study(tmp_path, screens=6)
    assert "changed since it was simulated" in cli("study", "report", tmp_path).err


def test_peoples_data_come_first_stay_text_and_are_never_overwritten(cli, tmp_path, page):
    cli("study", "init", tmp_path)
    edit_study(tmp_path, space='"rectangles"', screens=2, title='"<i>mine</i>"', taste='"none"')
    simulate = ("study", "simulate", tmp_path, "--participants", 1)
    assert cli(*simulate, "-o", tmp_path / "trial.csv").status == 0
    name = "<script>throw 1</script>"
    people = read_table(tmp_path / "trial.csv").assign(simulated=False, participant=name)
    write_table(people, tmp_path / "screens.csv")
    before = (tmp_path / "screens.csv").read_bytes()
    assert cli(*simulate, "-o", tmp_path / "screens.csv").status == 2
    said = cli("study", "report", tmp_path).out
    assert said.startswith("Data: participants 1")
    assert "about 5 people to show a shared preference" in said
    assert cli("study", "report", tmp_path, "--simulated").out.startswith("Simulated")
    assert (tmp_path / "screens.csv").read_bytes() == before
    page.goto((tmp_path / "report.html").as_uri())
    assert (page.inner_text("h1"), page.inner_text(".person strong")) == ("<i>mine</i>", name)


@pytest.mark.parametrize(
    "design",
    [
        'space = "pictures"\nfolder = "."',
        'space = "palettes"\npalettes = ["red, gold", ["navy"], ["teal", "#fff"]]',
        'space = "svg"\nfile = "a.svg"\ngenes = [{name = "fill", values = ["red", 7, "007"]}, '
        '{name = "run", kind = "Continuous", low = 1, high = 4}]',
    ],
)
def test_a_users_own_designs(cli, tmp_path, design):
    draw_examples(tmp_path, 3)  # beside a drawing, which is no stimulus
    (tmp_path / "a.svg").write_text(
        '<svg viewBox="0 0 9 9"><circle r="{{run}}" fill="{{fill}}"/></svg>'
    )
    (tmp_path / "study.toml").write_text(
        f'[design]\n{design}\n[search]\nscreens = 4\n[response]\nevidence = ["pointer", "choice"]\n'
        '[simulation]\nparticipants = 3\ntaste = "none"\nshared_sd = 3'
    )
    assert cli("study", "simulate", tmp_path).status == 0
    result = cli("study", "report", tmp_path, "--json").json
    assert result["evidence"] == {"pointer+choice": 12}
    planted = {"001-planes-primary.png", "#ff0000 #ffd700", "red"}
    assert all(planted & set(row.values()) for row in result["favorites"])
