#pragma once

#include "assess/checks.hpp"
#include "bundle/manifest.hpp"
#include "measure/session.hpp"

// Proof that a loaded bundle does what it says. Each function returns what is wrong.
namespace hatmpi {

// Every node has the same variables and reads the same rules, and switches protocol where it
// should.
Strings settings_faults(Session& session, const Manifest& manifest);

class RuleProof {
 public:
  explicit RuleProof(const Tuning& tuning);
  // From the worker's answer for one size of a check. Empty when the rule's choice ran on every
  // rank.
  std::string fault_in(const Check& check, Bytes bytes, const Answer& answer) const;

 private:
  const Tuning& tuning_;
  RuleSet rules_;
  HanRules han_;
};

}  // namespace hatmpi
