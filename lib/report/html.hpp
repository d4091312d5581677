#pragma once

#include "support/text.hpp"

// Plain text as parts of a page.
namespace hatmpi {

std::string html_text(std::string_view text);
std::string element(const std::string& tag, const std::string& text, const std::string& style = "");
// The first row is the heading.
std::string html_table(const std::vector<Strings>& rows);

}  // namespace hatmpi
