# For a shell runner on a login node, whose checkout the compute nodes can see. Run it on a schedule.
regenerate:
  tags: [login-node]
  script:
    - module load openmpi
    - /usr/share/hatmpi/contrib/regenerate.sh bundle compute --budget 20m
    - git diff --stat
  artifacts:
    when: always
    paths: [bundle, "bundle.retune-*", "hatmpi-*.out"]
