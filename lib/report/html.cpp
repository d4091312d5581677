#include "report/html.hpp"

#include <fmt/format.h>

namespace hatmpi {

std::string html_text(std::string_view text) {
  std::string escaped(text);
  for (const auto& [from, to] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    escaped = replace_all(escaped, from, to);
  return escaped;
}

std::string element(const std::string& tag, const std::string& text, const std::string& style) {
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag, style.empty() ? "" : " class=\"" + style + "\"",
                     html_text(text));
}

std::string html_table(const std::vector<Strings>& rows) {
  std::string text;
  for (const auto& row : rows) {
    text += "<tr>";
    for (const auto& cell : row) text += element(&row == rows.data() ? "th" : "td", cell);
    text += "</tr>";
  }
  return "<div class=\"table\"><table>" + text + "</table></div>\n";
}

}  // namespace hatmpi
