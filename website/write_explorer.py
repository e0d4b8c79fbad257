"""Write the script that draws the results explorer, with Vega and the shipped study inside it."""

import json
import sys
from pathlib import Path

import altair as alt
import vl_convert

import dal_wild as dw
from dal_wild.analysis.explorer import explorer

DRAW = """
const spec = %s, place = document.getElementById("explorer");
for (const panel of spec.vconcat) panel.width = Math.min(720, place.clientWidth - 110);
if (place.clientWidth < 500) spec.config.legend.columns = 2;
vegaEmbed(place, spec, {actions: false, renderer: "svg", bind: "#explorer-controls"});
"""

if __name__ == "__main__":
    with alt.theme.enable("dal_wild"), alt.data_transformers.disable_max_rows():
        spec = json.dumps(explorer(dw.load_results()).to_dict(), separators=(",", ":"))
    Path(sys.argv[1]).write_text(vl_convert.javascript_bundle(DRAW % spec), encoding="utf-8")
