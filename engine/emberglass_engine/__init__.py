"""The Emberglass engine: Spark's model of computation, in Python. docs/architecture.md is the tour.

Every worker imports this package, so it imports nothing itself.
"""
