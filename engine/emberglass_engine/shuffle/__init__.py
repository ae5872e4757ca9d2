"""The shuffle: each map task sorts its records into a block per reducer, and each reducer reads its blocks.

The blocks are files in the map worker's own folder. They never pass through the driver.
"""
