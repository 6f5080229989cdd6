import sys

from framescope.core.own_imports import own_imports

with own_imports:
    from framescope.cli import main

if __name__ == "__main__":
    sys.exit(main())
