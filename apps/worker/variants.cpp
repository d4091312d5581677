#include "variants.hpp"

#include <map>
#include <stdexcept>

#include "job.hpp"
#include "request.hpp"
#include "running_version.hpp"
#include "variables.hpp"

// Open MPI 4.1 lacks it, and a worker that was built there also runs on 5.0.
// NOLINTNEXTLINE(readability-redundant-declaration)
extern "C" __attribute__((weak)) int MPI_Comm_idup_with_info(MPI_Comm, MPI_Info, MPI_Comm*,
                                                             MPI_Request*);

namespace worker {
namespace {

// A preference alone only reorders, and each duplicate would then cost an hcoll or UCC context.
std::string preference_for(const std::string& component) {
  if (component == "tuned") return "tuned,^hcoll,ucc,han";
  return component == "han" ? "han,^hcoll,ucc" : component + ",^hcoll";
}

// Open MPI 5.0.0 to 5.0.3 drop the preference in MPI_Comm_dup_with_info, but not in its
// non-blocking form.
bool dup_drops_preference() {
  const auto parts = split(running_version(), '.');
  return parts.size() > 2 && parts[0] == "5" && parts[1] == "0" && std::stoi(parts[2]) < 4;
}

MPI_Comm duplicate_for(const std::string& component, MPI_Comm base) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  if (component != "default")
    MPI_Info_set(info, "ompi_comm_coll_preference", preference_for(component).c_str());
  MPI_Comm comm = MPI_COMM_NULL;
  if (dup_drops_preference()) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_idup_with_info(base, info, &comm, &request);
    wait_quietly(request);
  } else {
    MPI_Comm_dup_with_info(base, info, &comm);
  }
  MPI_Info_free(&info);
  return comm;
}

}  // namespace

// A communicator keeps the algorithm that was forced when it was made.
MPI_Comm make_variant(MPI_Comm base, const std::string& collective, const std::string& variant) {
  const auto parts = split(variant, ':');
  const std::string prefix = "coll_tuned_" + collective + "_algorithm";
  const std::map<std::string, std::string> settings{{prefix, parts.at(1)},
                                                    {prefix + "_tree_fanout", parts.at(2)},
                                                    {prefix + "_chain_fanout", parts.at(2)},
                                                    {prefix + "_segmentsize", parts.at(3)},
                                                    {prefix + "_max_requests", parts.at(4)}};
  std::map<std::string, int> earlier;
  for (const auto& [name, value] : settings) {
    const auto current = parts[1] != "0" ? read_variable(name) : std::nullopt;
    if (!current) continue;
    earlier[name] = *current;
    if (!write_variable(name, std::stoi(value)))
      throw std::runtime_error("Open MPI refused to set " + name);
  }
  if (parts[1] != "0" && earlier.empty()) throw std::runtime_error("coll/tuned is not loaded");
  MPI_Comm comm = duplicate_for(parts[0], base);
  for (const auto& [name, value] : earlier) write_variable(name, value);
  return comm;
}

}  // namespace worker
