#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace hatmpi {

inline constexpr Bytes max_yaml_bytes = 16 * MiB;
inline constexpr int max_yaml_depth = 32;
// Counted with aliases expanded.
inline constexpr int max_yaml_values = 500'000;

// A YAML or JSON value that knows where it came from. Keys ignore letter case, an empty value
// counts as absent, and every failure names the file, the line and the key.
class YamlNode {
 public:
  static YamlNode parse(const std::string& text, const std::string& source);
  static YamlNode load(const fs::path& path);

  const YamlNode* find(std::string_view key) const;
  const YamlNode& at(std::string_view key) const;
  void allow_only(const Strings& keys) const;
  // Refuses a `format` that is missing or newer than this program.
  void require_format(int newest) const;

  const std::string& key() const { return key_; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_map() const { return kind_ == Kind::map; }
  const std::vector<YamlNode>& entries() const;
  const std::vector<YamlNode>& items() const;
  const std::vector<YamlNode>& items_at(std::string_view key) const;

  const std::string& text() const;
  std::string text_at(std::string_view key, const std::string& otherwise = {}) const;
  // A list, or one value with commas.
  Strings texts() const;
  Strings texts_at(std::string_view key) const;
  std::int64_t integer(std::int64_t min, std::int64_t max) const;
  int count(int min, int max) const { return static_cast<int>(integer(min, max)); }
  double number(double min, double max) const;
  Bytes bytes(Bytes min = 0) const;
  bool flag() const;

  template <Spelled Enum>
  Enum one_of() const {
    if (const auto value = from_name<Enum>(text())) return *value;
    fail("unknown " + key_ + " " + cite(text()) + "; " + suggest(text(), names_of<Enum>()));
  }

  [[noreturn]] void fail(const std::string& message) const;

 private:
  friend class YamlConverter;
  enum class Kind { empty, scalar, list, map };
  void expect(Kind kind, std::string_view description) const;

  Kind kind_ = Kind::empty;
  std::shared_ptr<const std::string> source_;
  int line_ = 1;
  std::string key_;
  std::string text_;
  std::vector<YamlNode> children_;
};

}  // namespace hatmpi
