name: wheelgate
description: Audit wheels, conda packages and archives, with annotations and a job summary.

inputs:
  paths:
    description: Packages or folders of them, one a line. Globs are expanded. For `release`, NAME==VERSION comes first.
    default: dist/
  args:
    description: More flags, split at white space. No shell reads them, so quotes and `$` are plain characters.
    default: ""
  command:
    description: "`check`, `release` or `diff`."
    default: check
  executable:
    description: An installed wheelgate to run. Without it, the action builds its own revision once and caches that.
    default: ""

# Inputs reach the script as environment variables. An expression inside `run` would be pasted into its source.
runs:
  using: composite
  steps:
    - id: source
      if: inputs.executable == ''
      shell: bash
      run: '"$(command -v python3 || command -v python)" -B "$GITHUB_ACTION_PATH/packaging/action.py" identify'
    - id: cache
      if: inputs.executable == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/wheelgate
        key: ${{ steps.source.outputs.key }}
    - if: inputs.executable == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$(command -v python3 || command -v python)" -B "$GITHUB_ACTION_PATH/packaging/action.py" build'
    # Saved now, as actions/cache would save nothing once a finding has failed the job.
    - if: inputs.executable == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/wheelgate
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      run: '"$(command -v python3 || command -v python)" -B "$GITHUB_ACTION_PATH/packaging/action.py" audit'
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_EXECUTABLE: ${{ inputs.executable }}
