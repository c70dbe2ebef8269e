"""The files that ship beside the code: at the top of a checkout, or inside the package once installed."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parent

SNAKEFILE = ROOT / "Snakefile"
TEMPLATES = ROOT / "templates"
SPECS = ROOT / "specs"
CONFIG = ROOT / "config"
