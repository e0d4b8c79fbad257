project:
  type: website
  output-dir: _docs

format:
  html:
    theme: default  # no web fonts, so that the site works offline
    html-math-method: mathml
    toc: true
    grid:
      body-width: 1000px
      margin-width: 170px
      gutter-width: 1.2rem
    css: styles.css

website:
  title: dal_wild
  page-navigation: true
  sidebar:
    style: floating
    search: true
    collapse-level: 1
    contents:
      - text: Home
        href: index.ipynb
      - section: Guides
        contents:
          - guides/first_run.ipynb
          - guides/gamma.ipynb
          - guides/spreadsheet.ipynb
          - guides/simulator.ipynb
          - guides/which_method.ipynb
          - guides/new_method.ipynb
          - guides/sweeps.ipynb
      - section: Results
        contents:
          - analysis/replication.ipynb
          - analysis/beyond_gamma.ipynb
          - analysis/explorer.ipynb
          - analysis/learning_curves.ipynb
          - analysis/tables.ipynb
          - guides/performance.ipynb
          - reference/departures.ipynb
      - section: Problems
        contents:
          - problems/registry.ipynb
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
          - problems/core.ipynb
          - space.ipynb
      - section: Methods
        contents:
          - methods/registry.ipynb
          - methods/auto.ipynb
          - methods/random.ipynb
          - methods/greedy_sampling.ipynb
          - methods/committee.ipynb
          - methods/bald.ipynb
          - methods/emoc.ipynb
          - methods/learning_loss.ipynb
          - methods/cluster_var.ipynb
          - methods/density.ipynb
          - methods/lcmd.ipynb
          - methods/bait.ipynb
          - methods/maxdet.ipynb
          - methods/badge.ipynb
          - methods/sobol.ipynb
          - methods/core.ipynb
      - section: Reference
        contents:
          - reference/api.ipynb
          - cli.ipynb
          - experiment.ipynb
          - settings.ipynb
          - reference/formats.ipynb
          - store.ipynb
          - reference/credits.ipynb
          - reference/contributing.ipynb
      - section: Campaigns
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
      - section: Runs and sweeps
        contents:
          - selection.ipynb
          - loop.ipynb
          - sweep.ipynb
          - report.ipynb
          - cluster.ipynb
          - jobs.ipynb
          - fingerprint.ipynb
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
          - methods/greedy.ipynb
          - methods/model.ipynb
          - methods/sketch.ipynb
          - methods/posterior.ipynb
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
