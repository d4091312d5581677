#pragma once

#include "dataset/dataset.hpp"
#include "support/files.hpp"

// What verification found against changes that were made from a dataset.
namespace hatmpi {

inline constexpr const char* verdicts_file = "verdicts.csv";

// Empty when the dataset has no such file.
std::vector<Withdrawal> load_withdrawals(const fs::path& dataset);
// Of several verdicts on one change, it has the first.
std::string verdicts_text(const std::vector<Withdrawal>& withdrawals);
// Adds those of changes that the file does not name yet.
void record_withdrawals(const fs::path& dataset, const std::vector<Withdrawal>& withdrawals);

}  // namespace hatmpi
