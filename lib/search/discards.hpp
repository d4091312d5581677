#pragma once

#include "dataset/journal.hpp"

namespace hatmpi {

// Where a search has nothing to compare the default with, because every candidate was discarded.
struct Discards {
  // One sentence for each communicator.
  Strings sentences;
  // That is so for a collective on all communicators between nodes, or on all within one.
  bool leave_a_hole = false;
};

Discards sum_up_discards(const std::vector<Measurement>& rows,
                         const std::vector<Failure>& discarded);

}  // namespace hatmpi
