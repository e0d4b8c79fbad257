project:
  type: website
  output-dir: _docs
  resources: [site.js]

format:
  html:
    theme: default  # no web fonts, so that the site works offline
    html-math-method: mathml
    toc: true
    grid:
      sidebar-width: 250px
      body-width: 1050px
      margin-width: 170px
      gutter-width: 1.2rem
    css: styles.css
    highlight-style: a11y
    include-in-header:
      text: <script src="/site.js" defer></script>

website:
  title: "dal_wild {{< env DAL_WILD_VERSION >}}"
  favicon: favicon.svg
  page-navigation: true
  search:
    show-item-context: tree
  page-footer:
    left: "dal_wild {{< env DAL_WILD_VERSION >}}, under the Apache-2.0 licence"
    right: "[Citing and credits](/reference/credits.ipynb)"
  navbar:
    logo: favicon.svg
    logo-alt: Home
    background: light
    search: true
    left:
      - text: Manual
        href: index.ipynb
      - text: Reference
        href: reference/api.ipynb
      - text: Source
        href: reference/contributing.ipynb
    right:
      - text: The paper
        href: https://arxiv.org/abs/2302.00098
  sidebar:
    - title: Manual
      style: floating
      collapse-level: 1
      contents:
        - text: Home
          href: index.ipynb
        - guides/install.ipynb
        - guides/glossary.ipynb
        - section: The paper's study
          contents:
            - guides/first_run.ipynb
            - guides/gamma.ipynb
            - problems/overview.ipynb
            - methods/overview.ipynb
            - guides/which_method.ipynb
        - section: What the study found
          contents:
            - analysis/replication.ipynb
            - results/large_tables.ipynb
            - analysis/beyond_gamma.ipynb
            - analysis/other_settings.ipynb
            - analysis/explorer.ipynb
            - analysis/learning_curves.ipynb
            - analysis/tables.ipynb
            - guides/performance.ipynb
            - reference/departures.ipynb
        - section: Your own research
          contents:
            - guides/new_method.ipynb
            - guides/new_problem.ipynb
            - benchmark/vary.ipynb
            - guides/sweeps.ipynb
        - section: Your own experiment
          contents:
            - guides/spreadsheet.ipynb
            - guides/tables.ipynb
            - guides/goals.ipynb
            - guides/window.ipynb
            - guides/constraints.ipynb
            - guides/failures.ipynb
            - guides/laboratory.ipynb
            - guides/simulator.ipynb
            - guides/tolerances.ipynb
            - guides/sources.ipynb
            - guides/python.ipynb
            - guides/coming_from.ipynb
        - section: How well it works
          contents:
            - results/wild.ipynb
            - results/goals.ipynb
            - results/laboratory.ipynb
            - results/engineering.ipynb
            - results/model.ipynb
    - title: Reference
      style: floating
      collapse-level: 2
      contents:
        - section: Python
          contents:
            - text: All names
              href: reference/api.ipynb
            - text: Campaigns
              href: reference/api_campaigns.ipynb
            - text: Models
              href: reference/api_models.ipynb
            - text: Spaces
              href: reference/api_spaces.ipynb
            - text: The benchmark
              href: reference/api_benchmark.ipynb
            - text: Methods
              href: reference/api_methods.ipynb
        - reference/commands.ipynb
        - space/toml.ipynb
        - reference/settings.ipynb
        - reference/notebook.ipynb
        - reference/formats.ipynb
        - reference/limits.ipynb
        - reference/credits.ipynb
    - title: Source
      style: floating
      collapse-level: 1
      contents:
        - reference/contributing.ipynb
        - section: Problems
          contents:
            - problems/core.ipynb
            - problems/sine.ipynb
            - problems/robo.ipynb
            - problems/stack.ipynb
            - problems/foil.ipynb
            - problems/hydr.ipynb
            - problems/bess.ipynb
            - problems/damp.ipynb
            - problems/adm/lite.ipynb
            - problems/adm/oracle.ipynb
            - problems/rod.ipynb
            - problems/pools.ipynb
            - problems/table.ipynb
        - section: Methods
          contents:
            - methods/auto.ipynb
            - methods/error_field.ipynb
            - methods/variance_reduction.ipynb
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
            - methods/black_box.ipynb
            - methods/sobol.ipynb
            - methods/na_qbc.ipynb
            - methods/core.ipynb
        - section: Spaces
          contents:
            - space/overview.ipynb
            - space/core.ipynb
            - space/inputs.ipynb
            - space/frames.ipynb
            - space/narrowing.ipynb
            - space/digits.ipynb
            - space/names.ipynb
            - space/schema.ipynb
            - space/schema_file.ipynb
            - space/infer.ipynb
            - space/dependence.ipynb
            - space/parsing.ipynb
            - space/expressions.ipynb
            - space/constraints.ipynb
            - space/derived.ipynb
            - space/descriptors.ipynb
            - space/scatter.ipynb
            - space/sources.ipynb
            - space/feasible.ipynb
            - space/region.ipynb
            - space/snapping.ipynb
            - space/sampling.ipynb
            - space/balance.ipynb
        - section: Tables
          contents:
            - tables/overview.ipynb
            - tables/setup.ipynb
            - tables/reading.ipynb
            - tables/formats.ipynb
            - tables/text.ipynb
            - tables/header.ipynb
            - tables/cells.ipynb
            - tables/typed.ipynb
            - tables/columnar.ipynb
            - tables/roles.ipynb
            - tables/evidence.ipynb
            - tables/exports.ipynb
            - tables/blocks.ipynb
            - tables/own_file.ipynb
            - tables/settings.ipynb
            - tables/results.ipynb
            - tables/notes.ipynb
            - tables/run.ipynb
            - tables/layout.ipynb
            - tables/runs.ipynb
            - tables/telling.ipynb
            - tables/writing.ipynb
            - tables/editing.ipynb
            - tables/workbook.ipynb
            - tables/limits.ipynb
            - tables/wording.ipynb
        - section: Gaussian processes
          contents:
            - learner/surrogate.ipynb
            - learner/gp/warp.ipynb
            - learner/gp/hyperparameters.ipynb
            - learner/gp/kernel.ipynb
            - learner/gp/blocks.ipynb
            - learner/gp/results.ipynb
            - learner/gp/likelihood.ipynb
            - learner/gp/gradient.ipynb
            - learner/gp/intervals.ipynb
            - learner/gp/grades.ipynb
            - learner/gp/process.ipynb
            - learner/gp/targets.ipynb
            - learner/gp/encoding.ipynb
            - learner/gp/arrangement.ipynb
            - learner/gp/search.ipynb
            - learner/gp/surprises.ipynb
            - learner/gp/noise.ipynb
            - learner/gp/sampling.ipynb
            - learner/gp/stacking.ipynb
            - learner/gp/calibration.ipynb
            - learner/gp/remoteness.ipynb
            - learner/gp/target_model.ipynb
            - learner/gp/spectra.ipynb
            - learner/gp/fit.ipynb
        - section: Networks
          contents:
            - learner/nn/overview.ipynb
            - learner/ensemble.ipynb
            - learner/wild.ipynb
            - learner/presets.ipynb
            - learner/nn/regressor.ipynb
            - learner/nn/scaling.ipynb
            - learner/nn/recipe.ipynb
            - learner/nn/outputs.ipynb
            - learner/nn/activations.ipynb
            - learner/nn/compiled.ipynb
            - learner/nn/layers.ipynb
            - learner/nn/network.ipynb
            - learner/nn/training.ipynb
            - learner/nn/tuning.ipynb
            - learner/nn/inside.ipynb
            - learner/nn/modules.ipynb
            - learner/device.ipynb
            - learner/threads.ipynb
        - section: Learners
          contents:
            - learner/interface.ipynb
            - learner/predictive.ipynb
            - learner/adapters.ipynb
            - learner/committee.ipynb
            - learner/covariance.ipynb
            - learner/assessment.ipynb
        - section: The model
          contents:
            - model/core.ipynb
            - model/given.ipynb
            - model/quantities.ipynb
            - model/chances.ipynb
            - model/sources.ipynb
            - model/predictions.ipynb
            - model/views.ipynb
        - section: Picking
          contents:
            - selection.ipynb
            - methods/registry.ipynb
            - methods/greedy.ipynb
            - methods/model.ipynb
            - methods/posterior.ipynb
            - methods/propose.ipynb
            - methods/sketch.ipynb
        - section: Goals
          contents:
            - goals/core.ipynb
            - goals/aims.ipynb
            - goals/picking.ipynb
            - goals/candidates.ipynb
            - goals/learning.ipynb
            - goals/utility.ipynb
            - goals/search.ipynb
            - goals/improving.ipynb
            - goals/narrowing.ipynb
            - goals/best.ipynb
            - goals/window.ipynb
            - goals/margins.ipynb
            - goals/boxes.ipynb
            - goals/status.ipynb
            - goals/accuracy.ipynb
            - goals/prospects.ipynb
        - section: Explanations
          contents:
            - explain/core.ipynb
            - explain/findings.ipynb
            - explain/shares.ipynb
            - explain/failures.ipynb
            - explain/summary.ipynb
            - explain/model_data.ipynb
            - explain/distillation.ipynb
            - explain/payload.ipynb
            - explain/page.ipynb
        - section: Simulators and workers
          contents:
            - runner/core.ipynb
            - runner/simulations.ipynb
            - runner/outages.ipynb
            - runner/simulator.ipynb
            - runner/command.ipynb
            - runner/function.ipynb
            - runner/interpreter.ipynb
            - runner/results.ipynb
            - workers/overview.ipynb
            - workers/cluster.ipynb
            - workers/shipping.ipynb
            - workers/pool.ipynb
            - workers/signals.ipynb
            - workers/guard.ipynb
            - workers/watch.ipynb
        - section: Campaigns
          contents:
            - campaign/overview.ipynb
            - campaign/core.ipynb
            - campaign/strategy.ipynb
            - campaign/jobs.ipynb
            - campaign/outcomes.ipynb
            - campaign/journal.ipynb
            - campaign/store.ipynb
            - campaign/saved.ipynb
            - campaign/file_format.ipynb
            - campaign/table_store.ipynb
        - section: Runs and sweeps
          contents:
            - benchmark/overview.ipynb
            - benchmark/plan.ipynb
            - benchmark/supply.ipynb
            - benchmark/loop.ipynb
            - benchmark/accuracy.ipynb
            - benchmark/settings.ipynb
            - benchmark/jobs.ipynb
            - benchmark/sweep.ipynb
            - benchmark/replay.ipynb
            - benchmark/reuse.ipynb
            - benchmark/shipped.ipynb
            - benchmark/store.ipynb
            - experiment.ipynb
        - section: Oracles
          contents:
            - problems/registry.ipynb
            - problems/adm/build.ipynb
            - problems/adm/data.ipynb
            - problems/adm/lite_fit.ipynb
            - problems/forest.ipynb
            - problems/uci.ipynb
        - section: Analysis
          contents:
            - analysis/grid.ipynb
            - analysis/pairing.ipynb
            - analysis/metrics.ipynb
            - analysis/comparison.ipynb
            - analysis/ranking.ipynb
            - analysis/claims.ipynb
            - analysis/words.ipynb
            - analysis/verdict.ipynb
            - analysis/style.ipynb
            - analysis/curves.ipynb
            - analysis/figures.ipynb
            - analysis/latex.ipynb
            - analysis/export.ipynb
            - analysis/report.ipynb
            - analysis/kernels.ipynb
            - analysis/toy.ipynb
            - analysis/error_ranks.ipynb
        - section: Commands
          contents:
            - cli/main.ipynb
            - cli/options.ipynb
            - cli/opening.ipynb
            - cli/experiment.ipynb
            - cli/run.ipynb
            - cli/example.ipynb
            - cli/benchmark.ipynb
            - cli/notebook.ipynb
        - section: Basics
          contents:
            - atomic.ipynb
            - checks.ipynb
            - errors.ipynb
            - jit.ipynb
            - importing.ipynb
