from support import random_queries

SETUP = random_queries.SETUP
CASES = random_queries.random_cases(range(100))
