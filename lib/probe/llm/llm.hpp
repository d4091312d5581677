#pragma once

#include "machine/machine.hpp"
#include "probe/llm/llm_client.hpp"

namespace hatmpi {

inline constexpr Bytes max_notes_bytes = 64 * KiB;

// Takes from a model's answer the facts that are still unknown, that `notes` really state and that
// are within range, and marks each in machine.origins. Returns why each of the others was refused.
Strings accept_llm_facts(const Document& answer, const std::string& notes, Machine& machine);
// Asks for the unknown facts, sending the notes redacted. Asks nothing when there is no need.
Strings fill_from_llm(const LlmEndpoint& endpoint, const std::string& notes, Machine& machine);

}  // namespace hatmpi
