#pragma once

#include <map>

#include "machine/machine.hpp"
#include "support/text.hpp"

// The sections of a ucx.conf that hold only on some processors or products.
namespace hatmpi {

struct UcxSection {
  // "file:line" of its heading.
  std::string place;
  // Such as "CPU model", with its pattern.
  std::map<std::string, std::string> filters = {};
  // Those after its first filter. UCX applies the earlier ones everywhere.
  Strings settings = {};
};

// By patterns for the names that UCX and UCC give it.
bool may_have_processor(const Machine& machine, const std::string& vendor,
                        const std::string& model);
// Clears the lines that it takes.
std::vector<UcxSection> take_ucx_sections(Strings& lines, const std::string& source);
// Of the sections that hold on the machine. One that may or may not is left out, with a warning.
Strings settings_for(const Machine& machine, const std::vector<UcxSection>& sections,
                     Strings& warnings);

}  // namespace hatmpi
