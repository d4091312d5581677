#include "conformance.hpp"

#include <algorithm>
#include <stdexcept>

#include "legal_call.hpp"

namespace worker {
namespace {

constexpr int intercommunicator_tag = 22;
constexpr size_t most_outsiders = 3;

MPI_Comm split_world(bool member, int colour, int key) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, member ? colour : MPI_UNDEFINED, key, &comm);
  return comm;
}

}  // namespace

// A rank that is no part of one of these holds MPI_COMM_NULL for it.
struct Conformance::Communicators {
  Communicators(const Placement& placement, std::pair<int, int> ranks_and_per_node)
      : shape(std::move(ranks_and_per_node)) {
    std::vector<int> members;
    std::vector<int> second;
    for (int rank = 0; rank < size_of(MPI_COMM_WORLD); ++rank) {
      if (placement.takes_part(rank, shape.first, shape.second))
        members.push_back(rank);
      else if (second.size() < most_outsiders)
        second.push_back(rank);
    }
    // The members stay one group where the job has other ranks, since rules go by a group's size.
    if (second.empty()) second.assign(members.end() - shape.first / 2, members.end());
    const bool member = placement.takes_part(world_rank(), shape.first, shape.second);
    in_second_group = std::find(second.begin(), second.end(), world_rank()) != second.end();
    ordered = split_world(member, 0, world_rank());
    reversed = split_world(member, 0, -world_rank());
    everyone = split_world(member || in_second_group, 0, world_rank());
    group = split_world(member || in_second_group, in_second_group ? 1 : 0, world_rank());
    if (group == MPI_COMM_NULL) return;
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, in_second_group ? 0 : second[0],
                         intercommunicator_tag, &inter);
  }
  ~Communicators() {
    for (MPI_Comm comm : {inter, group, everyone, reversed, ordered}) {
      if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
    }
  }
  Communicators(const Communicators&) = delete;
  Communicators& operator=(const Communicators&) = delete;

  std::pair<int, int> shape;
  MPI_Comm ordered = MPI_COMM_NULL;
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm everyone = MPI_COMM_NULL;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm inter = MPI_COMM_NULL;
  bool in_second_group = false;
};

Conformance::Conformance(const Placement& placement) : placement_(placement) {}
Conformance::~Conformance() = default;

void Conformance::run(const Request& request) {
  const std::pair shape{request.count("ranks"), request.count("ranks_per_node")};
  const bool valid_types = request.count("valid_types") != 0;
  if (!communicators_ || communicators_->shape != shape)
    communicators_ = std::make_unique<Communicators>(placement_, shape);
  const Communicators& comms = *communicators_;
  if (comms.everyone == MPI_COMM_NULL) return;
  const Form form = Form::of(request.text("collective"));
  const std::string collective = form.blocking_name(request.text("collective"));
  std::vector<LegalCall> calls = legal_movements(collective);
  if (calls.empty()) calls = legal_reductions(collective);
  if (calls.empty()) throw std::runtime_error("no legal calls of " + request.text("collective"));
  for (LegalCall& call : legal_sequences(calls.front())) calls.push_back(std::move(call));
  const std::vector<std::pair<std::string, MPI_Comm>> places{
      {"", comms.ordered},
      {"_on_reversed_ranks", comms.reversed},
      {"_on_an_inter-communicator", comms.inter}};
  int index = -1;
  for (const auto& [where, comm] : places) {
    for (const LegalCall& call : calls) {
      if (!where.empty() && !call.on_other_communicators) continue;
      if (++index < request.count("first") || index > request.count("last")) continue;
      if (call.assumed_away && request.count("commutative") != 0) continue;
      if (call.has_null_type && valid_types) continue;
      set_watchdog(request.count("timeout"));
      const std::string label = " index=" + std::to_string(index) + " call=" + call.name + where;
      reply("trying" + label);
      const bool right = comm == MPI_COMM_NULL ||
                         call.run(Party(comm, comm == comms.inter && comms.in_second_group, form),
                                  request.number("bytes"));
      if (reduce_max(right ? 0 : 1, comms.everyone) != 0) return reply("wrong" + label);
    }
  }
}

}  // namespace worker
