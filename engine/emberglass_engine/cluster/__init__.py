"""The edge of the engine: worker processes, threads, files and the clock."""
