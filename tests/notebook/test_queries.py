"""%%sql, display(df) and the query card, in a real kernel and in JupyterLab."""

import json
import re

import pytest
from playwright.sync_api import expect

from emberglass.api.frames import split_statements
from emberglass.views import MIME, as_text, card_bundle, scene_bundle
from emberglass.views.query.plans import plans_view
from emberglass.views.query.table import table_scene
from emberglass.views.scene import opening_views
from emberglass_engine.sql.events import PlanNode, QueryPlans, QueryStart
from emberglass_engine.sql.query_history import QueryRecord
from support.kernel import running_kernel
from support.lab import running_lab

PEOPLE = """
people = spark.createDataFrame([(i, 20 + i, i % 3) for i in range(12)], ["id", "age", "team"])
teams = spark.createDataFrame([(0, "Lyon"), (1, "Oslo"), (2, "<b>Quito</b>")], ["team", "city"])
people.createOrReplaceTempView("people")
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with running_kernel(
        tmp_path_factory.mktemp("queries"), EMBERGLASS_CONF='{"spark.master": "local[2]"}'
    ) as kernel:
        kernel.run(PEOPLE)
        yield kernel


def views_of(card):
    return {view["id"]: view for view in opening_views(card)}


def tables(ran):
    return [
        views_of(card)["table"]["blocks"][0]["rows"] for card in ran.cards if card["title"] == "DataFrame"
    ]


def test_the_card_shows_four_plans_a_pushed_filter_and_measured_rows(kernel):
    ran = kernel.run(
        '%%spark\npeople.join(teams, "team").filter("age > 25").groupBy("city").count().collect()'
    )
    (card,) = ran.cards
    text = as_text({MIME: card})
    assert (card["title"], card["status"]) == ("collect()", "succeeded")
    assert all(name in text for name in ("1. Logical", "2. Analysed", "3. Optimised", "4. Physical"))
    assert "Filter age > 25  <- pushed down" in text
    assert text.count("Sail") == 1
    rows = views_of(card)["stages"]["blocks"][0]["rows"]
    assert next(row for row in rows if row["title"] == "Filter")["notes"][0] == "6 rows"
    assert any("exchanged by city" in row.get("divider", "") for row in rows)
    assert "No Spark job ran" not in ran.text


def test_a_filter_that_stayed_where_it_was_is_not_called_pushed(kernel):
    ran = kernel.run(
        '%%spark\npeople.groupBy("team").count().filter("count > 1").filter("count < 9").collect()'
    )
    assert "pushed down" not in as_text({MIME: ran.cards[0]})


def test_a_cached_dataframe_is_a_miss_and_then_a_hit(kernel):
    first = kernel.run('adults = people.filter("age > 25").cache()\nadults.count()')
    second = kernel.run("%%time\nadults.count()")
    assert "1 cache hit" not in first.cards[0]["facts"]
    assert "1 cache hit" in second.cards[0]["facts"]
    assert "Cache hits: 1 of 1 cached DataFrame" in second.text
    [card] = kernel.run("%%spark --view cache\nadults.count()").cards
    assert views_of(card)[card["view"]]["title"] == "Cache"


def test_a_card_runs_no_udf_twice(kernel):
    kernel.run(
        "%%spark\nfrom pyspark.sql.functions import udf\ncalls = sc.accumulator(0)\n"
        "people.select(udf(lambda x: calls.add(1))('id')).collect()"
    )
    assert kernel.evaluate("calls.value") == 12


def test_sql_runs_several_statements_and_exports_the_last(kernel):
    ran = kernel.run(
        "%%sql -o found -n 2\nCREATE OR REPLACE TEMP VIEW few AS SELECT * FROM people WHERE id < 3; -- a;b\n"
        "SELECT id, ';{id}$id' AS text FROM few ORDER BY id DESC;"
    )
    assert tables(ran) == [[["2", ";{id}$id"], ["1", ";{id}$id"]]]
    assert kernel.evaluate("(found.id.tolist(), _sqldf.count())") == ([2, 1], 3)


def test_the_line_magic_and_its_options(kernel):
    assert tables(kernel.run("%sparksql -n 1 SELECT -id AS n FROM people ORDER BY n")) == [[["-11"]]]
    assert tables(kernel.run("%sql -q -m sample -r 0 -o none SELECT * FROM people")) == []
    assert kernel.evaluate("len(none)") == 0
    assert "no SQL to run" in kernel.attempt("%%sql\n-- nothing").error
    error = kernel.attempt("%%sql\nSELECT agee FROM people").error
    assert "`age`" in error
    assert len(error.splitlines()) < 10


@pytest.mark.parametrize(
    "cell",
    [
        "%%sql\nSELECT id,\n       age\n  FROM people\n WHERE id = 1",
        "%%sql -n=5 SELECT id, age\nFROM people WHERE id = 1",
        "%%sql -n 5  # the first few\nSELECT id, age FROM people WHERE id = 1",
        "%sql\nSELECT id, age FROM people WHERE id = 1",
        "%%time\n%%sql\nSELECT id,\n       age\n  FROM people WHERE id = 1;",
        "%%spark\n%%sql\nSELECT id, age FROM people WHERE id = 1;",
    ],
)
def test_sql_is_taken_as_people_lay_it_out(kernel, cell):
    assert tables(kernel.run(cell)) == [[["1", "21"]]]


def test_queries_are_listed_with_their_cells(kernel):
    number = kernel.run("display(people)").reply["execution_count"]
    assert f"display()  cell {number}, line 1  succeeded" in re.sub(
        " {2,}", "  ", kernel.run("%spark jobs").text
    )

    def latest():
        [job] = kernel.broadcasts[-1]["jobs"][:1] or [{"cell": None}]
        return job["cell"] and (job["kind"], job["title"], job["status"], job["cell"]["number"])

    kernel.wait_until(lambda: kernel.broadcasts and latest() == ("query", "display()", "succeeded", number))


def test_a_long_loop_keeps_the_queries_that_have_plans_and_the_last():
    starts = [QueryStart(0, n, "count", None, n, 0, detailed=n < 7) for n in range(20)]
    card = card_bundle([], queries=[QueryRecord(start, complete=True) for start in starts])[MIME]
    assert [page["id"] for page in card["pages"]] == [f"query {n}" for n in (2, 3, 4, 5, 6, 19)]
    assert "only some get one" in views_of(card)["plans"]["caption"]


def test_a_deep_plan_indents_every_level():
    plan = PlanNode("TableScan", "first", ())
    for level in range(28):
        plan = PlanNode("Join", f"on {level}", (plan, PlanNode("TableScan", f"other {level}", ())))
    view = plans_view(QueryPlans(plan, plan, plan, (), (), ()), "embedded")
    [drawing] = view["blocks"][0]["columns"][0]["blocks"]
    lefts = [mark["shapes"][1]["at"][0] for mark in drawing["marks"]]
    assert len(set(lefts)) == 29 and max(lefts) < drawing["size"][0] - 200
    assert " " * 56 + "TableScan first" in drawing["outline"]


def test_another_extensions_sql_magic_is_left_alone(tmp_path):
    with running_kernel(tmp_path, loaded=False) as kernel:
        kernel.run("get_ipython().register_magic_function(lambda line, cell: 'theirs', 'cell', 'sql')")
        kernel.run("%load_ext emberglass")
        assert kernel.run("%%sql\nSELECT 1").value == "'theirs'"
        assert kernel.evaluate("bool(get_ipython().find_cell_magic('sparksql'))")


def test_display_fetches_a_bounded_number_of_rows_and_says_so(kernel):
    ran = kernel.run("display(spark.range(10**12))")
    assert [card["title"] for card in ran.cards] == ["display()", "DataFrame"]
    assert len(tables(ran)[0]) == 1000
    assert "Only the first 1,000 rows" in views_of(ran.cards[1])["table"]["caption"]


def test_glom_takes_a_dataframe(kernel):
    (card,) = kernel.run("%glom -n 1 people.repartition(3)").cards
    assert card["facts"] == ["3 partitions", "12 records"]


def test_glom_of_chosen_partitions_leaves_no_trace(kernel):
    kernel.run(
        "from pyspark.sql.functions import udf\nseen = sc.accumulator(0)\n"
        "watched = spark.range(0, 6, 1, 3).select(udf(lambda n: seen.add(1))('id'))"
    )
    (card,) = kernel.run("%glom -p 2 watched").cards
    assert card["facts"] == ["1 partition", "2 records"]
    assert "no partition 3" in kernel.attempt("%glom -p 3 watched").error
    assert kernel.evaluate("seen.value") == 0


def test_a_table_of_huge_or_hostile_values_stays_small_and_stays_text():
    rows = [("<script>" + '"' * 100_000, [None, True], b"\x01")] * 1000
    bundle = scene_bundle(table_scene([("<i>", "string"), ("b", "array"), ("c", "binary")], rows, more=False))
    assert len(json.dumps(bundle)) < 300_000
    assert "<script>" not in bundle["text/html"]
    assert "[NULL, true]  [01]" in as_text(bundle)
    assert bundle[MIME]["facts"][0].startswith("first")


@pytest.mark.parametrize(
    ("text", "statements"),
    [("a; ;b;", ["a", "b"]), ("a ';' /* ; */ `;`", ["a ';' /* ; */ `;`"]), ("a 'open; b", ["a 'open; b"])],
)
def test_statements_are_split_outside_strings_and_comments(text, statements):
    assert split_statements(text) == statements


@pytest.mark.browser
def test_sorting_charting_and_highlighting_in_jupyterlab(tmp_path):
    query = "%%sql\nSELECT * FROM VALUES ('<b>x</b>', 9), ('y', 10), ('y', -1), ('z', NULL) AS t(name, n)"
    with running_lab(tmp_path, "--master=local[1]") as lab:
        lab.open_notebook("sql.ipynb", [query])
        lab.run_cell(0)
        cell = lab.cell(0)
        expect(cell.locator(".cm-line span", has_text="SELECT")).to_have_text("SELECT")
        numbers = cell.locator(".eg-sheet td[data-numeric]")
        for order in (["NULL", "-1", "9", "10"], ["10", "9", "-1", "NULL"], ["9", "10", "-1", "NULL"]):
            cell.locator(".eg-sheet th button").last.click()
            expect(numbers).to_have_text(order)
        cell.get_by_role("tab", name="Chart").click()
        expect(cell.locator(".eg-chart rect title")).to_have_text(["<b>x</b>: 9", "y: 9"])
        expect(cell.locator(".eg-chart .eg-heading")).to_have_text("sum of n, by name")
        assert not lab.errors
