#include "support/yaml.hpp"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <set>

#include "support/error.hpp"

namespace hatmpi {

namespace {

// The usual causes of a syntax error, which yaml-cpp's messages do not name.
std::string syntax_advice(const Strings& lines) {
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].starts_with('\t')) return "; indent with spaces, not tabs";
    if (lines[i].starts_with("```")) return "; remove the Markdown code fence";
    if (has_text(lines[i], "\xC2\xA0")) return fmt::format("; line {} has a no-break space", i + 1);
  }
  const bool title = !lines.empty() && !trim(lines[0]).empty() && !has_text(lines[0], ": ") &&
                     !lines[0].ends_with(':') && !has_text("#-{[", lines[0].substr(0, 1));
  return title ? "; start the title on line 1 with #" : "";
}

// The parser builds its whole graph before anything can be counted, so count what makes values.
void refuse_too_many_values(const std::string& text, const std::string& source) {
  std::ptrdiff_t marks = count_lines(text);
  for (size_t i = 0; i < text.size(); ++i) {
    const bool indicator =
        has_text("-?:", {&text[i], 1}) && text[i + 1] == ' ' && (i == 0 || text[i - 1] == ' ');
    marks += indicator || text[i] == ',' || text[i] == '[' || text[i] == '{' ? 1 : 0;
  }
  if (marks > max_yaml_values) {
    throw InputError("{}: more than the limit of {} values", source, max_yaml_values);
  }
}

}  // namespace

// Copies yaml-cpp's graph into a tree, which is where aliases multiply and limits apply.
class YamlConverter {
 public:
  explicit YamlConverter(const std::string& source)
      : source_(std::make_shared<const std::string>(source)) {}

  YamlNode convert(const YAML::Node& from, std::string key, int line, int depth) {
    YamlNode node;
    node.source_ = source_;
    node.line_ = line;
    node.key_ = std::move(key);
    if (depth > max_yaml_depth) {
      node.fail(fmt::format("nested deeper than the limit of {} levels", max_yaml_depth));
    }
    text_bytes_ += static_cast<Bytes>(from.Scalar().size() + node.key_.size());
    if (++values_ > max_yaml_values || text_bytes_ > 2 * max_yaml_bytes) {
      node.fail(fmt::format("more than the limit of {} values or {} once aliases are expanded",
                            max_yaml_values, format_bytes(2 * max_yaml_bytes)));
    }
    if (from.IsScalar()) {
      node.kind_ = YamlNode::Kind::scalar;
      node.text_ = from.Scalar();
    } else if (from.IsSequence()) {
      node.kind_ = YamlNode::Kind::list;
      for (const auto& item : from) {
        node.children_.push_back(convert(item, node.key_, item.Mark().line + 1, depth + 1));
      }
    } else if (from.IsMap()) {
      node.kind_ = YamlNode::Kind::map;
      std::set<std::string> seen;
      for (const auto& entry : from) {
        const auto& child = node.children_.emplace_back(
            convert(entry.second, entry.first.Scalar(), entry.first.Mark().line + 1, depth + 1));
        if (!seen.insert(child.key_).second) child.fail(cite(child.key_) + " appears twice");
      }
    }
    return node;
  }

 private:
  std::shared_ptr<const std::string> source_;
  int values_ = 0;
  Bytes text_bytes_ = 0;
};

YamlNode YamlNode::parse(const std::string& text, const std::string& source) {
  refuse_too_many_values(text, source);
  const Strings lines = lines_of(text);
  try {
    std::istringstream stream(join(lines, "\n") + '\n');
    const YAML::Node root = YAML::Load(stream);
    const int last = root.IsNull() ? 0 : root.Mark().line;
    bool ended = false;
    for (auto i = static_cast<size_t>(std::max(last, 0)); i < lines.size(); ++i) {
      const std::string content = trim(lines[i]);
      if (lines[i].starts_with("---") || lines[i].starts_with("...")) {
        ended = i > static_cast<size_t>(last);
      } else if (ended && !content.empty() && !content.starts_with('#')) {
        throw InputError("{}:{}: a second YAML document; keep one per file", source, i + 1);
      }
    }
    if (root.IsNull()) throw InputError("{}:1: the file is empty", source);
    return YamlConverter(source).convert(root, "the file", 1, 0);
  } catch (const YAML::DeepRecursion& error) {
    throw InputError("{}:{}: nested deeper than the limit of {} levels", source,
                     std::min<size_t>(error.mark.line + 1, lines.size()), max_yaml_depth);
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: not valid YAML: {}{}", source, std::max(error.mark.line, 0) + 1,
                     error.msg, syntax_advice(lines));
  }
}

