from textwrap import dedent

SETUP = """
def file(data):
    (here / "data.json").write_bytes(data if isinstance(data, bytes) else data.encode())
    return str(here / "data.json")
"""


def read(data, schema=None, **options):
    return f"spark.read.options(**{options!r}).json(file({data!r}), {schema!r})"


BROKEN = '{"a":1}\n{bad\n5\n"s"\nnull\n[1,2]\n[{"a":2},3]\n{"a":3'
LOOSE = '{"a":1}\n{"a":2 /* two */} // end\n{a:3}\n{"a":04}\n{\'a\':5}\n{"a":6,"s":"\\q"}\n{"a":7,"s":"x\ty"}'
MISFITS = """\
{"a":"1","b":"1.5","c":1600000000,"d":"2020-01-02","e":{"x":"q","y":1},"f":[1,"x"],"g":{"k":1,"l":"x"}}
{"a":1.5,"b":1,"c":"2020-01-02 01:02:03","d":5,"f":1,"g":{"k":2},"h":"1.25","i":"YWI="}
{"a":"","b":"NaN","e":"","h":1.25,"f":[1,null]}
{"A":1}
{"a":3000000000}"""

CASES = {
    "regular": read(
        '{"b":1,"a":{"z":"x","Y":[1,2.5]},"t":"2020-01-02","n":null}\n{"b":2,"c":true,"l":[{"k":1}]}'
    ),
    "things that hold nothing": read('{"b":1,"c":null,"d":[],"e":{},"g":[{}],"h":"","i":[null,1]}'),
    "a key on line 3,001": "spark.read.json(file('{\"a\":1}\\n' * 3000 + '{\"z\":2}')).where('z = 2')",
    "arrays and trailing text": read('[{"b":2},{"b":3}]\n\n  \n[]\n{"b":4} {"b":5}\n{"b":6},\n'),
    "mixed values keep their spelling": read(
        '{"a":1}\n{"a":"x"}\n{"a":1.50}\n{"a":{"k": [1.0e3, "é\\n"]}}\n{"a":true}'
    ),
    "mixed shapes": read('{"a":[1]}\n{"a":{"x":1}}\n{"b":[[1],["x"]],"c":1}\n{"c":99999999999999999999}'),
    "an empty string among numbers": read('{"a":1}\n{"a":""}'),
    "not numbers": read('{"a":NaN,"b":"NaN","c":-Infinity,"d":+INF}\n{"a":1}'),
    "half an emoji": read('{"a":"x\\ud83d","b":"\\ud83d\\ude00"}'),
    "the other half of an emoji": read('{"a":"\\ude00x"}'),
    "numbers among strings": read('{"a":1.50,"b":{"a":2}}\n{"a":"x","c":true}\n{"a":-1e3,"c":1}'),
    "a word that is not null": read('{"a":1,"b":nan}\n{"a":2,"b":"x, nan"}'),
    "long ids": read('{"a":1234567890123456789,"b":9223372036854775808}'),
    "decimals and floats": read('{"a":1.255,"b":0.1}\n{"a":"1,000"}\n{"a":1e9}', "a decimal(6,2), b float"),
    "a bad row in an array": read('[{"a":1,"b":1},{"a":"x","b":2}]', "a int, b int", multiLine=True),
    "an empty string in an array": read('[{"a":1,"b":1},{"a":"","b":2}]', multiLine=True),
    "names that differ by case": read('{"a":1}\n{"A":2}'),
    "permissive": read(BROKEN),
    "permissive with a schema": read(BROKEN, "a int"),
    "dropmalformed": read(BROKEN, mode="DROPMALFORMED"),
    "failfast": read(BROKEN, mode="FAILFAST"),
    "only corrupt records": read('{\n"a":1\n}'),
    "empty file": read(""),
    "strict by default": read(LOOSE),
    "every liberty": read(
        LOOSE,
        allowComments=True,
        allowUnquotedFieldNames=True,
        allowNumericLeadingZeros=True,
        allowBackslashEscapingAnyCharacter=True,
        allowUnquotedControlChars=True,
        allowSingleQuotes=False,
    ),
    "multiLine": read('\ufeff[\r\n {"a": 1},\r\n {"a": 2, "b": {"c": null}}\r\n]', multiLine=True),
    "multiLine takes the first value": read('{"a":1}\n{"a":2}', multiLine=True),
    "multiLine cut short": read('[{"a":1},\n{"a":2}', "a int", multiLine=True),
    "multiLine UTF-16": read('{"a":"é"}\n'.encode("utf-16"), multiLine=True),
    "byte order mark and CRLF": read('\ufeff{"a":1}\r\n{"a":2}\r\n'),
    "not UTF-8": read(b'{"a":"\xe9"}\n{"a":"b"}'),
    "Latin-1": read(b'{"a":"\xe9"}\n', encoding="ISO-8859-1", lineSep="\n"),
    "primitivesAsString": read('{"a":1.50,"b":[true]}', primitivesAsString=True),
    "prefersDecimal": read('{"a":1.50,"b":"1.5"}\n{"a":10.1}', prefersDecimal=True),
    "inferTimestamp": read('{"a":"2020-01-02T01:02:03","b":"x"}', inferTimestamp=True),
    "dropFieldIfAllNull": read('{"a":null,"b":[],"c":1}', dropFieldIfAllNull=True),
    "values that do not fit": read(
        MISFITS,
        "a int, b double, c timestamp, d date, e struct<x:int,y:int>, f array<int>, g map<string,int>, "
        "h decimal(5,1), i binary, _corrupt_record string",
    ),
    "dateFormat": read('{"a":"02/01/2020","b":1}', "a date, z string", dateFormat="dd/MM/yyyy"),
    "from an RDD": r"""
        spark.read.json(sc.parallelize(['{"b":\n1}', {'a': 'x'}, '[{"b":2.5}]', 'oops'], 5))
    """,
    "from an RDD with a schema": r"""
        spark.read.schema('b int').json(sc.parallelize(['{"b":1}', '{"b":2}']))
    """,
    "from a DataFrame": r"""
        spark.read.json(spark.createDataFrame([('{"b":1}',), ('{"a":"x"}',)], 'value string'))
    """,
    "corrupt records once cached": r"""
        df = spark.read.json(file('{"a":1}\noops')).cache()
        df.createOrReplaceTempView('seen')
        df.filter('_corrupt_record is not null').count(), spark.sql('select _corrupt_record from seen')
    """,
    "nested fields": r"""
        df = spark.read.json(file('{"p":{"n":"a","t":[{"k":1},{"k":2}]}}'))
        df.printSchema(); df.select('p.n', F.explode('p.t.k')).show()
    """,
    "small multiLine files": r"""
        texts = ['[{"a":1},\n{"a":2}]', '{"a":\n333}', '[]', '[{"a":"]"},  {"a":4}]']
        texts.append('[{"a":"x},{"a":555555}]')
        for number, text in enumerate(texts):
            (here / f'k={number}').mkdir(); (here / f'k={number}' / 'p.json').write_text(text)
        spark.read.json(str(here), 'a string', multiLine=True)
    """,
    "a byte order mark on a later line": read('{"a":1}\n\ufeff{"a":2}'),
}
CASES = {name: dedent(code) for name, code in CASES.items()}
