"""Temporary views, the current database and settings, by the API and by SQL statements."""

# ruff: noqa: E501 - a snippet is recorded as it is written

SETUP = """
sql, catalog = spark.sql, spark.catalog
pets = spark.createDataFrame([("Rex", 3), ("Tom", 9)], "name string, age int")
pets.createOrReplaceTempView("pets")
def hour_in(zone):
    try:
        spark.conf.set("spark.sql.session.timeZone", zone)
        sql("select timestamp'2020-01-01 00:00:00Z' t").show()
    finally:
        spark.conf.unset("spark.sql.session.timeZone")
"""

CASES = {
    "describe in another case": "[sql('describe PETS').collect(), sql('show columns in Pets').collect()]",
    "the catalog in another case": "[catalog.tableExists('PETS'), [c.name for c in catalog.listColumns('PETS')]]",
    "drop in another case": "sql('drop view PETS')\ncatalog.tableExists('pets')",
    "drop what is not there": "sql('drop view if exists no_pets')\n"
    "[catalog.dropTempView('no_pets'), catalog.dropGlobalTempView('no_pets')]",
    "drop in SQL what is not there": "sql('drop view no_pets')",
    "replace with named columns": """sql("create or replace temp view PETS (A, `b c`) comment 'new' as select 1, 2")\n"""
    "sql('select * from pets')",
    "too many named columns": "sql('create or replace temp view wide (a, b) as select 1')",
    "a global view in another case": "pets.createOrReplaceGlobalTempView('Zoo')\n"
    "found = [sql('select * from GLOBAL_TEMP.zoo').count(), spark.table('global_temp.ZOO').count()]\n"
    "[found, catalog.dropGlobalTempView('zoo'), catalog.dropGlobalTempView('zoo')]",
    "a global view in SQL": "sql('create global temp view Old as select name from PETS where age > 5')\n"
    "rows = sql('select * from global_temp.old').collect()\nsql('drop view global_temp.OLD')\n"
    "[rows, catalog.dropGlobalTempView('Old')]",
    "a name in backticks": "pets.createOrReplaceTempView('`my pets`')\n"
    "[sql('select * from `my pets`').count(), catalog.dropTempView('my pets')]",
    "a name with a space": "pets.createOrReplaceTempView('my pets')",
    "a name with a dot": "pets.createOrReplaceTempView('pets.csv')",
    "a view in SQL follows those that it reads": """
sql("create or replace temp view old as select * from pets where age > 5")
sql("create or replace temp view old_names (who) as select name from old")
sql("cache table old")
before = sql("select * from old_names")
spark.createDataFrame([(1, "Kit", 7)], "id int, name string, age int").createOrReplaceTempView("pets")
rows = [sql("select * from old").collect(), spark.table("old_names").collect(), before.collect()]
[rows, catalog.dropTempView("old_names"), catalog.dropTempView("old")]""",
    "a view in SQL loses its column": """
sql("create or replace temp view ages as select age from pets")
spark.range(1).createOrReplaceTempView("pets")
try:
    sql("select * from ages").collect()
finally:
    catalog.dropTempView("ages")
None""",
    "a CTE in another case": "sql('with Young as (select name from pets where age < 5) select * from young')",
    "a CTE hides a view in another case": "sql('with PETS as (select 1 x) select * from pets')",
    "a CTE with named columns reads the view that it hides": "sql('with A as (select 1), PETS (n) as (select age from pets) select * from pets')",
    "a DataFrame keeps its database": """
made = sql("create database shop")
spark.range(3).write.saveAsTable("Stock")
spark.range(9).write.saveAsTable("shop.Stock")
try:
    query = "with few as (select id, current_date() day from stock) select extract(year from day) from few, pets"
    earlier = [spark.table("stock"), sql(query), sql("select stock.id from stock")]
    sql("cache table stock")
    sql("USE shop")
    later = [spark.table("stock"), sql(query), spark.table("default.stock").select("stock.id")]
    counts = [catalog.currentDatabase(), [frame.count() for frame in earlier + later]]
    catalog.setCurrentDatabase("default")
    counts += [[frame.count() for frame in earlier + later], catalog.isCached("stock")]
finally:
    for statement in ("use database default", "drop table stock", "drop table shop.stock", "drop database shop"):
        sql(statement)
[made, counts]""",
    "no such database": "sql('use nowhere')",
    "a setting of one's own": "[sql('set my.limit = 3'), spark.conf.get('my.limit'), sql('reset my.limit')]",
    "a number that is not one": "spark.conf.set('spark.sql.repl.eagerEval.maxNumRows', 'many')",
    "Java's names of time zones": "[hour_in(zone) for zone in ('GMT+8', 'UTC-03:30', '+5', 'PST', 'EST', 'Z')]",
    "no such time zone": "hour_in('Mars/Base')",
    "a switch that is neither": "spark.conf.set('spark.sql.ansi.enabled', 'maybe')",
    "a switch in capitals": """
spark.conf.set("spark.sql.ansi.enabled", "False")
try:
    rows = sql("select 1 / 0 x").collect()
finally:
    spark.conf.unset("spark.sql.ansi.enabled")
rows""",
}
