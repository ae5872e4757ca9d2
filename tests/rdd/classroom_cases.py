"""What a first course on RDDs has its students type."""

SETUP = """
import numpy as np
rolls = np.random.RandomState(5).randint(0, 10, 20)
(here / "tale.txt").write_text(
    "The lamp was lit, and the keeper slept.\\nThe sea rose; the lamp held!\\n\\n"
    "A ship saw the lamp and turned.\\nCaf\\u00e9 lights, far off, went out.\\n", "utf-8")
"""

CASES = {
    "a NumPy array on four cores, then on two": """
from pyspark import SparkContext
import pyspark
sc.stop()
sc = SparkContext(master="local[4]")
A = sc.parallelize(rolls)
print(type(A), type(A) is pyspark.rdd.RDD, A.collect(), A.glom().collect(), A.distinct().collect())
sc.stop()
sc = SparkContext(master="local[2]")
sc.parallelize(rolls).glom().collect()
""",
    "counting and peeking": """
A = sc.parallelize(rolls)
A.count(), A.first(), A.take(3), A.distinct().collect()
""",
    "reducing numbers": """
A = sc.parallelize(rolls)
A.reduce(lambda a, b: a + b), A.sum(), A.reduce(lambda a, b: a if a > b else b)
""",
    "reducing words": """
words = sc.parallelize("a lighthouse Stonemason keeps the coast safe".split(" "))
def longest(a, b):
    if len(a) != len(b):
        return a if len(a) > len(b) else b
    return min(a, b)
words.reduce(lambda a, b: a if len(a) > len(b) else b), words.reduce(longest)
""",
    "filter and map": """
A = sc.parallelize(rolls)
def halve_if_even(n):
    return n // 2 if n % 2 == 0 else n
(
    A.filter(lambda n: n % 3 == 0 and n != 0).collect(),
    A.map(lambda n: n * n).collect(),
    A.map(halve_if_even).collect(),
)
""",
    "groupBy": """
groups = sc.parallelize(rolls).groupBy(lambda n: n % 2).collect()
type(groups[0][1]).__name__, sorted((key, sorted(group)) for key, group in groups)
""",
    "histogram": "sc.parallelize(rolls).map(lambda n: n * n).histogram(list(range(0, 100, 10)))",
    "set operations": """
C, D = sc.parallelize(rolls[:6]), sc.parallelize(rolls[6:9])
[parts(each) for each in (C + D, C.union(D), C.intersection(D), C.subtract(D), C.cartesian(D))]
""",
    "laziness, then caching": """
from math import cos
calls = sc.accumulator(0)
def slow_cosine(x):
    calls.add(1)
    return cos(x)
waves = sc.parallelize(range(5000)).map(lambda x: slow_cosine(x))
print(calls.value)
for rdd in (waves, sc.parallelize(range(5000)).map(slow_cosine).cache()):
    print("sum =", rdd.reduce(lambda a, b: a + b), rdd.filter(lambda x: x > 0).count(), calls.value)
None
""",
    "a context from a SparkSession": """
from pyspark.sql import SparkSession
sc.stop()
spark = SparkSession.builder.master("local[2]").getOrCreate()
small = spark.sparkContext.parallelize([3, 1, 4, 1, 5])
print(
    small.map(lambda n: n + 1).collect(), small.map(lambda n: n * 2).collect(), small.count(), small.take(2)
)
print(small.reduce(lambda a, b: a + b), small.reduce(lambda a, b: a * b))
print(SparkSession.builder.getOrCreate().sparkContext is spark.sparkContext)
spark.stop()
""",
    "an accumulator as a counter": """
seen = sc.accumulator(0)
sc.parallelize([3, 1, 4, 1, 5]).foreach(lambda n: seen.add(1))
print(seen)
seen.value
""",
    "a broadcast lookup table": """
homes = sc.broadcast({"gull": "cliff", "crab": "shore", "cod": "sea"})
sc.parallelize(["gull", "gull", "crab", "cod", "cod", "crab", "gull"]).map(
    lambda name: homes.value[name]
).take(4)
""",
    "word count, saved": """
counts = sc.textFile(at("tale.txt")).flatMap(lambda line: line.split(" ")) \\
    .map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
counts.saveAsTextFile(at("counts"))
{file.name: file.read_text("utf-8") for file in sorted((here / "counts").glob("[!.]*"))}
""",
    "takeOrdered": """
sc.parallelize(range(12)).map(lambda n: n + 3).filter(lambda n: n > 5).takeOrdered(6, key=lambda n: -n)
""",
    "Rows parsed from a file": """
from pyspark.sql import Row
(here / "scores.csv").write_text("1,10,3.5\\n2,10,4\\n2,11,1.5\\n")
def parse(line):
    reader, book, stars = line.split(",")
    return Row(reader=int(reader), book=int(book), stars=float(stars))
parts(sc.textFile(at("scores.csv")).map(parse))
""",
    "a SparkConf, a 2-D array and the commonest words": """
import re
sc.stop()
sc = SparkContext(conf=SparkConf().setMaster("local").setAppName("notes"))
print(sc, sc.parallelize(np.array([[1, 1], [2, 2]])).collect())
def words_of(text):
    return re.compile(r"\\W+", re.UNICODE).split(text.lower())
counts = sc.textFile(at("tale.txt")).flatMap(words_of).map(lambda w: (w, 1)).reduceByKey(lambda a, b: a + b)
for count, word in counts.map(lambda pair: (pair[1], pair[0])).sortByKey().collect():
    print(word.encode("ascii", "ignore").decode() + ":\\t" + str(count))
None
""",
    "persist on disk, and unpersist": """
counts = sc.textFile(at("tale.txt")).map(lambda line: (len(line) % 2, 1)).reduceByKey(add)
counts.persist(StorageLevel(True, False, False, False, 1))
(
    counts.is_cached,
    counts.getStorageLevel(),
    counts.collect(),
    counts.unpersist().is_cached,
    counts.getStorageLevel(),
)
""",
    "broadcast names from a Latin-1 file": r"""
(here / "films.item").write_text("1|Am\u00e9lie\n2|Up\n", "latin-1")
with open(at("films.item"), encoding="ISO-8859-1") as file:
    titles = sc.broadcast({int(line.split("|")[0]): line.split("|")[1] for line in file})
views = sc.parallelize([1, 2, 1, 1, 2]).map(lambda film: (film, 1)).reduceByKey(add)
views.map(lambda pair: (pair[1], pair[0])).sortByKey().map(
    lambda pair: (titles.value[pair[1]], pair[0])
).collect()
""",
    "PageRank": """
edges = [(page, (page * 3 + hop) % 7) for page in range(7) for hop in range(page % 3 + 1)]
links = sc.parallelize(edges).distinct().groupByKey().cache()
ranks = links.mapValues(lambda _: 1.0)
for _ in range(3):
    shares = links.join(ranks).flatMap(lambda row: [(to, row[1][1] / len(row[1][0])) for to in row[1][0]])
    ranks = shares.reduceByKey(add).mapValues(lambda rank: 0.15 + 0.85 * rank)
parts(ranks)
""",
}
