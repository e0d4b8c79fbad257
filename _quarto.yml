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
          - problems/adm/lite.ipynb
          - problems/adm/oracle.ipynb
          - cli/build_adm.ipynb
          - problems/core.ipynb
          - space/core.ipynb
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
          - cli/main.ipynb
          - experiment.ipynb
          - benchmark/settings.ipynb
          - reference/formats.ipynb
          - benchmark/store.ipynb
          - reference/credits.ipynb
          - reference/contributing.ipynb
      - section: Campaigns
        contents:
          - campaign/core.ipynb
          - space/domain.ipynb
          - tables/columns.ipynb
          - tables/files.ipynb
          - tables/table.ipynb
          - campaign/picking.ipynb
          - campaign/surrogate.ipynb
          - learner/crossfit.ipynb
          - campaign/status.ipynb
          - benchmark/replay.ipynb
          - campaign/saved.ipynb
      - section: Runs and sweeps
        contents:
          - selection.ipynb
          - benchmark/loop.ipynb
          - benchmark/sweep.ipynb
          - analysis/report.ipynb
          - workers.ipynb
          - benchmark/jobs.ipynb
          - benchmark/fingerprint.ipynb
      - section: The learner
        contents:
          - learner/ensemble.ipynb
          - learner/presets.ipynb
          - learner/nn/outputs.ipynb
          - learner/nn/training.ipynb
          - learner/nn/optimisers.ipynb
          - learner/nn/network.ipynb
          - learner/nn/layers.ipynb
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
          - problems/adm/data.ipynb
          - problems/adm/build.ipynb
          - problems/adm/lite_fit.ipynb
          - analysis/toy.ipynb
          - analysis/style.ipynb
          - cli/experiment.ipynb
          - campaign/runs.ipynb
          - tables/sheet.ipynb
          - space/constraints.ipynb
          - atomic.ipynb
          - checks.ipynb
