#pragma once

#include <functional>

#include "verify/verify.hpp"

// Verification that changes a tuning until what is left of it may be written.
namespace hatmpi {

// Told of each change that failed, as soon as that is known.
using OnWithdrawal = std::function<void(const Withdrawal&)>;

struct WithdrawalResult {
  // Of the tuning as it now is.
  Verdict verdict;
  // Changes went back to the default only because there was no time for them.
  bool ran_out_of_time = false;
};

// Withdraws a change, and notes in the tuning what was found against it.
void withdraw_after(const std::string& finding, const Withdrawal& withdrawal, Tuning& tuning);

// Verifies the tuning in a scratch folder beside the manifest's home. What breaks a call, loses or
// could not be timed goes back to the default, and what passed stays.
WithdrawalResult verify_and_withdraw(const Site& site, Manifest& manifest,
                                     const VerifyOptions& options,
                                     const OnWithdrawal& on_withdrawal);

}  // namespace hatmpi
