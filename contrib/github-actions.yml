# For a self-hosted runner on a login node, and a repository that holds site.yaml. The bundles and
# their measurements stay in WORK, which the compute nodes must see, because each checkout is clean.
# The job fails when a node is slow or a machine got slower.
name: Tune MPI
on:
  schedule:
    - cron: "0 3 * * 0"
  workflow_dispatch:
concurrency: hatmpi
jobs:
  tune:
    runs-on: [self-hosted, login-node]
    env:
      WORK: /shared/hatmpi-work
      PREFIX: /opt/hatmpi
    steps:
      - uses: actions/checkout@v4
      - shell: bash -leo pipefail {0}
        run: |
          mkdir -p "$WORK" && cp -rf ./. "$WORK/site" && cd "$WORK"
          hatmpi tune --site site/site.yaml --out bundles --time 30
          hatmpi install bundles --prefix "$PREFIX" --share 10%
          hatmpi impact --prefix "$PREFIX"
