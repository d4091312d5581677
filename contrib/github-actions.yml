# For a self-hosted runner on a login node, whose checkout the compute nodes can see.
# The job fails when a node is slow or the machine got slower; bundle.retune-*/report.html shows where.
name: Regenerate the MPI tuning
on:
  schedule:
    - cron: "0 3 * * 0"
  workflow_dispatch:
jobs:
  regenerate:
    runs-on: [self-hosted, login-node]
    steps:
      - uses: actions/checkout@v4
      - shell: bash -leo pipefail {0}
        run: |
          module load openmpi
          /usr/share/hatmpi/contrib/regenerate.sh bundle compute --budget 20m
          git diff --stat
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: bundle
          path: |
            bundle
            bundle.retune-*
            hatmpi-*.out
