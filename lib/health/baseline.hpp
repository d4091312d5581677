#pragma once

#include <map>

#include "dataset/dataset.hpp"
#include "machine/differences.hpp"
#include "support/document.hpp"

// What got slower or faster between two runs. Only what both timed in the same way is compared.
namespace hatmpi {

struct Shift {
  // Such as "alltoall between nodes".
  std::string subject;
  // The smallest and the largest size; both zero where size does not apply.
  Bytes from_bytes = 0;
  Bytes to_bytes = 0;
  // The new time over the old, with its 95% interval.
  double ratio = 1;
  double low = 1;
  double high = 1;
  size_t timings = 0;

  bool is_slower() const { return ratio > 1; }
  std::string sentence() const;
};

// Microseconds by size in the old run and the new.
struct CurvePair {
  std::string title;
  std::map<Bytes, double> before;
  std::map<Bytes, double> after;
};

struct RunComparison {
  // Slowdowns first, the largest first.
  std::vector<Shift> shifts;
  size_t timings = 0;
  // The median over all of them.
  double ratio = 1;
  std::vector<Difference> machine;
  Strings notes;
  // Each collective's fastest choice on the largest communicator, and single messages.
  std::vector<CurvePair> curves;

  bool is_slower() const { return !shifts.empty() && shifts[0].is_slower(); }
  std::string headline() const;
  // A heading, and a row for each shift.
  std::vector<Strings> shift_rows() const;
  // The machine's differences, and the notes.
  Strings circumstances() const;
  std::string text() const;
  Document document() const;
};

RunComparison compare_runs(const Dataset& before, const Dataset& after);

}  // namespace hatmpi
