#include "support/document.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/regex.hpp"
#include "support/units.hpp"
#include "support/yaml.hpp"
#include "testing.hpp"

namespace hatmpi {

TEST_CASE("sizes and durations are read as people type them") {
  CHECK(parse_bytes("4096") == 4096);
  CHECK(parse_bytes("64k") == 65536);
  CHECK(parse_bytes("1.5 MiB") == 1572864);
  CHECK(parse_bytes("2GB") == 2 * GiB);
  for (const char* bad : {"", "-1", "1.024", "1,024", "k", "12q"}) CHECK_FALSE(parse_bytes(bad));
  CHECK(parse_seconds("90") == 90.0);
  CHECK(parse_seconds("1h30m") == 5400.0);
  CHECK(parse_seconds("1-02:00:05") == 93605.0);
  CHECK(parse_seconds("9:58") == 598.0);
  for (const char* bad : {"", "UNLIMITED", "1h30", "-5s", "ten"}) CHECK_FALSE(parse_seconds(bad));
}

TEST_CASE("a quoted word reaches a shell as the same text") {
  const std::string text = "a 'b' \"c\" $(echo d) `e` \\ ! ;*";
  CHECK(run({{"sh", "-c", "printf %s " + shell_quote(text)}, current_environment()}, 30).output ==
        text);
}

TEST_CASE("a zero byte does not end the text that an expression sees") {
  const std::string text("a=1\0b=2", 7);
  CHECK_FALSE(Regex("^a=([0-9])$").is_in(text));
  CHECK(Regex("b=").is_in(text));
  CHECK(Regex("b=([0-9])").find(text, 1) == "2");
  CHECK_FALSE(Regex("c=([0-9])").find(text, 1));
}

TEST_CASE("a child that overruns is stopped") {
  const Outcome outcome = run({{"sleep", "600"}, current_environment()}, 0.05);
  CHECK(outcome.timed_out);
  CHECK(outcome.status == 128 + 15);
}

TEST_CASE("a failed replacement changes no file") {
  const TemporaryFolder folder;
  replace_files(folder.path(), {{"a", "old"}, {"b", "file"}});
  CHECK_THROWS_AS(replace_files(folder.path(), {{"a", "new"}, {"b/c", "b is no folder"}}),
                  RunError);
  CHECK(read_text(folder.path() / "a", KiB) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator()) == 2);
}

TEST_CASE("a folder has one lock holder") {
  const TemporaryFolder folder;
  const FolderLock lock(folder.path());
  CHECK(has_text(input_error_of([&] { FolderLock{folder.path()}; }), "in use"));
}

TEST_CASE("YAML past a limit is refused") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  CHECK(has_text(input_error_of([&] { YamlNode::parse(bomb, "f"); }), "aliases"));
  const std::string deep = std::string(100, '[') + std::string(100, ']');
  CHECK(has_text(input_error_of([&] { YamlNode::parse(deep, "f"); }), "nested deeper"));
  CHECK(has_text(input_error_of([] { YamlNode::parse("a: 1\na: 2", "f"); }),
                 "f:2: 'a' appears twice"));
  CHECK(has_text(input_error_of([] { YamlNode::parse("a: 1\n---\na: 2", "f"); }), "f:3: a second"));
}

TEST_CASE("text that looks like another type stays text in YAML") {
  CHECK(to_yaml({{"a", "1.20"}, {"b", "no"}, {"c", 3}, {"d", "4.1.6"}}) ==
        "a: \"1.20\"\nb: \"no\"\nc: 3\nd: 4.1.6\n");
}

}  // namespace hatmpi
