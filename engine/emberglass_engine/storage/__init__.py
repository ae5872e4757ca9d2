"""The user's files: finding them, cutting them into partitions, reading and writing them."""
