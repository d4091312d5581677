#pragma once

#include <string>

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "support/error.hpp"
#include "support/text.hpp"

namespace hatmpi {

// The message of the InputError that the action throws; empty when it throws none.
template <typename Action>
std::string input_error_of(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

// In the order of an experiment with one arm.
inline bool launch_has_bundle(int launch) { return launch % 4 == 1 || launch % 4 == 2; }

}  // namespace hatmpi