YamlNode YamlNode::load(const fs::path& path) {
  return parse(read_text(path, max_yaml_bytes), path.string());
}

void YamlNode::fail(const std::string& message) const {
  throw InputError("{}:{}: {}", *source_, line_, message);
}

void YamlNode::expect(Kind kind, std::string_view description) const {
  if (kind_ != kind) fail(fmt::format("{} must be {}", key_, description));
}

const std::vector<YamlNode>& YamlNode::entries() const {
  expect(Kind::map, "a set of 'key: value' lines");
  return children_;
}

const std::vector<YamlNode>& YamlNode::items() const {
  expect(Kind::list, "a list");
  return children_;
}

const std::vector<YamlNode>& YamlNode::items_at(std::string_view key) const {
  static const std::vector<YamlNode> none;
  const YamlNode* list = find(key);
  return list != nullptr ? list->items() : none;
}

const YamlNode* YamlNode::find(std::string_view key) const {
  const YamlNode* found = nullptr;
  for (const auto& entry : entries()) {
    if (entry.kind_ == Kind::empty || lower(entry.key_) != key) continue;
    if (found != nullptr) entry.fail(cite(entry.key_) + " appears twice");
    found = &entry;
  }
  return found;
}

const YamlNode& YamlNode::at(std::string_view key) const {
  const YamlNode* found = find(key);
  if (found == nullptr) fail(fmt::format("'{}' is missing from {}", key, key_));
  return *found;
}

void YamlNode::allow_only(const Strings& keys) const {
  for (const auto& entry : entries()) {
    if (contains(keys, lower(entry.key_))) continue;
    entry.fail(fmt::format("unknown key {}; {}", cite(entry.key_), suggest(entry.key_, keys)));
  }
}

void YamlNode::require_format(int newest) const {
  const YamlNode& format = at("format");
  if (const auto version = format.integer(1, 1'000'000); version > newest) {
    format.fail(fmt::format("format {} is newer than this hatmpi reads ({}); upgrade hatmpi",
                            version, newest));
  }
}

const std::string& YamlNode::text() const {
  expect(Kind::scalar, "a single value");
  return text_;
}

std::string YamlNode::text_at(std::string_view key, const std::string& otherwise) const {
  const YamlNode* found = find(key);
  return found != nullptr ? found->text() : otherwise;
}

Strings YamlNode::texts() const {
  if (kind_ == Kind::scalar) return split(text_, ",");
  Strings values;
  for (const auto& item : items()) values.push_back(item.text());
  return values;
}

Strings YamlNode::texts_at(std::string_view key) const {
  const YamlNode* found = find(key);
  return found != nullptr ? found->texts() : Strings{};
}

std::int64_t YamlNode::integer(std::int64_t min, std::int64_t max) const {
  const auto value = parse_integer(text());
  if (!value || *value < min || *value > max) {
    fail(fmt::format("{} is {}; expected a whole number from {} to {}", key_, cite(text_), min,
                     max));
  }
  return *value;
}

double YamlNode::number(double min, double max) const {
  const auto value = parse_number(text());
  if (!value || *value < min || *value > max) {
    fail(fmt::format("{} is {}; expected a number from {:g} to {:g}", key_, cite(text_), min, max));
  }
  return *value;
}

Bytes YamlNode::bytes(Bytes min) const {
  const auto value = parse_bytes(text());
  if (!value || *value < min) {
    fail(fmt::format("{} is {}; expected a size of at least {}, such as 4096 or 64KiB", key_,
                     cite(text_), min));
  }
  return *value;
}

bool YamlNode::flag() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(YAML::Node(lower(text())), value)) {
    fail(fmt::format("{} is {}; expected true or false", key_, cite(text_)));
  }
  return value;
}

}  // namespace hatmpi
