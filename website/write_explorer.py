"""Write the script that draws the results explorer, with the shipped study inside it."""

import sys
from pathlib import Path

import dal_wild as dw
from dal_wild.analysis.explorer import explorer_script

if __name__ == "__main__":
    Path(sys.argv[1]).write_text(explorer_script(dw.load_results()), encoding="utf-8")
