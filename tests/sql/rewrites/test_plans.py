"""What is sent to Sail: as little change, and as little Python, as will do."""

from functools import reduce

import pytest
from pyspark.errors import (
    AnalysisException,
    IllegalArgumentException,
    ParseException,
    PySparkException,
    PySparkNotImplementedError,
    UnsupportedOperationException,
)
from pyspark.sql import functions as F

from emberglass_engine.sql import deep_plans
from emberglass_engine.sql.rewrites import rewrite_plan


@pytest.fixture
def people(spark):
    frame = spark.createDataFrame([("Ada", 36, 1.005)], "name string, age int, score double")
    frame.createOrReplaceTempView("rewritten_people")
    return frame


def sent(frame):
    session = frame.sparkSession
    return rewrite_plan(frame._plan.to_proto(session.client), session)


def sent_text(spark, query):
    from pyspark.sql.connect import proto

    return rewrite_plan(proto.Plan(root={"sql": {"query": query}}), spark).root.sql.query


def test_a_plan_that_no_rule_matches_is_sent_as_it_came(people):
    frame = people.where(people.age > 20).groupBy(F.upper("name")).agg(F.avg("age"), F.count("*"))
    assert sent(frame) == frame._plan.to_proto(people.sparkSession.client)


def test_a_statement_that_no_rule_matches_keeps_every_character(spark, people):
    query = "select name,  avg(age) -- mean\nFROM rewritten_people where age>20 group by name"
    assert sent_text(spark, query) == query


def test_only_the_query_of_a_statement_is_printed_anew(spark, people):
    start = "create or replace  temp view older comment 'select' as "
    text = sent_text(spark, start + "select age + 1 from rewritten_people")
    assert text.startswith(start + "SELECT CAST(")


def test_rewriting_twice_changes_nothing_more(spark, people):
    once = sent_text(spark, "SELECT round(score, 2), age * 2 FROM rewritten_people")
    assert sent_text(spark, once) == once


def test_everyday_functions_stay_out_of_python(people):
    frame = people.select(
        F.round("score", 2),
        people.age * 2,
        F.initcap("name"),
        F.split("name", r"\s+"),
        F.regexp_replace("name", r"[^\w\s]", ""),
        F.regexp_extract("name", r"(\d+)", 1),
    )
    assert "emberglass_" not in str(sent(frame))
    assert "emberglass_split" in str(sent(people.select(F.split("name", "(?<=A)"))))


def test_a_second_look_at_a_plan_asks_the_server_nothing(people, monkeypatch):
    frame = people.withColumn("next", people.age + 1).select(F.round(F.sqrt("next") * people.score, 1))
    first = sent(frame)
    monkeypatch.setattr(people.sparkSession.client, "schema_of", lambda relation: pytest.fail("asked"))
    assert sent(frame) == first


def test_a_long_formula_does_not_grow_beyond_measure(people):
    value = people.score
    for _ in range(6):
        value = F.round(value / people.age, 3)
    assert sent(people.select(value.alias("x"))).ByteSize() < 40_000


@pytest.mark.parametrize(
    "text", ["it's", "back\\slash", "`tick`", "{0}", "a'; DROP VIEW v; --", "?", ":name"]
)
def test_the_users_text_stays_text(spark, people, text):
    query = "SELECT concat(:text, age + 1) AS value FROM rewritten_people"
    assert spark.sql(query, {"text": text}).first().value == f"{text}37"
    name = f"column {text}"
    column = F.col("`" + name.replace("`", "``") + "`")
    assert people.withColumnRenamed("age", name).select(column + 1).first().asDict() == {f"({name} + 1)": 37}


