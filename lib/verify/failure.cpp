#include "verify/failure.hpp"

#include "policy/policy.hpp"

namespace hatmpi {

bool shows_a_loss(const std::vector<Verified>& figures) { return !refutes_losses({}, figures); }

bool refutes_losses(const std::vector<Verified>& later, const std::vector<Verified>& earlier) {
  return std::all_of(earlier.begin(), earlier.end(), [&](const Verified& before) {
    return before.high >= 1 || std::any_of(later.begin(), later.end(), [&](const Verified& now) {
             return now.subject == before.subject && now.low > policy::tolerated_speedup;
           });
  });
}

}  // namespace hatmpi
