#pragma once

#include <string>

#include "support/document.hpp"

namespace hatmpi {

// An OpenAI-compatible chat endpoint.
struct LlmEndpoint {
  // The server, its /v1, or the whole of .../chat/completions.
  std::string url;
  std::string model = "default";
  std::string key;
  double timeout_seconds = 120;
};

// The model's answer as a JSON object. Tries again after 429 and 5xx; throws RunError otherwise.
Document ask_llm(const LlmEndpoint& endpoint, const Document& messages, const Document& schema);

}  // namespace hatmpi
