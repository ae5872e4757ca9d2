"""The Sail server: `child` is its process, and `process` is the driver's handle on it."""
