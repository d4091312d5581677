// The table's rows for the components that serve collectives. Values that get a legal call wrong
// are left out.
#include "openmpi/releases.hpp"
#include "settings/row.hpp"

namespace hatmpi::table {
namespace {

using T = Traffic;

bool is_hans(const Machine& machine, const Layout& layout, Traffic traffic) {
  const Cell whole_job{collective_of(traffic).value(), {layout.ranks(), layout.nodes}, 0};
  return component_in_charge(machine, whole_job) == Component::han;
}

// adapt leaves a callback on requests that the UCX pml recycles, which crashes persistent ones.
bool may_use_adapt(const Machine& machine) { return machine.stack.pml.value_or("ucx") != "ucx"; }

Row row_of(const std::string& parameter, std::string usual, std::vector<Value> values,
           Effect effect, bool applies) {
  return {"OMPI_MCA_coll_" + parameter,
          Stage::collectives,
          std::move(usual),
          std::move(values),
          std::move(effect),
          applies};
}

void add_han_algorithms(const Machine& machine, const Layout& layout, Rows& rows) {
  const bool has_names = openmpi_of(machine) >= openmpi_5;
  for (const T traffic : {T::allreduce, T::bcast, T::reduce}) {
    const std::string name = name_of(traffic);
    // The simple Reduce crashes on a datatype whose data do not start at its address.
    std::vector<Value> values;
    if (traffic != T::reduce) values.emplace_back(has_names ? "simple" : "1");
    rows.push_back(row_of(has_names ? "han_use_" + name + "_algorithm" : "han_use_simple_" + name,
                          has_names ? "default" : "0", values, {{traffic}},
                          is_hans(machine, layout, traffic)));
  }
}

// The pipelined algorithms cut a message into segments, and take one component for the step within
// a node (low) and one for that between nodes (up).
void add_han_pipelines(const Machine& machine, const Layout& layout, Rows& rows) {
  const std::string usual_segment =
      openmpi_of(machine) >= openmpi_with_large_han_segments ? "524288" : "65536";
  for (const T traffic : {T::allreduce, T::bcast, T::reduce}) {
    const std::string prefix = "han_" + name_of(traffic);
    const bool applies = is_hans(machine, layout, traffic);
    // Never smaller: a Bcast in segments fails when ranks describe it with different datatypes.
    rows.push_back(row_of(prefix + "_segsize", usual_segment, {"524288", "4194304"},
                          {.traffic = {traffic}, .from_bytes = 32 * KiB}, applies));
    rows.push_back(row_of(prefix + "_up_module", "0",
                          may_use_adapt(machine) ? std::vector<Value>{"1"} : std::vector<Value>{},
                          {{traffic}}, applies && is_built(machine, "coll_adapt")));
    // sm's reductions are wrong for such a datatype too. Both copy device buffers through the host.
    const bool has_xhc = openmpi_of(machine) >= openmpi_6;
    rows.push_back(
        row_of(prefix + "_low_module", "0",
               traffic == T::bcast ? std::vector<Value>{has_xhc ? "2" : "1"} : std::vector<Value>{},
               {{traffic}},
               applies && !(machine.gpu.count > 0) &&
                   is_built(machine, has_xhc ? "coll_xhc" : "coll_sm")));
  }
}

// On Open MPI 4.1 han is off. It cannot hand Allreduce back there, and gets the simple algorithm
// for it, because the pipelined one damages memory with a shifted datatype.
Row han_for_allreduce(const Machine& machine, const Layout& layout, bool has_free_rank) {
  Environment beside{{"OMPI_MCA_coll_han_use_simple_allreduce", "1"}};
  for (const auto collective : tunable_collectives()) {
    if (collective != Collective::allreduce && facts_of(collective).han_since == oldest_openmpi)
      beside[han_handover_variable(collective)] = "3";
  }
  return row_of("han_priority", "", {{"35", beside}},
                {{T::allreduce}, {T::bcast, T::reduce, T::allgather, T::barrier}},
                has_free_rank && is_built(machine, "coll_han") && openmpi_of(machine) < openmpi_5 &&
                    !contains(coll_components(machine), "han") && layout.nodes > 1 &&
                    layout.densest() > 1);
}

// They are never put above hcoll or UCC, which can use the network's own offload. sm cannot be
// given Bcast and Barrier without its reductions. One that the site has raised is tried off.
void add_other_components(const Machine& machine, const Layout& layout, Rows& rows) {
  const Strings& in_use = coll_components(machine);
  const bool has_free_rank =
      !(machine.gpu.count > 0) && (in_use == Strings{"tuned"} || in_use == Strings{"han", "tuned"});
  const auto add = [&](const std::string& name, Effect effect) {
    const bool has_ranks = effect.scope == Scope::job || layout.densest() > 1;
    const bool is_raised = machine.site_settings.contains("OMPI_MCA_coll_" + name + "_priority") &&
                           contains(in_use, name);
    const bool may_rise = has_free_rank && (name != "adapt" || may_use_adapt(machine));
    rows.push_back(
        row_of(name + "_priority", "", {is_raised ? "0" : "40"}, std::move(effect),
               (may_rise || is_raised) && has_ranks && is_built(machine, "coll_" + name)));
  };
  add("adapt", {{T::bcast, T::reduce, T::ibcast, T::ireduce}, {T::allreduce}});
  add("xhc",
      {.traffic = {T::allreduce, T::bcast, T::reduce, T::barrier}, .scope = Scope::one_node});
  add("acoll",
      {{T::allreduce, T::bcast, T::reduce, T::barrier, T::allgather, T::gather, T::alltoall}});
  rows.push_back(han_for_allreduce(machine, layout, has_free_rank));
}

// Of libnbc's algorithms, these grow with the logarithm of the ranks and keep the order of
// operands.
void add_libnbc(const Machine& machine, const Layout& layout, Rows& rows) {
  const auto add = [&](T traffic, std::vector<Value> values, std::vector<T> built_on_it = {}) {
    std::erase_if(built_on_it, [&](T other) { return !is_hans(machine, layout, other); });
    // The default Iallgather connects all pairs of ranks.
    const Scope scope = traffic == T::iallgather ? Scope::two_nodes : Scope::job;
    rows.push_back(row_of("libnbc_" + name_of(traffic) + "_algorithm", "ignore", std::move(values),
                          {{traffic}, built_on_it, 0, scope}, is_built(machine, "coll_libnbc")));
  };
  add(T::iallreduce, {"recursive_doubling", "binomial"});
  add(T::ibcast, {"binomial", "knomial"}, {T::allreduce, T::bcast});
  add(T::ireduce, {"binomial"}, {T::allreduce, T::reduce});
  add(T::iallgather, {"recursive_doubling"});
  add(T::iscan, {"recursive_doubling"});
  add(T::iexscan, {"recursive_doubling"});
}

}  // namespace

Rows collective_rows(const Machine& machine, const Layout& layout) {
  Rows rows;
  add_han_algorithms(machine, layout, rows);
  add_han_pipelines(machine, layout, rows);
  add_other_components(machine, layout, rows);
  add_libnbc(machine, layout, rows);
  return rows;
}

}  // namespace hatmpi::table
