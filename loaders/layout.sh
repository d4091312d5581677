# shellcheck shell=sh
# How many ranks the job has on each node. Only the allocation or the user can say that before the
# launch, and after it the ranks could disagree.

is_count() { case $1 in '' | 0* | *[!0-9]* | ??????????*) return 1 ;; esac; }

# Leaves them in $layout, or nothing. Slurm writes 32(x4), or 32(x3),20 if the last node is not full.
layout_of_allocation() {
  layout=${SLURM_NTASKS_PER_NODE-}
  # A job that asks for no tasks is given one for each CPU, and srun would still start one a node.
  [ -z "$layout${SLURM_NTASKS-}" ] && [ "${SLURM_TASKS_PER_NODE-}" = "${SLURM_JOB_CPUS_PER_NODE-}" ] && return
  counts=${SLURM_TASKS_PER_NODE:-$layout}
  layout=${counts%%[!0-9]*} last=0
  case $counts in *,*) last=${counts#*,} ;; esac
  case $last in *[!0-9]*) layout= ;; esac
  # The parts of a heterogeneous job are laid out differently.
  is_count "$layout" && [ "$last" -le "$layout" ] && [ -z "${SLURM_HET_SIZE-}" ] || layout=
}

# choose_layout LISTED...; leaves in $layout the one that fits, or nothing.
choose_layout() {
  source='You asked for' is_one_node=
  layout=${layout:-${HATMPI_RANKS_PER_NODE-}}
  case $layout in
    '')
      source='The allocation has'
      layout_of_allocation
      [ "${SLURM_JOB_NUM_NODES-}" != 1 ] || is_one_node=yes
      ;;
    [Aa][Nn][Yy]) layout= ;;
    *) is_count "$layout" || { warn "HATMPI_RANKS_PER_NODE is '$layout' and must be a number" && layout=; } ;;
  esac
  if [ -z "$layout" ]; then
    explain 'The ranks per node are not known, so it has the rules that suit any layout.'
    return
  fi
  for listed; do
    # On one node, fewer ranks lie as they would in a fuller layout.
    [ "$listed" = "$layout" ] || { [ -n "$is_one_node" ] && [ "$listed" -gt "$layout" ]; } || continue
    explain "$source $layout ranks per node, so it has the rules for $listed."
    layout=$listed
    return
  done
  explain "$source $layout ranks per node, and the bundle is for $*, so it has the rules that suit any layout."
  layout=
}
