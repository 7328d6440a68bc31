name: cordon
description: Set cordon up, and run GPU tests with it
inputs:
  args:
    description: What follows "cordon run". Quotes group words as in a shell, and nothing is expanded.
    default: --require-gpu
  run:
    description: With false, cordon is only put on PATH, for later steps.
    default: "true"
  from:
    description: A folder or URL with the files of "make dist". By default, the release that has this action's version.
    default: ""
  working-directory:
    description: The folder in which cordon runs.
    default: .
runs:
  using: composite
  steps:
    - name: Set cordon up
      shell: bash
      env:
        FROM: ${{ inputs.from }}
      run: '"$GITHUB_ACTION_PATH/ci/package/action" set-up "$FROM"'
    - name: Run the tests
      if: inputs.run != 'false'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
      run: 'exec "$GITHUB_ACTION_PATH/ci/package/action" run "$ARGS"'
