#include "replay/trace_file.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <iomanip>

#include "replay/trace_faults.hpp"
#include "support/error.hpp"
#include "workload/profile_file.hpp"

namespace hatmpi {
namespace {

constexpr std::string_view trace_heading = "hatmpi-trace";
constexpr Bytes largest_trace = GiB;
// A day, which no window reaches.
constexpr Nanoseconds longest_gap = 86'400'000'000'000;

void append_step(const Step& step, std::string& text) {
  const std::string flags = std::string(step.nonblocking ? "n" : "") + (step.in_place ? "p" : "") +
                            (step.non_commutative ? "o" : "") + (step.is_replacement ? "r" : "");
  fmt::format_to(
      std::back_inserter(text), "{} {} {} {} {} {} {} {}{}{}\n",
      step.kind == Step::Kind::collective ? name_of(step.collective) : name_of(step.kind),
      flags.empty() ? "-" : flags, step.gap, step.polls, step.finding, step.peer, step.channel,
      step.bytes, step.blocks.empty() ? "" : " ", fmt::join(step.blocks, " "));
}

// As it was written, whatever has since become of its line endings.
std::string checked_content(std::string_view text, const std::string& source) {
  std::string content;
  content.reserve(text.size());
  while (!text.empty()) {
    const std::string line = trim(take_line(text));
    if (line.starts_with("end ")) {
      if (line.substr(4) == sha256(content) && trim(text).empty()) return content;
      throw InputError("{} is damaged: it does not match the checksum in its last line", source);
    }
    if (!line.empty()) content.append(line) += '\n';
  }
  throw InputError("{} is cut short: its last line is missing; copy or record it again", source);
}

class TraceReader {
 public:
  explicit TraceReader(const std::string& source) : source_(source) {}

  CallTrace read(std::string_view content) {
    take_line(content);
    for (line_number_ = 2; !content.empty(); ++line_number_) {
      words_ = take_line(content);
      read_line(take_word(words_));
    }
    const size_t ranks = trace_.profile.world.ranks;
    require(ranks > 0 && trace_.steps.size() == ranks && trace_.nodes.size() == ranks &&
            trace_.length > 0);
    require(*std::max_element(trace_.nodes.begin(), trace_.nodes.end()) < trace_.layout().nodes);
    return std::move(trace_);
  }

 private:
  void require(bool condition) const {
    if (!condition) throw InputError("{} is damaged at line {}", source_, line_number_);
  }

  std::vector<std::int64_t> counts(size_t least) const {
    auto numbers = parse_counts(words_);
    require(numbers && numbers->size() >= least);
    return std::move(*numbers);
  }

  int small(std::int64_t number) const {
    require(number <= largest_replayed_block);
    return static_cast<int>(number);
  }

  std::vector<int> small_counts() const {
    std::vector<int> numbers;
    for (const std::int64_t number : counts(1)) numbers.push_back(small(number));
    return numbers;
  }

  void read_line(std::string_view word) {
    if (word == "rank") {
      require(counts(1)[0] == std::ssize(trace_.steps));
      trace_.steps.emplace_back();
    } else if (!trace_.steps.empty()) {
      trace_.steps.back().push_back(read_step(word));
    } else if (word == "profile") {
      trace_.profile = read_profile(YamlNode::parse(std::string(words_), source_));
    } else if (word == "window") {
      trace_.start = counts(2)[0];
      trace_.length = counts(2)[1];
    } else if (word == "not_replayed") {
      const std::string name(take_word(words_));
      require(!name.empty() && !has_control_character(name));
      trace_.not_replayed[name] = counts(1)[0];
    } else if (word == "nodes") {
      trace_.nodes = small_counts();
    } else {
      require(word == "communicator");
      trace_.communicators.push_back(small_counts());
    }
  }

  Step read_step(std::string_view name) {
    const auto kind = from_name<Step::Kind>(name);
    const auto collective = kind ? std::nullopt : from_name<Collective>(name);
    require(collective || (kind && kind != Step::Kind::collective));
    const std::string_view flags = take_word(words_);
    const std::vector<std::int64_t> fields = counts(6);
    require(fields[0] <= longest_gap && fields[1] <= longest_gap &&
            fields[2] <= std::min<std::int64_t>(std::ssize(trace_.profile.findings),
                                                most_replaced_findings));
    Step step{fields[0],
              fields[1],
              kind.value_or(Step::Kind::collective),
              collective.value_or(Collective{}),
              has_text(flags, "n"),
              has_text(flags, "p"),
              has_text(flags, "o"),
              small(fields[3]),
              small(fields[4]),
              small(fields[5]),
              {},
              small(fields[2]),
              has_text(flags, "r")};
    require(!step.is_replacement || step.finding > 0);
    for (size_t i = 6; i < fields.size(); ++i) step.blocks.push_back(small(fields[i]));
    return step;
  }

  const std::string& source_;
  CallTrace trace_;
  std::string_view words_;
  int line_number_ = 0;
};

}  // namespace

std::string trace_text(const CallTrace& trace) {
  std::string text =
      fmt::format("{} {}\nprofile {}\nwindow {} {}\n", trace_heading, trace_format,
                  trim(to_json(profile_document(trace.profile), -1)), trace.start, trace.length);
  for (const auto& [name, time] : trace.not_replayed)
    text += fmt::format("not_replayed {} {}\n", name, time);
  text += "nodes " + join_numbers(trace.nodes, " ") + '\n';
  for (const auto& ranks : trace.communicators)
    text += "communicator " + join_numbers(ranks, " ") + '\n';
  for (size_t rank = 0; rank < trace.steps.size(); ++rank) {
    text += fmt::format("rank {}\n", rank);
    for (const Step& step : trace.steps[rank]) append_step(step, text);
  }
  text += "end " + sha256(text) + '\n';
  return text;
}

CallTrace parse_call_trace(std::string_view text, const std::string& source) {
  const Strings first = split(text.substr(0, 64));
  if (first.size() < 2 || first[0] != trace_heading)
    throw InputError("{} is not a trace; 'hatmpi profile --trace' records one", source);
  if (parse_integer(first[1]) != trace_format) {
    throw InputError("{} is a trace of format {}, and this hatmpi reads format {}", source,
                     cite(first[1]), trace_format);
  }
  CallTrace trace = TraceReader(source).read(checked_content(text, source));
  std::set<int> variants = trace.replaceable();
  variants.insert(0);
  for (const int replaced : variants) {
    if (const Text fault = fault_in(trace, replaced))
      throw InputError("{} is damaged: {}", source, *fault);
  }
  return trace;
}

CallTrace load_trace(const fs::path& path) {
  return parse_call_trace(read_text(path, largest_trace), path.string());
}

bool is_trace(const fs::path& path) {
  std::string word;
  // A pipe could be read only once.
  if (fs::is_regular_file(path)) std::ifstream(path) >> std::setw(32) >> word;
  return word.ends_with(trace_heading);
}

}  // namespace hatmpi
