project:
  type: website
  output-dir: _docs

format:
  html:
    theme: default  # no web fonts, so that the site works offline
    html-math-method: mathml
    toc: true
    grid:
      body-width: 950px
    css: styles.css

website:
  title: dal_wild
  sidebar:
    style: floating
    search: true
    collapse-level: 1
    contents:
      - index.ipynb
      - guides/spreadsheet.ipynb
      - section: The study
        contents:
          - analysis/replication.ipynb
          - analysis/learning_curves.ipynb
          - analysis/tables.ipynb
          - guides/performance.ipynb
      - section: Running
        contents:
          - experiment.ipynb
          - selection.ipynb
          - loop.ipynb
          - sweep.ipynb
          - report.ipynb
          - settings.ipynb
          - cluster.ipynb
          - cli.ipynb
      - section: Your experiment
        contents:
          - campaign/core.ipynb
          - campaign/domain.ipynb
          - campaign/columns.ipynb
          - campaign/files.ipynb
          - campaign/table.ipynb
          - campaign/picking.ipynb
          - campaign/surrogate.ipynb
          - campaign/crossfit.ipynb
          - campaign/status.ipynb
          - campaign/replay.ipynb
          - campaign/saved.ipynb
      - section: Problems
        contents:
          - problems/registry.ipynb
          - problems/core.ipynb
          - space.ipynb
          - problems/sine.ipynb
          - problems/robo.ipynb
          - problems/stack.ipynb
          - problems/foil.ipynb
          - problems/hydr.ipynb
          - problems/bess.ipynb
          - problems/damp.ipynb
          - problems/adm_lite.ipynb
          - problems/adm.ipynb
          - problems/adm_command.ipynb
      - section: Methods
        contents:
          - methods/registry.ipynb
          - methods/core.ipynb
          - methods/random.ipynb
          - methods/greedy_sampling.ipynb
          - methods/committee.ipynb
          - methods/bald.ipynb
          - methods/emoc.ipynb
          - methods/learning_loss.ipynb
          - methods/cluster_var.ipynb
          - methods/density.ipynb
      - section: The learner
        contents:
          - learner/ensemble.ipynb
          - learner/presets.ipynb
          - learner/outputs.ipynb
          - learner/training.ipynb
          - learner/optimisers.ipynb
          - learner/network.ipynb
          - learner/layers.ipynb
          - learner/device.ipynb
      - section: Analysis
        contents:
          - analysis/metrics.ipynb
          - analysis/pairing.ipynb
          - analysis/gamma.ipynb
          - analysis/ranking.ipynb
          - analysis/claims.ipynb
          - analysis/verdict.ipynb
          - analysis/curves.ipynb
          - analysis/figures.ipynb
          - analysis/export.ipynb
      - section: Internals
        contents:
          - store.ipynb
          - jobs.ipynb
          - fingerprint.ipynb
          - methods/greedy.ipynb
          - methods/model.ipynb
          - problems/forest.ipynb
          - problems/uci.ipynb
          - problems/adm_data.ipynb
          - problems/adm_build.ipynb
          - problems/adm_lite_fit.ipynb
          - analysis/toy.ipynb
          - analysis/style.ipynb
          - campaign/commands.ipynb
          - campaign/runs.ipynb
          - campaign/sheet.ipynb
          - campaign/constraints.ipynb
          - atomic.ipynb
          - checks.ipynb
