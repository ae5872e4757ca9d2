import json
import re

import pytest

HELP = {
    "%%spark": "--view VIEW",
    "%spark": "%spark start [--engine",
    "%glom": "--partitions",
    "%dag": "Nothing runs",
    "%%configure": "--force",
    "%%local": "pandas",
    "%%info": "workers",
    "%time": "Time execution of a Python statement",
}


@pytest.mark.parametrize("magic", HELP)
def test_each_magic_has_help(kernel, magic):
    [page] = kernel.run(f"{magic}?").reply["payload"]
    assert HELP[magic] in page["data"]["text/plain"]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("%%spark --view pie\n1", "invalid choice: 'pie'"),
        ("%%spark --records -1\n1", "not a whole number"),
        ("%%spark --records 5000\n1", "from 0 to 1000"),
        ("%%spark -o absent\n1", "no variable of that name"),
        ("%%spark -o number\nnumber = 1", "expected a Spark DataFrame or an RDD"),
        ("%%spark -m sample -r 2\n1", "not a number from 0 to 1"),
        ("%spark strat", "invalid choice: 'strat'"),
        ("%spark start --conf x", "not KEY=VALUE"),
        ("%spark start --master 'local", "no closing quotation"),
        ("%spark start --master nowhere", "not a master"),
        ("%spark start --engine spark", "Restart"),
        ("%spark start --engine embedded --master yarn", "this machine only"),
        ("%spark kill 999", "no worker 999"),
        ("%spark jobs 123456", "no job 123456"),
        ("%spark compare 1", "takes two jobs"),
        ("%spark compare absent other", "neither a job's number nor a variable"),
        ("%spark compare sc sc", "Expected a job's number or record"),
        ("%spark save no/such/folder/job.html", "Cannot write"),
        ("%spark save results.csv", "ends in .html"),
        ("%%spark -n 3\n1", "--records"),
        ("%glom", "name an RDD"),
        ("%glom absent", "no variable named absent"),
        ("%glom [1, 2]", "returns a plain list"),
        ("%glom sc.range(", "not a variable or a Python expression"),
        ("%glom -p 7 sc.range(3)", "no partition 7"),
        ("%glom --colour sc.range(3)", "unrecognized arguments"),
        ("%dag 3", "Expected an RDD"),
        ("%%configure\n{bad}", "not JSON"),
        ("%%configure\n[]", "expected an object"),
        ('%%configure\n{"executorMemroy": "1g"}', "unknown setting 'executorMemroy'"),
        ('%%configure\n{"executorMemory": "1g"}', "Add -f"),
    ],
)
def test_bad_arguments_give_one_line_and_lose_nothing(kernel, cell, cause):
    kernel.run("kept = sc.range(3); kept.count()")
    ran = kernel.attempt(cell)
    assert ran.status == "error" and cause in ran.error and "\n" not in ran.error
    assert kernel.evaluate("kept.count(), sc.master") == (3, "local[2]")


def test_a_spark_cell_behaves_as_a_plain_one(kernel):
    assert kernel.evaluate("%%spark\nnames = !echo hi\ntotal = sc.range(4).sum()\ntotal, list(names)") == (
        6,
        ["hi"],
    )
    assert kernel.evaluate("total") == 6
    assert kernel.run("%%spark\nsc.range(4).sum();").value is None
    assert "No Spark job ran" in kernel.run("%%spark\nx = 1").text
    error = kernel.attempt("%%spark\nx = (1,").error
    assert "SyntaxError" in error and "line 2" in error and "emberglass" not in error


def test_a_spark_cell_chooses_the_view_and_the_number_of_records(kernel):
    kernel.run("words = sc.parallelize([f'w{n}' for n in range(2000)], 1)")
    [few] = kernel.run("%%spark --records 2\nwords.count()").cards
    [more] = kernel.run("%%spark --records 4 --view timeline\nwords.count()").cards
    assert "'w1'" in json.dumps(few) and "'w3'" not in json.dumps(few) and "'w3'" in json.dumps(more)
    assert more["view"] == "timeline" != few.get("view")


def test_a_spark_cell_with_no_action_shows_each_plan_once(kernel):
    ran = kernel.run("%%spark\na = sc.range(3)\nb = a.map(str)\nother = sc.range(5)")
    assert [card["title"] for card in ran.cards] == ["b", "other"]
    assert [card["title"] for card in kernel.run("%%spark\nc = b.map(len)\nc").cards] == ["c"]
    assert [card["title"] for card in kernel.run("d = c.map(str)\n%dag d").cards] == ["d"]


def test_glom_takes_options_round_an_expression(kernel):
    [card] = kernel.run(
        "%glom -n 1 sc.parallelize(['a', 'b', 'c', 'd'], 2).map(lambda w: f'{w} -n 3') -p 1"
    ).cards
    assert re.findall(r"'(\w) -n 3'", json.dumps(card)) == ["c"]


def test_a_comment_may_follow_a_magic_but_a_hash_in_a_word_is_kept(kernel):
    [card] = kernel.run("tags = sc.parallelize(['a', 'b'], 1)\n%glom tags -n 1  # don't show all").cards
    assert card["title"] == "tags" and "'b'" not in json.dumps(card)
    assert "'x #y'" in json.dumps(kernel.run("%glom sc.parallelize(['x #y'])").cards)
    assert "Spark is running" in kernel.run("%spark  # what is there?").text
    kernel.run("tags.count()\n%spark save job#1.html  # for the report")
    assert (kernel.folder / "job#1.html").exists()


