"""The scheduler decides, and does nothing: messages go in, instructions come out.

It has no process, file, thread or clock. `cluster` has those, and carries the instructions out.
"""
