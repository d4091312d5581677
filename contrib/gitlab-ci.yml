# For a shell runner on a login node. Run it on a schedule, from a repository that holds site.yaml.
# The bundles and their measurements stay in WORK, which the compute nodes must see, because the
# runner cleans its checkout. The job fails when a node is slow or a machine got slower.
tune:
  tags: [login-node]
  resource_group: hatmpi
  variables:
    WORK: /shared/hatmpi-work
    PREFIX: /opt/hatmpi
  script:
    - mkdir -p "$WORK" && cp -rf ./. "$WORK/site" && cd "$WORK"
    - hatmpi tune --site site/site.yaml --out bundles --time 30
    - hatmpi install bundles --prefix "$PREFIX" --share 10%
    - hatmpi impact --prefix "$PREFIX"
