import signal
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chromind import ChromindError
from chromind.naming import Belpaeme, Komarova, prepare, run_ensemble, simulate, summarize, sweep
from chromind.naming.population.graphs import graph_edges
from chromind.naming.sweeps import parse_variations

MODELS = [
    Komarova(games=30_011, dichromats=0.2, turnover=1, graph="small-world"),
    Belpaeme(games=1511, observers="protan:0.5=20%", turnover=1, graph="grid"),
]


@pytest.mark.parametrize("model", MODELS)
def test_pausing_and_measuring_do_not_change_a_run(model):
    whole, pieces = prepare(model).start(3), prepare(model).start(3)
    assert sum(whole.steps()) == model.games
    while not pieces.finished:
        pieces.snapshot()
        pieces.advance(model.games // 7)
    assert np.array_equal(whole.vocabulary().probabilities, pieces.vocabulary().probabilities)
    assert whole.snapshot()[0] == pytest.approx(pieces.snapshot()[0], nan_ok=True)


@pytest.mark.parametrize("model", MODELS)
def test_results_follow_the_seed_and_not_the_workers(model):
    one = run_ensemble(model, 3, rng=1, jobs=1, history=False).table
    pd.testing.assert_frame_equal(one[:2], run_ensemble(model, 2, rng=1, jobs=2).table)
    assert one["agreement"].nunique() == 3


@pytest.mark.parametrize(
    "model", [Komarova(games=1), Belpaeme(games=1), Belpaeme(games=1, agents=1, language=False)]
)
def test_the_shortest_run_has_a_result(model):
    run = simulate(model, rng=0)
    assert run.history["games"].tolist() == [0, 1]
    assert run.vocabulary.probabilities.sum(axis=1) == pytest.approx(1)


def test_a_sweep_is_its_ensembles():
    model = Komarova(games=20_000)
    result = sweep(model, parse_variations(["K-sim=4..5", "anneal=yes,no"]), 2, rng=5)
    assert result.table.groupby(["k_sim", "anneal"]).size().tolist() == [2] * 4
    cell = result.table.query("k_sim == 4 and not anneal")
    alone = run_ensemble(Komarova(games=20_000, k_sim=4, anneal=False), 2, rng=5).table
    assert cell["success"].tolist() == pytest.approx(alone["success"].tolist())
    assert set(cell["optimal_categories"]) == {6}


@pytest.mark.parametrize(
    ("vary", "reason"),
    [
        ({"k_sim": [5, 30]}, "With k_sim = 30: .* too large"),
        ({"ksim": [5]}, "no setting"),
        ({"agents": ["many"]}, "`agents=` .* not 'many'"),
        ({"agents": []}, "a setting with its values"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_starts(vary, reason):
    with pytest.raises(ChromindError, match=reason):
        sweep(Komarova(games=10**12), vary)


def test_intervals_are_students():
    values = [0.3, 0.9, 0.4, 0.6]
    row = summarize(pd.DataFrame({"run": range(4), "success": values})).iloc[0]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected)


def test_intervals_stop_at_what_a_measure_can_be():
    values = [0.05, 0.95]
    runs = pd.DataFrame({"success": values, "words": values, "own": values, "coherence": [5, 95]})
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    expected = np.array([(0, 1), (0, high), (low, high), (100 * low, 100 * high)])
    assert summarize(runs)[["ci_low", "ci_high"]].to_numpy() == pytest.approx(expected)
    assert summarize(runs[:1])["ci_high"].isna().all()


def test_an_interrupt_stops_every_worker():
    simulate(Komarova(games=1))
    before = set(threading.enumerate())
    main = threading.main_thread().ident
    threading.Timer(0.5, signal.pthread_kill, (main, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        run_ensemble(Komarova(games=10**12), 4, jobs=2)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


def test_groups_that_never_meet_agree_only_among_themselves():
    agents = simulate(Komarova(graph="groups:2"), rng=0).agents
    said = np.array([np.array(agent.terms)[agent.modes] for agent in agents])
    assert (said[0] == said[4]).mean() > 0.9
    assert (said[0] == said[5]).mean() < 0.6


def test_a_language_outlives_its_speakers_unless_they_go_too_fast():
    def success(turnover):
        model = Belpaeme(agents=10, turnover=turnover)
        return run_ensemble(model, 1, rng=0, history=False).table["communicative_success"][0]

    assert success(2) > 0.8 > 0.5 > success(200)


@pytest.mark.parametrize(
    ("graph", "links"),
    [("complete", 0), ("ring", 9), ("Ring:2", 18), ("grid", 12), ("star", 8), ("groups:3", 9)],
)
def test_graphs_have_their_links(graph, links):
    assert len(graph_edges(graph, 9)) == links


def test_a_graph_from_a_table():
    table = pd.DataFrame({"Source": ["Ann", "bo", "BO"], "Target": ["bo", "ann", "cy"]})
    assert graph_edges(table, 3).tolist() == [[0, 1], [1, 2]]
    with pytest.raises(ChromindError, match=r"\(ann, bo, cy\).*Set `agents=3`"):
        graph_edges(table, 10)
