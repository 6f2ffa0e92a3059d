import sys

from blockpca.cli import main

sys.exit(main())
