"""Draw the README's chart from the shipped study."""

from pathlib import Path

import dal_wild as dw
from dal_wild.analysis.export import save_chart
from dal_wild.analysis.figures import overview

if __name__ == "__main__":
    save_chart(overview(dw.summarize(dw.load_results())), Path(__file__).with_name("overview"), [".svg"])
