"""The functions that `emberglass` exports. Importing them does not import `pyspark`."""
