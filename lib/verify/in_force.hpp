#pragma once

#include "bundle/manifest.hpp"
#include "measure/session.hpp"
#include "verify/checks.hpp"

// Proof that a loaded bundle does what it says. Each function returns what is wrong.
namespace hatmpi {

// Every node has the same variables and reads the same rules, and switches protocol where it
// should.
Strings settings_faults(Session& session, const Manifest& manifest);

// Such as "alltoall at 4 KiB on 16 ranks".
std::string place_of(const Check& check, Bytes bytes);

class RuleProof {
 public:
  explicit RuleProof(const Tuning& tuning);
  // From the worker's answer for one size of a check. Nothing when the rule's choice ran on every
  // rank.
  Text fault_in(const Check& check, Bytes bytes, const Answer& answer) const;

 private:
  const Tuning& tuning_;
  RuleSet rules_;
  HanRules han_;
};

}  // namespace hatmpi
