#include "impact/accounting.hpp"

#include <boost/tokenizer.hpp>
#include <set>

#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

constexpr const char* sacct_fields =
    "JobIDRaw,User,Partition,NNodes,NCPUS,Start,ElapsedRaw,State,JobName";

std::optional<Ending> ending_of(const std::string& state) {
  // sacct cuts long words short in its columns.
  const std::string start = lower(state.substr(0, 6));
  if (start == "comple" && lower(state) != "completing") return Ending::completed;
  if (start == "failed" || start == "out_of") return Ending::failed;
  if (start == "timeou") return Ending::timed_out;
  return start == "cancel" ? std::optional(Ending::cancelled) : std::nullopt;
}

// sacct quotes nothing, and a job's name may hold the separator. So parse_csv would refuse what any
// user can put there.
class AccountingReader {
 public:
  explicit AccountingReader(const std::string& source) : source_(source) {}

  std::vector<AccountedJob> read(std::string_view text) {
    for (line_ = 1; !text.empty(); ++line_) {
      const std::string_view line = take_line(text);
      if (names_.empty()) {
        std::string_view rest = text;
        read_heading(line, take_line(rest));
      } else if (line.find_first_not_of(" \t-|,;") != std::string_view::npos) {
        read_row(cells_of(line));
      }
    }
    if (names_.empty()) {
      throw InputError(
          "{} has no heading of sacct's; save the output of: sacct --allusers --allocations "
          "--parsable2 --format={}",
          source_, sacct_fields);
    }
    if (without_number_ > 0)
      log_warning(fmt::format(
          "{} jobs of arrays or with several parts are left out, because {} has no JobIDRaw",
          without_number_, source_));
    if (unreadable_ > 0)
      log_warning(fmt::format("{} lines of {} are left out, the first because {}", unreadable_,
                              source_, first_fault_));
    if (unreadable_ > std::ssize(jobs_) / 10) throw InputError("{}", first_fault_);
    return std::move(jobs_);
  }

 private:
  void read_heading(std::string_view line, std::string_view next) {
    if (!has_text(lower(line), "jobid") || has_text(line, "sacct ")) return;
    const size_t separator = line.find_first_of("|;\t,");
    separator_ = separator == std::string_view::npos ? ' ' : line[separator];
    // Without a separator, the dashes below the heading show the columns.
    for (size_t start = next.find('-'); separator_ == ' ' && start != std::string_view::npos;
         start = next.find('-', next.find(' ', start)))
      columns_.emplace_back(start, next.find(' ', start) - start);
    for (const auto& cell : cells_of(line)) names_.push_back(lower(cell));
    for (const Strings& either : {Strings{"jobidraw", "jobid"},
                                  {"user", "uid"},
                                  {"jobname"},
                                  {"state"},
                                  {"elapsedraw", "elapsed"},
                                  {"nnodes", "allocnodes", "ncpus", "alloccpus"}}) {
      if (std::find_first_of(names_.begin(), names_.end(), either.begin(), either.end()) ==
          names_.end())
        throw InputError("{}:{}: the column {} is missing; give sacct --format={}", source_, line_,
                         either[0], sacct_fields);
    }
  }

  Strings cells_of(std::string_view line) const {
    Strings cells;
    for (const auto& [start, width] : columns_)
      cells.push_back(trim(line.substr(std::min(start, line.size()), width)));
    if (!columns_.empty()) return cells;
    const std::string text(line);
    const boost::escaped_list_separator<char> separator("", {separator_},
                                                        separator_ == '|' ? "" : "\"");
    for (const auto& cell : boost::tokenizer(text, separator)) cells.push_back(trim(cell));
    const auto name = std::find(names_.begin(), names_.end(), "jobname") - names_.begin();
    while (!names_.empty() && cells.size() > names_.size()) {
      cells[name] += separator_ + cells[name + 1];
      cells.erase(cells.begin() + name + 1);
    }
    return cells;
  }

  void read_row(const Strings& cells) {
    const auto value = [&](std::initializer_list<const char*> names) {
      for (const char* name : names) {
        const size_t column = std::find(names_.begin(), names_.end(), name) - names_.begin();
        if (column < names_.size() && column < cells.size()) return cells[column];
      }
      return std::string();
    };
    const std::string id = value({"jobidraw", "jobid"});
    if (has_text(id, ".") || lower(id).starts_with("jobid") || id.starts_with('#')) return;
    const auto ending = ending_of(value({"state"}));
    if (!ending && !value({"state"}).empty()) return;
    const auto number = parse_integer(id);
    if (!number && id.find_first_of("_+") != std::string::npos)
      return static_cast<void>(++without_number_);
    const std::string elapsed = value({"elapsedraw", "elapsed"});
    const auto seconds = parse_seconds(elapsed);
    if (!ending || !(number > 0 && number < 10'000'000'000))
      return skip(fmt::format("{} with the state {} is no job", cite(id), cite(value({"state"}))));
    if (!seconds) return skip(cite(elapsed) + " is no run time");
    const std::string start = value({"start"});
    // It was cancelled while it waited.
    if ((*seconds == 0 && ending == Ending::cancelled) || start == "None" || start == "Unknown")
      return;
    const auto time = parse_time(start);
    if (!time && !start.empty())
      return skip(cite(start) + " is no time such as 2026-01-31T12:00:00");
    const std::string kind = join({value({"user", "uid"}), value({"nnodes", "allocnodes"}),
                                   value({"ncpus", "alloccpus"}), value({"jobname"})},
                                  "\n");
    if (seen_.emplace(*number, time.value_or(0)).second)
      jobs_.push_back({*number, value({"partition"}), kind, time, *seconds, *ending});
  }

  void skip(const std::string& fault) {
    if (unreadable_++ == 0) first_fault_ = fmt::format("{}:{}: {}", source_, line_, fault);
  }

  const std::string& source_;
  int line_ = 0;
  char separator_ = '|';
  std::vector<std::pair<size_t, size_t>> columns_;
  Strings names_;
  std::vector<AccountedJob> jobs_;
  std::set<std::pair<std::int64_t, std::time_t>> seen_;
  int without_number_ = 0;
  int unreadable_ = 0;
  std::string first_fault_;
};

}  // namespace

std::vector<AccountedJob> parse_accounting(std::string_view text, const std::string& source) {
  return AccountingReader(source).read(text);
}

Strings sacct_command(std::time_t since) {
  return {"sacct",
          "--allusers",
          "--allocations",
          "--parsable2",
          "--starttime=" + date_text(since),
          "--endtime=now",
          std::string("--format=") + sacct_fields};
}

}  // namespace hatmpi
