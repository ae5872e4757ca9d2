"""PySpark's public classes, which pyspark-client leaves out, on top of the engine."""
