import random
from math import hypot
from pathlib import Path

import ir_measures
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from ir_measures import AP, RR, P, R, Rprec, nDCG
from scipy.stats import ttest_rel

import orbseek
from searcher.evaluation.judgments import read_judgments, with_grades_reversed
from searcher.evaluation.measures import measures_named
from searcher.evaluation.queries import read_queries
from searcher.evaluation.tables import at_rank
from tests.corpus import CLASSIC, SHARED, command_json, invoke, store, text

needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs the shared collections")


def file(content, name="file"):
    Path(name).write_text(content)
    return Path(name)


@pytest.fixture
def judged():
    """Forty pages of a few words, so that many tie, and ten judged queries."""
    chance, words = random.Random(0), ["ant", "bee", "cow", "dog", "eel", "fox"]
    pages = [text(f"d {n}", " ".join(chance.choices(words, k=3))) for n in range(40)]
    orbseek.build(store(pages, "orbseek-data"))
    asked = (" -".join(chance.sample(words, 2)) for _ in range(10))
    grades = (f"{q}\td {n}\t{n % 3}\n" for q in range(10) for n in chance.sample(range(40), 9))
    return file("".join(grades), "qrels"), file(
        "".join(f"{q}\t{one}\n" for q, one in enumerate(asked)), "queries"
    )


@pytest.mark.parametrize(
    "content",
    [
        '{"_id": "7", "text": "owls, mice"}\n\n{"qid": 9, "title": "no", "query": "cats"}',
        "7\towls, mice\n9\tcats\n",
        "7,owls, mice\n9,cats\n",
        "7 owls, mice\n9 cats\n",
        '\ufeffOur queries\r\n\r\nNotes;Query;Query ID\r\n;"owls,\r\nmice";7\r\n;;\r\nx;cats;9\r\n',
        "id,text\n7,owls, mice\n9,cats\n",
        "<top>\n<num> Number: 7\n<title> Topic: owls,\nmice\n<desc> x\n</top>\n"
        "<top><num>9</num><title>cats</title></top>",
        '<topics><topic number="7"><query>owls, mice</query></topic>'
        '<topic number="9"><query>cats</query></topic></topics>',
        ".I 7\n.W\nowls,\nmice\n.N\nwho asked\n.I 9\n.W\ncats\n",
    ],
)
def test_queries_are_read_as_people_save_them(content):
    assert read_queries(file(content)) == {"7": "owls, mice", "9": "cats"}


@pytest.mark.parametrize(
    "name", ["P@5", "Bpref", "P(rel=2)@5", "IPrec@0.5", "nDCG(gains={1:3})@20", "Judged@10"]
)
def test_measures_are_named_as_in_ir_measures(name):
    assert str(measures_named([name], 10)[-1]) == name


@pytest.mark.parametrize("name", ["", "P", "P@", "P@x", "P@0", "P(2)@5", "P(x=1)@5", "Q", "P@5@5"])
def test_other_measures_are_refused(name):
    with pytest.raises(orbseek.OrbseekError, match="is no measure"):
        measures_named([name], 10)


def test_a_stray_quote_swallows_no_query():
    assert read_queries(file('1\t"owls\n2\t5" nails\n')) == {"1": '"owls', "2": '5" nails'}


