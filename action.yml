name: failfirst
description: Runs the tests that are likeliest to fail first, and keeps their history in the repository's cache.

inputs:
  run:
    description: The test runner's command. The arguments that give the order are put after it.
  format:
    description: The name of the test runner, as in `failfirst order --format`.
  reports:
    description: The runner's XML reports or its log, with one file, folder or glob on each line.
  variant:
    description: The name of the job's configuration. By default, the job's id and the values of its matrix.
  budget:
    description: How much of the suite may run, such as 10m. By default, everything.
    default: 100%
  working-directory:
    description: Where the runner is started, and where `reports` are looked for.
    default: .
  repo:
    description: The checkout, if the working directory is not in it. To read the change, it needs a `fetch-depth` of 0.
  shard:
    description: The job's part of the tests, such as 2/4. It needs `variant` and `history`.
  history:
    description: The output of a `find` step. The job then uploads its results for a `keep` step to save.
  step:
    description: What to do. `test` runs the tests. With shards, use `find` in a job before them and `keep` in a job after them.
    default: test
  matrix:
    description: The job's matrix, from which the default variant is named. Do not set it.
    default: ${{ toJSON(matrix) }}

outputs:
  history:
    description: The cache key of the store that every shard starts from. It also identifies their plan.
    value: ${{ steps.newest.outputs.cache-matched-key || 'none' }}

runs:
  using: composite
  steps:
    - id: job
      name: Name the job
      shell: bash
      env:
        STEP: ${{ inputs.step }}
        RUN: ${{ inputs.run }}
        FORMAT: ${{ inputs.format }}
        REPORTS: ${{ inputs.reports }}
        VARIANT: ${{ inputs.variant }}
        SHARD: ${{ inputs.shard }}
        HISTORY: ${{ inputs.history }}
        MATRIX: ${{ inputs.matrix }}
      run: '"$GITHUB_ACTION_PATH/ci/github/name.sh" >>"$GITHUB_OUTPUT"'

    - id: program
      name: Restore failfirst
      if: steps.job.outputs.source
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/failfirst
        key: failfirst-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.job.outputs.source }}
    - name: Install failfirst
      if: steps.job.outputs.source
      shell: bash
      # Build from the action's folder, so that the project's toolchain file does not apply.
      run: |
        cd "$GITHUB_ACTION_PATH"
        "$RUNNER_TEMP/failfirst/bin/failfirst" --version 2>/dev/null ||
          cargo install --locked --force --path . --root "$RUNNER_TEMP/failfirst"
        echo "$RUNNER_TEMP/failfirst/bin" >>"$GITHUB_PATH"
    - name: Save failfirst
      if: steps.job.outputs.source && steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/failfirst
        key: ${{ steps.program.outputs.cache-primary-key }}

    # Only the plan decides which shard runs which test. A shard that cannot restore the store still
    # runs the right tests, but unordered.
    - name: Restore the shards' store
      if: inputs.history && inputs.history != 'none'
      uses: actions/cache/restore@v5
      with:
        path: .failfirst
        key: ${{ inputs.history }}
        enableCrossOsArchive: true
    # A shard that lacks the plan runs every test.
    - name: Fetch the shards' plan
      if: inputs.shard && inputs.history != 'none'
      continue-on-error: true
      uses: actions/download-artifact@v7
      with:
        name: plan-of-${{ inputs.history }}
        path: ${{ runner.temp }}/failfirst-plan

    # A GitHub cache entry cannot be updated, so each variant saves its own series of entries. A job
    # merges its variant's latest store with the newest store of any variant.
    - id: newest
      name: Restore the newest store
      if: ${{ !inputs.history }}
      uses: actions/cache/restore@v5
      with:
        path: .failfirst
        key: failfirst-store-
        restore-keys: failfirst-store-
        enableCrossOsArchive: true
    - name: Plan the shards
      if: inputs.step == 'find' && steps.newest.outputs.cache-matched-key
      shell: bash
      run: failfirst plan --out "$RUNNER_TEMP/failfirst-plan/plan.json"
    - name: Leave the plan to the shards
      if: inputs.step == 'find' && steps.newest.outputs.cache-matched-key
      continue-on-error: true
      uses: actions/upload-artifact@v6
      with:
        name: plan-of-${{ steps.newest.outputs.cache-matched-key }}
        path: ${{ runner.temp }}/failfirst-plan/plan.json
        retention-days: 7
    - name: Set it aside
      if: ${{ !inputs.history && inputs.step != 'find' }}
      shell: bash
      run: |
        rm -rf "$RUNNER_TEMP/failfirst-stores" && mkdir "$RUNNER_TEMP/failfirst-stores"
        [[ ! -d .failfirst ]] || mv .failfirst "$RUNNER_TEMP/failfirst-stores/newest"
    - name: Restore the job's own store
      if: ${{ !inputs.history && inputs.step != 'find' }}
      uses: actions/cache/restore@v5
      with:
        path: .failfirst
        key: failfirst-store-${{ steps.job.outputs.key }}-
        restore-keys: failfirst-store-${{ steps.job.outputs.key }}-
        enableCrossOsArchive: true
    - name: Fetch the shards' stores
      if: inputs.step == 'keep'
      uses: actions/download-artifact@v7
      with:
        pattern: failfirst-store-*
        path: ${{ runner.temp }}/failfirst-stores/shards
    - name: Merge the stores
      if: ${{ !inputs.history && inputs.step != 'find' }}
      shell: bash
      run: |
        find "$RUNNER_TEMP/failfirst-stores" -maxdepth 3 -name store.json | while IFS= read -r manifest; do
          failfirst store merge "${manifest%/*}" || echo "::warning::failfirst could not merge a store"
        done

    - id: tests
      name: Run the tests
      if: inputs.step == 'test'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RUN: ${{ inputs.run }}
        FORMAT: ${{ inputs.format }}
        BUDGET: ${{ inputs.budget }}
        REPO: ${{ inputs.repo }}
        VARIANT: ${{ steps.job.outputs.variant }}
        SHARD: ${{ inputs.shard }}
        HISTORY: ${{ inputs.history }}
      run: '"$GITHUB_ACTION_PATH/ci/github/test.sh"'
    - name: Record the results
      if: always() && inputs.step == 'test' && steps.tests.outcome != 'skipped'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        REPORTS: ${{ inputs.reports }}
        VARIANT: ${{ steps.job.outputs.variant }}
        SHARD: ${{ inputs.shard }}
        REPO: ${{ inputs.repo }}
        JOB_ID: ${{ job.check_run_id }}
        OUTCOME: ${{ steps.tests.outcome }}
      run: '"$GITHUB_ACTION_PATH/ci/github/record.sh"'

    - name: Save the store
      if: always() && steps.job.outcome == 'success' && !inputs.history && inputs.step != 'find'
      uses: actions/cache/save@v5
      with:
        path: .failfirst
        key: failfirst-store-${{ steps.job.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
        enableCrossOsArchive: true
    - name: Leave the store to the keep step
      if: always() && steps.job.outcome == 'success' && inputs.history
      uses: actions/upload-artifact@v6
      with:
        name: failfirst-store-${{ steps.job.outputs.key }}-${{ github.run_attempt }}
        path: .failfirst
        include-hidden-files: true
        retention-days: 1
