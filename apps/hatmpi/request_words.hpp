#pragma once

#include <CLI/CLI.hpp>

#include "support/text.hpp"

// What the user asked for, as words that ask for it again. The manifest stores those that shape a
// bundle, and a batch job gets them all.
namespace hatmpi {

// Marks an option as one that shapes a bundle, and has no key of its own in the manifest. The last
// value counts, so that a script can add to a stored request.
CLI::Option* stored(CLI::Option* option);

Strings stored_request(const CLI::App& command);
// What `tune --site` hands on to the tuning of each bundle.
Strings request_for_each_bundle(const CLI::App& command);
// With the program and the subcommand in front, and without --submit and --wait.
Strings request_for_batch_job(const CLI::App& command);

}  // namespace hatmpi
