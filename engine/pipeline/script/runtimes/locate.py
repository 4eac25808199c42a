"""Prints the "paths" of this interpreter and then of the files and folders that it needs in order to run confined."""

import json
import os
import site
import sys
import sysconfig

paths = [sys.executable, sysconfig.get_path("stdlib"), *site.getsitepackages(), os.path.join(sys.prefix, "pyvenv.cfg")]
# The shared libraries of extension modules, and conda's time zones.
paths += [os.path.join(sys.base_prefix, folder) for folder in ("lib", sys.platlibdir, "share/zoneinfo")]
paths += [getattr(sys.modules.get("sitecustomize"), "__file__", sys.executable)]
with open("/proc/self/maps") as maps:
    paths += {line[line.index("/") : -1] for line in maps if "/" in line}
print(json.dumps({"paths": paths}))
