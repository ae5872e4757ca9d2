"""Reading and writing files."""

SETUP = """
import bz2, gzip, random
def write(name, data):
    (here / name).parent.mkdir(exist_ok=True)
    (here / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return at(name)
def listing(name):
    return {file.name: file.read_bytes() for file in sorted((here / name).glob("[!.]*"))}
def sizes(rdd):
    return rdd.mapPartitions(lambda records: [sum(1 for _ in records)]).collect()
def noise(lines):
    draw = random.Random(1)
    return "".join(f"{i} {draw.getrandbits(160):x}\\n" for i in range(lines))
"""

CASES = {
    "line ends": r"""
text = "a\r\nb\rc\n\nd\x0b\x0c\x1c\x85\u2028e\r\r\nlast"
[parts(sc.textFile(write("mixed.txt", text), n)) for n in (1, 2, 3, 7, 30)]
""",
    "a BOM": r"""
[
    parts(sc.textFile(write(f"{i}.txt", text), n))
    for i, text in enumerate(["\ufeffone\n\ufefftwo\n", "\ufeff", "\ufeff\n"])
    for n in (1, 5)
]
""",
    "a BOM in other readers": r"""
file, packed = write("bom.txt", "\ufeffone\r\n"), write("bom.gz", gzip.compress("\ufeffone\r\n".encode()))
(
    sc.wholeTextFiles(file).collect(),
    sc.textFile(packed).collect(),
    sc.textFile(file, use_unicode=False).collect(),
)
""",
    "empty files": r"""
(
    parts(sc.textFile(write("none.txt", ""))),
    parts(sc.textFile(write("one.txt", "\n"))),
    parts(sc.wholeTextFiles(at("none.txt"))),
)
""",
    "Windows-1252 and UTF-16": r"""
text = "caf\u00e9 \u201cna\u00efve\u201d\r\nd\u00e9j\u00e0"
[sc.textFile(write(name, text.encode(name))).collect() for name in ("cp1252", "utf-16", "utf-16-be")]
""",
    "every kind of bad byte": r"""
draw = random.Random(3)
lines = [
    bytes(draw.choices(b"a\x80\x90\xa0\xbf\xc0\xc2\xe0\xe2\xed\xed\xf0\xf4\xf8", k=draw.randint(1, 5)))
    for _ in range(250)
]
file = write("bad.txt", b"\n".join(lines))
sc.parallelize(lines, 1).saveAsTextFile(at("out"))
read = sc.textFile(file).collect()
(
    (
        ascii(read).replace("\\ufffd", "?"),
        sc.wholeTextFiles(file).first()[1].split("\n") == read,
        sc.textFile(file, use_unicode=False).collect()
        == listing("out")["part-00000"].split()
        == [line.encode() for line in read],
    )
)
""",
    "gzip is one partition": """
sizes(sc.textFile(write("big.txt.gz", gzip.compress(noise(500).encode()) * 2), 4))
""",
    "a small bzip2 file": 'sizes(sc.textFile(write("small.bz2", bz2.compress(b"a\\nb\\nc")), 3))',
    "bzip2 is cut between its blocks": """
text = noise(12000)
file = write("big.bz2", bz2.compress(text.encode(), 1))
[sizes(sc.textFile(file, n)) for n in (1, 2, 3, 11)], sc.textFile(file, 4).collect() == text.splitlines()
""",
    "bzip2 streams one after another": r"""
streams = [bz2.compress(text.encode()) for text in ("a\nb\n", "c\r", "\nd\ne", "f\n", "g")]
[parts(sc.textFile(write("joined.bz2", b"".join(streams)), n)) for n in (2, 5, 9, 40)]
""",
    "folders, globs, lists and URLs": r"""
for name in ("in/a.txt", "in/b.txt", "in/c.csv", "in/_SUCCESS", "in/.hidden", "caf\u00e9 notes/x y.txt"):
    write(name, ascii(name))
paths = [
    at("in"),
    at("in/"),
    at("in/*.txt"),
    at("in/*"),
    at("in/{a,c}.*"),
    at("in/[ab].tx?"),
    at("in/[^a].txt"),
    at("i*"),
    at("in/b.txt") + "," + at("in/b.txt"),
    (here / "in" / "a.txt").as_uri(),
]
[sorted(sc.textFile(path).collect()) for path in paths]
""",
    "a space in a name": """
sc.textFile(write("my notes/day 1.txt", "x")).collect(), sc.wholeTextFiles(at("my notes")).collect()
""",
    "partitions of several files": """
files = [write(f"{i}.txt", noise(lines)) for i, lines in enumerate((50, 3, 0, 21))]
[sizes(sc.textFile(",".join(files), n)) for n in (None, 1, 6)]
""",
    "a missing file fails at the action": """
rdd = sc.textFile(at("absent.txt")).map(len)
print("made")
rdd.count()
""",
    "a glob that matches nothing": 'sc.textFile(at("*.absent")).count()',
    "a folder in the folder": """
write("in/a.txt", "a"), (here / "in" / "inner").mkdir()
sc.textFile(at("in")).collect()
""",
    "a hidden file by name": 'sc.textFile(write("_notes.txt", "a")).collect()',
    "whole files": """
for i in range(5):
    write(f"in/{i}.txt", "x" * 10)
rdds = [read(at("in"), n) for read in (sc.wholeTextFiles, sc.binaryFiles) for n in (None, 1, 3, 9)]
(
    [sizes(rdd) for rdd in rdds],
    sorted(rdds[0].collect()),
    sorted(rdds[-1].collect()),
    sorted(sc.wholeTextFiles(at("in"), use_unicode=False).collect()),
)
""",
    "whole files with a folder among them": """
write("in/a.txt", "a"), write("in/inner/b.txt", "b")
sc.wholeTextFiles(at("in")).collect()
""",
    "fixed-length records": 'parts(sc.binaryRecords(write("data.bin", bytes(range(12))), 4))',
    "a ragged last record": 'sc.binaryRecords(write("data.bin", bytes(range(10))), 4).collect()',
    "saveAsTextFile": """
sc.parallelize(["caf\\u00e9", b"raw", (1, "a"), None, 2.5, "two\\nlines"], 8).saveAsTextFile(at("deep/out"))
sc.emptyRDD().saveAsTextFile(at("none"))
listing("deep/out"), listing("none")
""",
    "saving over a folder": 'sc.range(3).saveAsTextFile(at("out"))\nsc.range(3).saveAsTextFile(at("out"))',
    "saving compressed": """
results = []
for codec in ("GzipCodec", "BZip2Codec"):
    sc.range(5).saveAsTextFile(at(codec), f"org.apache.hadoop.io.compress.{codec}")
    results.append((list(listing(codec)), sorted(sc.textFile(at(codec)).collect())))
results
""",
    "pickle files": """
from pyspark.sql import Row
sc.parallelize([1, "two", (3, [4]), Row(five=5), None], 6).saveAsPickleFile(at("out"))
files = ",".join(at(f"out/{name}") for name in listing("out") if name != "_SUCCESS")
list(listing("out")), parts(sc.pickleFile(files)), sc.pickleFile(at("out")).count()
""",
    "a pickle file's bytes": """
sc.range(25, numSlices=1).saveAsPickleFile(at("out"), 2)
data = listing("out")["part-00000"]
marker = data.index(b"BytesWritable") + 19
data[:marker], data[marker + 16:]
""",
    "a large pickle file is cut at its markers": """
sc.range(150000, numSlices=1).saveAsPickleFile(at("out"))
len(listing("out")["part-00000"]), [sizes(sc.pickleFile(at("out"), n)) for n in (1, 2, 3, 50)]
""",
    "batches of a pickle file": """
results = []
for size in (0, 3, 10):
    sc.range(25, numSlices=1).saveAsPickleFile(at(str(size)), size)
    rdd = sc.pickleFile(at(str(size)))
    results.append((parts(rdd.repartition(3)), rdd.cartesian(sc.range(2, numSlices=1)).collect()))
results
""",
    "text is no pickle file": 'sc.pickleFile(write("words.txt", "not a pickle")).collect()',
    "added files and modules": """
import zipfile
from pyspark import SparkFiles
sc.stop()
with zipfile.ZipFile(at("pack.zip"), "w") as archive:
    archive.writestr("zipped_tools/__init__.py", "def triple(x): return 3 * x")
sc = SparkContext("local[2]", "files", pyFiles=[at("pack.zip")])
sc.addPyFile(write("plain_tools.py", "def double(x): return 2 * x"))
sc.addFile(write("offset.txt", "100"))
write("tree/leaf.txt", "1000")
sc.addFile(at("tree"), recursive=True)
def work(x):
    import plain_tools, zipped_tools
    return plain_tools.double(zipped_tools.triple(x)) + sum(
        int(Path(SparkFiles.get(name)).read_text()) for name in ("offset.txt", "tree/leaf.txt")
    )
sc.range(3).map(work).collect(), work(1), sorted(url.rstrip("/").split("/")[-1] for url in sc.listFiles)
""",
    "adding a missing file": 'sc.addFile(at("absent.txt"))',
}
