import pytest

from support.kernel import running_kernel


def test_a_plain_kernel_starts_nothing_until_spark_is_used(tmp_path):
    with running_kernel(tmp_path, loaded=False) as kernel:
        assert kernel.evaluate("'sc' in globals()") is False
        kernel.run("%load_ext emberglass\nimport sys, emberglass\n%reload_ext emberglass")
        assert "sc " not in kernel.run("%whos").text
        assert "not running" in kernel.run("%spark info").text
        kernel.run(
            "sc.stop()\n%time 1\nget_ipython().complete('s')\n[repr(v) for v in list(globals().values())]"
        )
        assert kernel.evaluate("'pyspark' in sys.modules") is False

        kernel.run("%spark start --master local[1]")
        assert len(kernel.run("sc.range(3).count()").cards) == 1
        heavy = "{'pandas', 'pyarrow', 'grpc', 'matplotlib', 'ipywidgets'}"
        assert kernel.evaluate(f"sorted({heavy} & set(sys.modules))") == []


@pytest.mark.usefixtures("restarted")
@pytest.mark.parametrize(
    "first_use",
    [
        "type(sc) is SparkContext",
        "sc is SparkContext.getOrCreate()",
        "(lambda: isinstance(sc, SparkContext) and isinstance(spark, SparkSession))()",
        "spark is SparkSession.builder.getOrCreate() and spark.sparkContext is sc",
        "type(sqlContext) is SQLContext and sqlContext.sparkSession is spark",
    ],
)
def test_the_names_are_the_real_objects_from_their_first_use(kernel, first_use):
    kernel.run(
        "%spark stop\nfrom pyspark import SparkContext\nfrom pyspark.sql import SparkSession, SQLContext"
    )
    assert kernel.evaluate(first_use) is True


@pytest.mark.usefixtures("restarted")
def test_the_names_follow_a_context_of_the_notebooks_own(kernel):
    kernel.run("%spark stop\nfrom pyspark import SparkContext")
    assert kernel.run("sc = SparkContext('local[1]', 'first')\nspark.sparkContext.appName").text == ""

    again = kernel.run("mine = SparkContext('local[1]', 'second')")
    assert "stopped the SparkContext that was running" in again.text
    assert kernel.evaluate("sc is mine, spark.sparkContext is mine") == (True, True)

    assert "stopped" in kernel.attempt("sc.stop()\nsc.range(3).count()").error


@pytest.mark.usefixtures("restarted")
def test_a_name_that_the_notebook_took_is_left_alone(kernel):
    assert kernel.evaluate("sc = 'a scaler'\n%spark start --master local[1]\nsc") == "a scaler"
    kernel.run("del sc")
    assert kernel.evaluate("sc.master") == "local[1]"


def test_the_names_come_back_after_a_reset(kernel):
    kernel.run("%reset -f")
    assert kernel.evaluate("sc.range(3).count()") == 3
    kernel.run("import emberglass")


def test_an_unused_sc_in_a_task_gets_sparks_refusal(kernel):
    kernel.run("%reset -f")
    ran = kernel.attempt("spark.sparkContext.range(2).map(lambda n: sc.range(n)).count()")
    assert "only on the driver" in ran.error
    kernel.run("import emberglass")
