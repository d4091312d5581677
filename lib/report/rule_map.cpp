#include "report/rule_map.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

namespace hatmpi {
namespace {

constexpr int cells_per_octave = 2;
constexpr int octaves_per_label = 4;
constexpr int smallest_octave = 2;
// Up to 1 GiB, which keeps the map within 80 columns.
constexpr int largest_octave = 30;

int cell_of(Bytes bytes) {
  const double octave = std::log2(static_cast<double>(std::max<Bytes>(bytes, 1)));
  return static_cast<int>(
      std::lround(cells_per_octave *
                  (std::clamp<double>(octave, smallest_octave, largest_octave) - smallest_octave)));
}

class RuleMap {
 public:
  RuleMap(const Tuning& tuning, Collective collective) : tuning_(tuning), collective_(collective) {
    for (const RankBlock& block : tuning.collectives.at(collective)) {
      for (size_t i = 0; i < block.sizes.size(); ++i) {
        if (!is_in_force(block.sizes[i])) continue;
        ++rules_;
        has_measured_ = has_measured_ || block.sizes[i].origin == Origin::measured;
        if (!contains(choices_, block.sizes[i].choice)) choices_.push_back(block.sizes[i].choice);
        if (has_sizes()) cells_ = std::max(cells_, cell_of(block.end_of(i)) + 1);
      }
    }
  }

  std::string text() const {
    if (rules_ < 2) return {};
    std::string text = fmt::format("{} by ranks{}\n", name_of(collective_),
                                   has_sizes() ? " and size:\n" + line("", size_labels()) : ":");
    const auto& blocks = tuning_.collectives.at(collective_);
    for (size_t first = 0, end = 0; first < blocks.size(); first = end) {
      const std::string cells = cells_of(blocks[first]);
      while (end < blocks.size() && cells_of(blocks[end]) == cells) ++end;
      text += line(ranks_text(blocks[first].min_ranks, blocks[end - 1].max_ranks), cells) + "\n";
    }
    Strings legend;
    for (const Choice& choice : choices_)
      legend.push_back(fmt::format("{}={}", letter_of(choice), describe(collective_, choice)));
    return fmt::format("{}  {}, .=default{}\n", text, join(legend, ", "),
                       has_measured_ ? "; capitals were measured" : "");
  }

 private:
  static std::string line(const std::string& ranks, const std::string& cells) {
    return fmt::format("{:>13}  {}", ranks, cells);
  }

  bool has_sizes() const {
    return collective_ != Collective::barrier && !takes_one_rule(collective_);
  }

  bool is_in_force(const Decision& decision) const {
    return !decision.choice.is_default() && !tuning_.blocked_by(collective_, decision);
  }

  char letter_of(const Choice& choice) const {
    return static_cast<char>('a' + (std::ranges::find(choices_, choice) - choices_.begin()));
  }

  std::string size_labels() const {
    constexpr int step = cells_per_octave * octaves_per_label;
    std::string labels;
    for (int cell = 0; cell < cells_; cell += step) {
      labels.resize(cell, ' ');
      labels += format_bytes(Bytes{1} << (smallest_octave + cell / cells_per_octave));
    }
    return labels;
  }

  // The narrowest rule still gets a cell.
  std::string cells_of(const RankBlock& block) const {
    std::string cells(cells_, '.');
    for (size_t i = 0; i < block.sizes.size(); ++i) {
      const Decision& decision = block.sizes[i];
      if (!is_in_force(decision)) continue;
      const int from = cell_of(decision.from_bytes);
      const int end = std::min(std::max(cell_of(block.end_of(i)), from + 1), cells_);
      const char letter = letter_of(decision.choice);
      for (int cell = from; cell < end; ++cell)
        cells[cell] =
            decision.origin == Origin::measured ? static_cast<char>(std::toupper(letter)) : letter;
    }
    return cells;
  }

  const Tuning& tuning_;
  Collective collective_;
  std::vector<Choice> choices_;
  int rules_ = 0;
  int cells_ = 1;
  bool has_measured_ = false;
};

}  // namespace

std::string rule_map(const Tuning& tuning, Collective collective) {
  if (!tuning.collectives.contains(collective) || tuning.forced.contains(collective)) return {};
  return RuleMap(tuning, collective).text();
}

}  // namespace hatmpi
