"""Speed and memory through a real mount, each beside its baseline. Usage: bench.py FIRNFS [NAME...]"""

import contextlib
import os
import sys
import tempfile

import columns
import drivers
import feeds
import harness
import peers
import pipelines
import refreshes
import scale
import stages
import waiting
import warehouse

MODULES = (peers, pipelines, refreshes, stages, feeds, scale, waiting, drivers, warehouse, columns)
BENCHMARKS = {one.__name__: one for module in MODULES for one in module.BENCHMARKS}

if unknown := set(sys.argv[2:]) - set(BENCHMARKS):
    sys.exit(f"no benchmark is named {', '.join(unknown)}; there are: {' '.join(BENCHMARKS)}")
with tempfile.TemporaryDirectory(dir=os.path.dirname(harness.FIRNFS)) as directory, contextlib.chdir(directory):
    harness.write_orders("orders.csv")
    for chosen in sys.argv[2:] or BENCHMARKS:
        BENCHMARKS[chosen]()
