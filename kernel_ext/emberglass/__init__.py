"""Learn Apache Spark by watching it work."""
