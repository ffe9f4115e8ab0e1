import sys

from inductor_patches.cli import main


sys.exit(main())
