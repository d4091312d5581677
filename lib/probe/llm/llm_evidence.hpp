#pragma once

#include "machine/machine.hpp"
#include "support/document.hpp"

namespace hatmpi {

struct Quotation {
  // Both in lower case: the words, and the whole lines that they are from.
  std::string words;
  std::string context;
};

// Whether the text touches on the fact at all, and so is worth asking about it.
bool could_state(const std::string& text, std::string_view key);
// Nothing unless the words are in the text, give or take spacing and letter case.
std::optional<Quotation> find_quotation(const std::string& text, const std::string& words);
// Whether the quotation gives this value, in machine.yaml's unit, for this fact. A real quotation
// alone proves little: a model can cite "2 sockets" for any number it likes.
bool states(const Quotation& quotation, std::string_view key, const Document& value,
            const Machine& known);

}  // namespace hatmpi
