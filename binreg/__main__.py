import sys

from binreg.cli import main

sys.exit(main())
