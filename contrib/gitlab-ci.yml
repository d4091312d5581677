# For a shell runner on a login node, whose checkout the compute nodes can see. Run it on a schedule.
# The job fails when a node is slow or the machine got slower; bundle.retune-*/report.html shows where.
regenerate:
  tags: [login-node]
  script:
    - module load openmpi
    - /usr/share/hatmpi/contrib/regenerate.sh bundle compute --budget 20m
    - git diff --stat
  artifacts:
    when: always
    paths: [bundle, "bundle.retune-*", "hatmpi-*.out"]
