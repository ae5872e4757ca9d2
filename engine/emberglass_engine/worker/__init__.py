"""A worker (Spark says executor): a process that runs one task at a time, and owns what its tasks store."""
