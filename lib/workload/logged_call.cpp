#include "workload/logged_call.hpp"

#include <map>

namespace hatmpi {

std::optional<LoggedCall> parse_logged_call(std::string_view words, int world_ranks) {
  using Kind = LoggedCall::Kind;
  static const std::map<std::string_view, Kind> kinds{
      {"send", Kind::send},  {"ssend", Kind::ssend}, {"bsend", Kind::bsend},
      {"post", Kind::post},  {"wait", Kind::wait},   {"receive", Kind::receive},
      {"Probe", Kind::probe}};
  const std::string_view name = take_word(words);
  const auto parsed = parse_counts(words);
  if (!parsed || parsed->size() < 5) return std::nullopt;
  const std::vector<std::int64_t>& fields = *parsed;
  LoggedCall call{Kind::other, {}, fields[0], fields[1], fields[2], fields[3] != 0, fields[4]};
  if (const auto kind = kinds.find(name); kind != kinds.end()) {
    call.kind = kind->second;
  } else if (const auto collective = from_name<Collective>(name)) {
    call.kind = Kind::collective;
    call.collective = *collective;
  } else {
    call.name = lower(name);
  }
  const bool is_message = call.is_send() || call.kind == Kind::receive;
  if (!is_message && call.kind != Kind::collective) return call;
  if (fields.size() < (is_message ? 13 : 12) || fields[8] >= world_ranks) return std::nullopt;
  call.communicator = fields[5];
  call.ordinal = fields[6];
  call.bytes = fields[7];
  call.peer = static_cast<int>(fields[8]);
  if (is_message) {
    call.tag = static_cast<int>(fields[9]);
    call.lane = static_cast<int>(fields[10]);
    call.site = fields[11] - 1;
    call.ordinal_at_site = fields[12];
    return call;
  }
  call.group = static_cast<GroupId>(fields[9]);
  call.in_place = fields[10] != 0;
  call.non_commutative = fields[11] != 0;
  call.blocks.assign(fields.begin() + 12, fields.end());
  return call;
}

}  // namespace hatmpi
