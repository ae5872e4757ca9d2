"""`pyspark.shell`, from which some scripts import their `sc` or `spark`."""

from pyspark.sql import SparkSession, SQLContext

spark = SparkSession.builder.getOrCreate()
sc, sql = spark.sparkContext, spark.sql
sqlContext = sqlCtx = SQLContext(sc, spark)
