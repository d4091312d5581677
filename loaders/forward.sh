# shellcheck shell=sh
# Over ssh, mpirun gives the other nodes only Open MPI's own variables. Its usual ways to add more
# make it abort beside a user's -x or mca_base_env_list, so neither is used.

# forward_steps OPENMPI NAME...
forward_steps() {
  series=$1
  shift
  [ $# -gt 0 ] || return 0
  tab='	' names='' assignments=''
  for name; do
    names=$names,$name
    eval "value=\${$name-}"
    case $value in '' | *[!]A-Za-z0-9_.,:@#+/^[-]*) continue ;; esac
    assignments="$assignments$tab$name='$value'"
  done
  value_in_force PMIX_MCA_pmdl_ompi_include_envars 'OMPI_*,OPAL_*'
  set_step PMIX_MCA_pmdl_ompi_include_envars "$value$names"
  case $series in 4.*) [ -n "$assignments" ] || return 0 ;; *) return 0 ;; esac
  # mpirun 5 would take the agent below for its own.
  value_in_force OMPI_MCA_orte_launch_agent orted
  [ "$value" != orted ] || [ -n "${PRTE_MCA_prte_launch_agent-}" ] || set_step PRTE_MCA_prte_launch_agent prted
  # Only the shell behind ssh splits at the tabs. Under a scheduler the daemons inherit the
  # environment, and these values must not replace one that the user exports later.
  set_step OMPI_MCA_orte_launch_agent "env HATMPI_OVER_SSH=$assignments $value"
}
