"""Prints, as JSON, where this Python has the named top-level modules. Imports none of them."""

import importlib.util
import json
import sys


if __name__ == "__main__":
    specs = {name: importlib.util.find_spec(name) for name in sys.argv[1:]}
    print(json.dumps({name: spec and spec.origin for name, spec in specs.items()}))
