#pragma once

#include <fmt/format.h>
#include <array>
#include "openmpi/releases.hpp"
#include "openmpi/rules/rule.hpp"

// The numbers that tell an algorithm how to run. Every file, message and model takes them from
// here.
namespace hatmpi {

enum class Parameter { segment_bytes, max_requests };

struct ParameterFacts {
  Parameter parameter;
  // Its column in a dataset, its key in a manifest and its feature in a model.
  const char* name;
  int Rule::*column;
  std::string (*text)(int value);
  // Whether the algorithm then runs otherwise than with the parameter unset.
  bool (*has_effect)(int value, int ranks, Bytes bytes);
  // Whether that release's rules can hold it.
  bool (*is_expressible)(const Version& openmpi);
};

// In the order of the enumeration.
inline constexpr std::array parameter_table{
    ParameterFacts{.parameter = Parameter::segment_bytes,
                   .name = "segment_bytes",
                   .column = &Rule::segment_bytes,
                   .text = [](int value) { return format_bytes(value) + " segments"; },
                   .has_effect = [](int value, int, Bytes bytes) { return value < bytes; },
                   .is_expressible = [](const Version&) { return true; }},
    ParameterFacts{.parameter = Parameter::max_requests,
                   .name = "max_requests",
                   .column = &Rule::max_requests,
                   .text = [](int value) { return fmt::format("{} requests", value); },
                   .has_effect = [](int value, int ranks, Bytes) { return value < ranks - 1; },
                   .is_expressible = rules_hold_request_limit}};

constexpr const ParameterFacts& facts_of(Parameter parameter) {
  return parameter_table.at(static_cast<size_t>(parameter));
}

}  // namespace hatmpi
