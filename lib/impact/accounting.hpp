#pragma once

#include <ctime>
#include <optional>

#include "support/process.hpp"

// Finished jobs, as Slurm's accounting has them.
namespace hatmpi {

enum class Ending { completed, failed, timed_out, cancelled };

struct AccountedJob {
  std::int64_t id = 0;
  std::string partition;
  // Its user, name and size. Jobs that share those are compared.
  std::string kind;
  std::optional<std::time_t> start;
  double seconds = 0;
  Ending ending{};
};

inline constexpr Bytes largest_accounting = 512 * MiB;

// What sacct prints, with its heading. Steps, unfinished jobs and those that a node's failure ended
// are left out. Throws InputError.
std::vector<AccountedJob> parse_accounting(std::string_view text, const std::string& source);
Strings sacct_command(std::time_t since);

}  // namespace hatmpi
