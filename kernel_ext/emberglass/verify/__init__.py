"""`emberglass verify`: `runs` runs a program on each engine, `compare` judges its cells, `report` tells."""