@pytest.mark.parametrize(
    "content",
    [
        "7 0 a,b 1\n9 Q0 c 1\n",
        "query-id\tcorpus-id\tscore\n7\ta,b\t1\n9\tc\t1\n",
        '\ufeffOur grades\r\n\r\n,Relevance,Doc ID,Topic\r\n0,1.0,"a,b",7\r\n,,,\r\n1,TRUE,c,9\r\n',
        "7;a,b;1,0\n9;c;1\n",
        "7\ta,b\n9\tc\n",
        "7\ta,b\t0\t0\n9\tc\t0\t0.000\n",
    ],
)
def test_judgments_are_read_as_people_save_them(content):
    assert read_judgments(file(content)) == {"7": {"a,b": 1}, "9": {"c": 1}}


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        (read_judgments, "1 0 a 1\n1 0 b high\n"),
        (read_judgments, "1 0 a 1\n1 0 a 2\n"),
        (read_judgments, "1 0 a 1\n1 b 1\n1 0 c 1\n"),
        (read_judgments, "query,doc,grade\n1,a,\n"),
        (read_queries, "1\towls\n01\tcats\n"),
        (read_queries, '{"_id": "1", "text": "a"}\n[1]\n'),
        (read_queries, '\n[\n{"_id": "1", "text": "a"}\n]\n'),
        (read_queries, "1\towls\nno id here\n3\tcats\n"),
    ],
)
def test_a_bad_line_is_named(reader, content):
    with pytest.raises(orbseek.OrbseekError, match="file:2: "):
        reader(file(content))


@given(st.permutations(range(12)), st.sets(st.integers(0, 11)), st.integers(1, 12))
def test_precision_follows_from_recall_fallout_and_generality(ranking, relevant, k):
    table = at_rank(ranking, relevant, k, 12)
    found = table.recall * table.generality
    assert table.precision == pytest.approx(
        found / (found + table.fallout * (1 - table.generality))
    )
    assert table.nonrelevant_rejected == len(set(ranking[k:]) - relevant)


def test_a_written_run_scores_as_the_index_does_here_and_elsewhere(judged):
    qrels, queries = judged
    direct = orbseek.evaluate(qrels, queries)
    run = file(invoke("search", "--queries", queries).stdout, "run")
    assert command_json("eval", "--qrels", qrels, "--run", run)["measures"] == direct.measures
    grades = {
        q: {id.replace(" ", "%20"): g for id, g in own.items()}
        for q, own in read_judgments(qrels).items()
    }
    measures = nDCG @ 10, RR @ 10, AP, P @ 10, R @ 10, R @ 100, Rprec
    theirs = ir_measures.calc_aggregate(measures, grades, ir_measures.read_trec_run("run"))
    assert {str(name): value for name, value in theirs.items()} == pytest.approx(direct.measures)


def test_levels_count_a_pages_query_terms(judged):
    index, texts = orbseek.open(), read_queries(judged[1])
    for query, scores in orbseek.evaluate(*judged).by_query.items():
        words = set(texts[query].split(" -"))
        levels = [len(words & set(index.text(f"d {n}").split())) for n in range(40)]
        assert scores.by_level
        for level, table in scores.by_level.items():
            retrieved = table.relevant_retrieved + table.nonrelevant_retrieved
            assert retrieved == sum(one >= level for one in levels)


def test_ids_that_match_nothing_are_reported(judged):
    qrels = file("0 0 d%201 1\n0 0 lost 1\n77 0 d%201 1\n")
    notices = " ".join(orbseek.evaluate(qrels, judged[1]).notices)
    assert all(part in notices for part in ("1 (lost)", "1 (77)", "9 (1, 2, 3, ...)"))
    for content, complaint in ("0 0 lost 1\n", "No judged document"), ("x 0 a 1\n", "No query"):
        with pytest.raises(orbseek.OrbseekError, match=complaint):
            orbseek.evaluate(file(content), judged[1])
    run = file("0 Q0 other 1 1 x\n", "run")
    assert "same ids" in " ".join(orbseek.evaluate(judged[0], run=run).notices)


def test_another_config_is_built_aside(judged):
    before = sorted(Path("orbseek-data").rglob("*"))
    report = orbseek.evaluate(*judged, compare=CLASSIC, feedback=True)
    assert sorted(Path("orbseek-data").rglob("*")) == before
    other = report.comparison
    sides = (
        [one.measures["AP"] for one in side.values()] for side in (report.by_query, other.by_query)
    )
    assert other.differences["AP"].p == pytest.approx(ttest_rel(*sides).pvalue)
    changes = [abs(move.first - move.second) for move in other.moved]
    assert changes == sorted(changes, reverse=True) != []
    orbseek.build(config=CLASSIC)
    assert orbseek.evaluate(*judged, feedback=True).measures == other.scores.measures