def test_time_keeps_ipythons_behaviour(kernel):
    ran = kernel.run("%%time\nsquare = 3 ** 2\nsquare")
    assert ran.value == "9" and re.fullmatch(
        r"CPU times: .*\nWall time: .*\nNo Spark job ran\..*\n", ran.text
    )
    assert kernel.evaluate("def timed(n):\n    doubled = %time n * 2\n    return doubled\ntimed(4)") == 8
    assert kernel.run("%time 1;").value is None
    assert kernel.evaluate("%time {'$square': 1}") == {"$square": 1}
    assert "Can't use statement directly" in kernel.attempt("%%time 1\n2").error


def test_time_adds_what_the_workers_did(kernel):
    kernel.run("numbers = sc.range(100, numSlices=4).cache()")
    assert "Cache hits: 0 of 4 partitions" in kernel.run("%time numbers.count()").text
    text = kernel.run("%%time\nnumbers.count(); numbers.sum()").text
    assert re.search(r"Worker CPU time: .+, in 8 tasks of 2 jobs\nParallel speed-up: [\d.]+x", text)
    assert "Cache hits: 8 of 8 partitions" in text
    kernel.run("numbers.unpersist()")


def test_cache_jobs_compare_and_save(kernel):
    kernel.run("pairs = sc.range(40).map(lambda n: (n % 2, 1)).cache()\npairs.groupByKey().count()")
    kernel.run("with emberglass.recording() as fast:\n    pairs.reduceByKey(max).collect()")
    assert re.search(r"pairs +MEMORY_ONLY +2 of 2", kernel.run("%spark cache").text)
    assert re.search(r"collect\(\) +cell \d+, line 2 +succeeded", kernel.run("%spark jobs").text)

    [latest] = kernel.run("%spark compare").cards
    assert re.search(r"groupByKey.* vs reduceByKey", latest["title"])
    kernel.run("slow = emberglass.jobs()[-2]")
    assert kernel.run("%spark compare slow fast").cards[0]["title"] == "slow vs fast"
    assert kernel.run("%spark jobs {slow.id}").cards[0]["title"] == "count()"

    kernel.run("%spark save 'my job.html'\npairs.unpersist()")
    assert "reduceByKey" in (kernel.folder / "my job.html").read_text(encoding="utf-8")


def test_the_cache_lists_dataframes_while_they_are_stored(kernel):
    kernel.run("frame = spark.range(0, 1200, 1, 3).cache()")
    assert "DataFrame in the cache" not in kernel.run("%spark cache").text
    kernel.run("frame.count()")
    assert re.search(r"frame +MEMORY_AND_DISK\w* +3 +1,200 ", kernel.run("%spark cache").text)
    kernel.run("frame.unpersist()")
    assert "DataFrame in the cache" not in kernel.run("%spark cache").text


@pytest.mark.usefixtures("restarted")
def test_start_kill_and_stop(kernel):
    started = kernel.run("%spark start --master local[1] --conf spark.default.parallelism=3 --name mine")
    assert "master local[1]" in started.text
    assert kernel.evaluate("sc.defaultParallelism, sc.appName") == (3, "mine")
    kernel.run("kept = sc.range(6).cache(); kept.count()\n%spark start")
    assert "Killed worker 1" in kernel.run("%spark kill").text
    assert kernel.evaluate("emberglass.cached(), kept.count(), emberglass.last_job().cache_misses") == (
        [],
        6,
        3,
    )
    assert "stopped" in kernel.run("%spark stop").text
    assert "not running" in kernel.run("%%info").text


@pytest.mark.usefixtures("restarted")
def test_configure_takes_livys_json(kernel):
    kernel.run("%spark stop")
    kernel.run('%%configure\n{"executorMemory": "256m", "kind": "pyspark", "conf": {"spark.x": true}}')
    settings = "[sc.getConf().get(key) for key in ('spark.executor.memory', 'spark.x', 'spark.master')]"
    assert kernel.evaluate(settings) == ["256m", "true", "local[2]"]
    kernel.run('%%configure -f {"master": "local[1]"}')
    assert kernel.evaluate(settings) == [None, None, "local[1]"]


def test_an_exported_name_is_what_each_kind_of_cell_expects(kernel):
    kernel.run("%%spark -o rows -n 3\nrows = sc.range(100).map(lambda n: (n, n * n))")
    assert kernel.evaluate("rows.values.tolist()") == [[0, 0], [1, 1], [2, 4]]
    assert kernel.evaluate("%%spark\nrows.count()") == 100
    kernel.run("%%spark -o rows -n -1 -m sample -r 0.5\nrows = rows.filter(lambda row: row[0] < 60)")
    assert 5 < kernel.evaluate("%%local\nrows = rows.copy()\nlen(rows)") < 55
    assert kernel.evaluate("rows.count()") == 60
    kernel.run("del rows")


def test_a_dataframe_knows_spark_and_exports_to_pandas(kernel):
    assert kernel.evaluate("spark is spark.range(1).sparkSession") is True
    kernel.run("%%spark -o frame -n 2\nframe = spark.range(5).orderBy('id')")
    assert kernel.evaluate("%%local\nframe.to_dict('list')") == {"id": [0, 1]}
    kernel.run("%spark stop")
