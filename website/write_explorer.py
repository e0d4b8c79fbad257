"""Write the script that draws the results explorer, with both shipped studies inside it."""

import sys
from pathlib import Path

import pandas as pd

import dal_wild as dw
from dal_wild.analysis.explorer import explorer_script

if __name__ == "__main__":
    results = pd.concat([dw.load_results(), dw.load_results(study="tables")], ignore_index=True)
    Path(sys.argv[1]).write_text(explorer_script(results), encoding="utf-8")
