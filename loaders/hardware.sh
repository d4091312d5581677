# shellcheck shell=sh
# Whether the job's nodes are those that the bundle is for. A login node says nothing about them.

is_on_a_jobs_node() { [ -n "${SLURMD_NODENAME-}${PBS_JOBID-}" ]; }

has_gpus() {
  [ -n "${SLURM_JOB_GPUS-}${SLURM_GPUS-}${SLURM_GPUS_PER_NODE-}${SLURM_GPUS_PER_TASK-}" ] && return
  [ "${SLURM_GPUS_ON_NODE:-0}" != 0 ] && return
  is_on_a_jobs_node && { [ -e /dev/nvidia0 ] || [ -e /dev/kfd ]; }
}

has_rdma_adapter() {
  set +f
  set -- /sys/class/infiniband/*
  set -f
  [ -e "$1" ]
}

# Arm's kernel names no model.
has_cpu() {
  while read -r name && [ -n "$name" ]; do
    case $name in 'model name'*"$1"*) return 0 ;; 'model name'*) return 1 ;; esac
  done </proc/cpuinfo
  return 0
}

require_hardware() {
  case ${HATMPI_ANY_HARDWARE-} in '' | 0) ;; *) return 0 ;; esac
  [ "$action" != show ] || return 0
  case $1 in
    no-gpus) ! has_gpus || refuse "the bundle is for nodes without GPUs" ;;
    rdma) ! is_on_a_jobs_node || has_rdma_adapter || refuse "the bundle is for nodes with an RDMA adapter" ;;
    cpu\ *) ! is_on_a_jobs_node || has_cpu "${1#cpu }" || refuse "the bundle is for another processor, the ${1#cpu }" ;;
  esac
}
