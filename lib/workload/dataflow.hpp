#pragma once

#include <set>

#include "workload/forwarding.hpp"

namespace hatmpi {

// Bytes that one rank sent without having received them, and where they went.
struct Datum {
  struct Holding {
    Bytes received = 0;
    Bytes passed_on = 0;
    Bytes kept() const { return received - passed_on; }
  };

  int origin = 0;
  Payload payload;
  // How many messages its origin had sent before.
  int sent_before = 0;
  // From here on its origin's record may lack messages.
  bool near_end_of_record = false;
  // The content is known to be the same wherever it was followed.
  bool proven = true;
  std::map<int, Holding> holders;
  // The entries of JobRecord::code that sent it.
  std::set<int> code;

  bool has_reached(int rank) const {
    const auto found = holders.find(rank);
    return rank == origin || (found != holders.end() && found->second.received >= payload.bytes);
  }
};

struct Dataflow {
  // By origin, in the order of sending.
  std::map<int, std::vector<Datum>> data;
  // The most messages that any datum passed through in a row.
  int depth = 1;
  std::set<int> code;
};

// Follows data through some of the sends, which are in causal order.
Dataflow follow_data(const JobRecord& trace, const Forwarding& forwarding,
                     const std::vector<int>& sends, bool with_forwarding);

}  // namespace hatmpi
