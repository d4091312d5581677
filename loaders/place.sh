# shellcheck shell=sh
# Where in a job's life the bundle is being loaded. All ranks must have the same rules, so only a
# shell that comes before the launch may change them.

is_one_of_several_tasks() {
  [ "${OMPI_COMM_WORLD_SIZE:-1}" != 1 ] && return
  # The shell of srun --pty is alone, whatever its step's size.
  [ -n "${SLURM_PROCID-}" ] && [ "${SLURM_STEP_NUM_TASKS:-1}" != 1 ] && [ -z "${SLURM_PTY_PORT-}" ]
}

# Over ssh, the start-up files of the other nodes' shells run before mpirun's daemon does.
is_starting_a_daemon() {
  process=$PPID
  for _ in 1 2 3 4 5 6 7 8; do
    words='' status=''
    read -r words <"/proc/$process/cmdline"
    case $words in *orted*ess_base_jobid* | *prted*ess_base_nspace*) return 0 ;; esac
    read -r status <"/proc/$process/stat" || break
    status=${status##*) ? }
    process=${status%% *}
  done 2>/dev/null
  return 1
}

# job_ranks RANKS_PER_NODE; leaves in $ranks how many the job can have, or nothing.
job_ranks() {
  ranks=${HATMPI_RANKS-}
  case $ranks in '' | *[!0-9]*) ranks= ;; *) return ;; esac
  case ${SLURM_JOB_NUM_NODES-}:${SLURM_NTASKS-} in :* | *[!0-9:]*) return ;; esac
  ranks=$((SLURM_JOB_NUM_NODES * $1))
  [ "${SLURM_NTASKS:-0}" -le "$ranks" ] || ranks=$SLURM_NTASKS
}
