"""The lineage graph: RDDs that know how to compute a partition, and how they depend on each other."""
