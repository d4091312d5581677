#include "settings/thresholds.hpp"

#include <fmt/format.h>

namespace hatmpi {

std::vector<Path> paths_of(const Layout& layout) {
  std::vector<Path> paths;
  if (layout.densest() > 1 || layout.nodes == 1) paths.push_back(Path::intra);
  if (layout.nodes > 1) paths.push_back(Path::inter);
  return paths;
}

std::vector<Bytes> protocol_sizes() {
  std::vector<Bytes> sizes;
  for (Bytes size = 2 * KiB; size < MiB; size *= 2) append(sizes, {size, size * 3 / 2});
  sizes.push_back(MiB);
  return sizes;
}

std::optional<Bytes> Thresholds::in_force(Path path, Send send) const {
  const auto& for_path = path == Path::intra ? intra : inter;
  return for_path || send != Send::blocking ? for_path : blocking;
}

Environment Thresholds::variables() const {
  const auto text = [](std::optional<Bytes> value) {
    return value ? std::to_string(*value) : "auto";
  };
  Environment variables;
  if (intra || inter) {
    variables["UCX_RNDV_THRESH"] =
        intra == inter ? text(intra) : fmt::format("intra:{},inter:{}", text(intra), text(inter));
  }
  if (blocking) variables["UCX_RNDV_SEND_NBR_THRESH"] = text(blocking);
  return variables;
}

std::string describe(const Thresholds& thresholds) {
  Strings settings;
  for (const auto& [name, value] : thresholds.variables()) settings.push_back(name + "=" + value);
  return join(settings, " and ");
}

std::string Thresholds::label() const {
  Strings parts;
  for (const auto& [name, value] :
       {std::pair{"intra", intra}, {"inter", inter}, {"blocking", blocking}}) {
    if (value) parts.push_back(fmt::format("{}:{}", name, *value));
  }
  return parts.empty() ? default_label : join(parts, "/");
}

std::optional<Thresholds> Thresholds::from_label(const std::string& label) {
  Thresholds result;
  for (const auto& part : split(label, "/")) {
    const Strings words = split(part, ":");
    if (words.size() != 2) return std::nullopt;
    (words[0] == "intra"   ? result.intra
     : words[0] == "inter" ? result.inter
                           : result.blocking) = parse_integer(words[1]);
  }
  return result.any() && result.label() == label ? std::optional(result) : std::nullopt;
}

}  // namespace hatmpi
