"""Run a script that imports Jupyter. Usage: start.py SCRIPT [ARGUMENT ...]"""

import runpy
import sys

# jsonschema would spend a second loading this optional validator of IRIs, a
# format that none of Jupyter's schemas uses.
sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]

del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