def test_curves_are_drawn_and_saved(judged):
    pytest.importorskip("matplotlib")
    options = "--qrels", judged[0], "--queries", judged[1], "--by-query", "--curves"
    assert "Interpolated precision by recall" in invoke("eval", *options, "--plot", "a.png").stdout
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "Luhn's band" in invoke("terms", "--plot", "a.svg").stdout
    assert "<svg" in Path("a.svg").read_text()


def test_a_pages_classic_weights_are_its_unit_vector_of_tf_idf(judged):
    orbseek.build(config=CLASSIC)
    weights = [term.pages[0] for term in orbseek.terms(page="d 1").terms]
    length = hypot(*(one.tf_idf for one in weights))
    assert sum(one.tf for one in weights) == 3
    assert [one.weight for one in weights] == pytest.approx(
        [one.tf_idf / length for one in weights]
    )


@needs_shared
@pytest.mark.parametrize(
    ("qrels", "run", "out", "grade"),
    [
        ("qrels.test", "results.test", "out.test.aq", 1),
        ("qrels.test", "results.trunc", "out.test.aqc", 1),
        ("qrels.rel_level", "results.test", "out.test.aql", 2),
    ],
)
def test_measures_equal_trec_evals(qrels, run, out, grade):
    folder = SHARED / "trec_eval"
    report = orbseek.evaluate(
        folder / qrels, run=folder / run, measures=["RR", "nDCG"], min_grade=grade
    )
    wanted = {
        (name, query): value
        for name, query, value in map(str.split, (folder / out).read_text().splitlines())
    }
    names = {"AP": "map", "nDCG": "ndcg", "nDCG@10": "ndcg_cut_10", "RR": "recip_rank"}
    names |= {"P@10": "P_10", "R@10": "recall_10", "R@100": "recall_100", "Rprec": "Rprec"}
    for query, scores in {**report.by_query, "all": report.scores}.items():
        for ours, theirs in names.items():
            assert f"{scores.measures[ours]:.4f}" == wanted[theirs, query]


@needs_shared
def test_the_eleven_points_are_pytrec_evals():
    qrels, run = SHARED / "trec_eval" / "qrels.test", SHARED / "trec_eval" / "results.test"
    evaluator = pytrec_eval.RelevanceEvaluator(read_judgments(qrels), {"iprec_at_recall"})
    wanted = evaluator.evaluate(pytrec_eval.parse_run(run.read_text().splitlines()))
    for query, scores in orbseek.evaluate(qrels, run=run).by_query.items():
        assert scores.interpolated == pytest.approx(
            [value for _, value in sorted(wanted[query].items())]
        )


@needs_shared
def test_raw_cranfield_equals_beirs_with_the_options_that_eval_names():
    beir = SHARED / "collections" / "cranfield"
    raw = beir / "raw" / "cranqrel", beir / "raw" / "cran.qry"
    assert with_grades_reversed(read_judgments(raw[0])) == read_judgments(beir / "qrels.tsv")
    orbseek.import_documents(beir)
    orbseek.build()
    with pytest.raises(orbseek.OrbseekError, match=r"--number-by-position.*--reverse-grades"):
        orbseek.evaluate(*raw)
    options = {"depth": 100, "number_by_position": True}
    assert "--reverse-grades" in orbseek.evaluate(*raw, **options).notices[0]
    wanted = orbseek.evaluate(beir / "qrels.tsv", beir / "queries.jsonl", depth=100)
    assert orbseek.evaluate(*raw, **options, reverse_grades=True) == wanted
    assert not wanted.notices
