#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "either_form.hpp"
#include "typed_buffer.hpp"

// Awkward calls that the MPI standard allows, each with a result that is known beforehand.
namespace worker {

// One rank's view of the communicator that a call runs on.
struct Party {
  Party(MPI_Comm communicator, bool in_second_group, Form calls);

  MPI_Comm comm;
  int rank = 0;
  int ranks = 0;
  // The ranks that it exchanges data with: its own group, or an inter-communicator's other one.
  int peers = 0;
  bool inter = false;
  // An inter-communicator's roots are in its second group, so that the first does the work.
  bool second_group;
  Form form;
  // Which of several calls in a row this is.
  int round = 0;

  // Numbers that differ between the groups and the rounds, for making up data.
  int id() const { return 2 * (rank + round) + (second_group ? 1 : 0); }
  int id_of_peer(int peer) const { return 2 * (peer + round) + (inter && !second_group ? 1 : 0); }
  // The root argument, when the first or the last rank is to be the root.
  int root(bool last) const;
  bool is_root(bool last) const { return root(last) == (inter ? MPI_ROOT : rank); }
};

struct LegalCall {
  // Words joined by '_' that say what is awkward about it.
  std::string name;
  // Makes the call at a size as OSU prints it, and tells whether this rank's result is right.
  std::function<bool(const Party&, std::int64_t bytes)> run;
  // Whether it is made on the reversed communicator and the inter-communicator too.
  bool on_other_communicators = false;
  // Whether it is a call that --assume-commutative promises not to make.
  bool assumed_away = false;
  // Whether it passes a null pointer as a send type that MPI ignores.
  bool has_null_type = false;
};

// Each is empty for a collective of the other kind. The first call is the plainest.
std::vector<LegalCall> legal_movements(const std::string& collective);
std::vector<LegalCall> legal_reductions(const std::string& collective);
// That call several times, and with other traffic after it.
std::vector<LegalCall> legal_sequences(const LegalCall& plain);

std::uint32_t made_up_number(int from, int to, int index);

}  // namespace worker
