"""Python runs this in each process that a test starts, of which there are hundreds.

Collecting garbage among the libraries' objects takes a quarter of the time to start and to end one.
"""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