@pytest.mark.parametrize(
    ("expression", "error", "words"),
    [
        ("sentences(name)", PySparkNotImplementedError, "sentences needs real Apache Spark"),
        ("hash(1.5)", PySparkNotImplementedError, "hash of a decimal"),
        ("from_json(name, 'a int', map('mode', 'FAILFAST'))", PySparkNotImplementedError, "option mode"),
        ("regexp_replace(name, '(', '')", IllegalArgumentException, "not a valid regular expression"),
        ("regexp_replace(name, 'a', '$')", IllegalArgumentException, "needs a backslash"),
        ("hash(array(age))", PySparkNotImplementedError, "hash of an array"),
        ("hash(map(1, 2))", AnalysisException, "hash of a map"),
        ("format_string('%s', array(age))", PySparkNotImplementedError, "first cast to a string"),
        ("if(age, 1, 2)", AnalysisException, "must be true or false"),
        ("age >>> 1", PySparkNotImplementedError, "cannot read this SQL near .*>>>"),
        ("age = = 1", ParseException, "Syntax error"),
        ("CAST(age AS date)", AnalysisException, "to_date"),
        ("row_number() OVER (PARTITION BY name)", AnalysisException, "needs a window with an order"),
    ],
)
def test_a_refusal_says_why(spark, people, expression, error, words):
    with pytest.raises(error, match=words):
        people.selectExpr(expression)
    with pytest.raises(error, match=words):
        spark.sql(f"SELECT {expression} FROM rewritten_people")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE rewritten_people SET score = round(score, 2)",
        "-- the young\ndelete from rewritten_people where age < 18",
        "MERGE INTO rewritten_people p USING (SELECT 1 age) o ON p.age = o.age WHEN MATCHED THEN DELETE",
    ],
)
def test_rows_are_not_changed_in_place(spark, people, statement):
    with pytest.raises(UnsupportedOperationException, match="Make a changed copy"):
        spark.sql(statement)


def test_qualify_is_refused_with_another_way(spark, people):
    with pytest.raises(PySparkNotImplementedError, match="in a subquery"):
        spark.sql("SELECT name FROM rewritten_people QUALIFY rank() OVER (ORDER BY age) = 1")


def test_a_view_of_unreadable_sql_is_refused(spark, people):
    with pytest.raises(PySparkNotImplementedError, match="cannot read this SQL"):
        spark.sql("CREATE TEMP VIEW halved AS SELECT age >>> 1 FROM rewritten_people")


def test_the_correlation_with_a_constant_says_what_is_wrong(spark):
    with pytest.raises(PySparkException, match="the same value in every row"):
        spark.range(3).withColumn("one", F.lit(1)).corr("id", "one")


def test_a_formula_has_its_nan_mended_once(people):
    score = people.score
    assert str(sent(people.select(F.round((score * score - score) / score, 2)))).count('"nanvl"') == 1
    assert str(sent(people.agg(F.sum(score * score)))).count('"nanvl"') == 1
    assert "nanvl" not in str(sent(people.select(score * 2 + 1)))


def test_input_files_are_listed(spark, tmp_path):
    path = tmp_path / "rows.json"
    path.write_text('{"v": 1}\n')
    assert spark.read.json(str(path)).where("v > 0").inputFiles() == [path.as_uri()]


def test_a_step_late_in_a_loop_is_checked_without_the_earlier_ones(people, monkeypatch):
    frame, client, sizes = people, people.sparkSession.client, []
    for _ in range(40):
        frame = frame.withColumn("age", frame.age + 1)
    ask = client.ask

    def measured(method, **arguments):
        sizes.append(arguments["plan"].ByteSize())
        return ask(method, **arguments)

    monkeypatch.setattr(client, "ask", measured)
    frame = frame.withColumn("age", frame.age + 1)
    assert 0 < max(sizes) < 1000
    monkeypatch.undo()
    with pytest.raises(AnalysisException, match=r"Did you mean.*`age`"):
        frame.withColumn("next", F.col("agee"))
    assert frame.first().age == 77


def test_too_many_steps_are_refused_with_another_way(people, monkeypatch):
    monkeypatch.setattr(deep_plans, "MOST_STEPS", 8)
    with pytest.raises(AnalysisException, match="localCheckpoint"):
        reduce(lambda frame, _: frame.where("age > 1"), range(9), people)


def test_a_formula_deeper_than_pythons_stack(people):
    assert people.select(sum([people.age] * 200).alias("total")).first().total == 7200
