// Text that fits a terminal, and the time that a bar shows.
#include "support/terminal.hpp"

#include "support/progress.hpp"
#include "testing.hpp"

namespace hatmpi {

TEST_CASE("a table fits every width, and keeps every word whole") {
  const std::vector<Strings> rows{
      {"setting", "value", "where", "gain"},
      {"OMPI_MCA_coll_libnbc_iallreduce_algorithm", "recursive_doubling", "iallreduce", "1.28x"},
      {"allreduce", "ring, rabenseifner", "parts of 2-8192 ranks, 4 KiB to 1 MiB",
       "1.35x (1.10 to 2.00)"}};
  CHECK(lines_of(format_table(rows, any_width)).size() == rows.size());
  for (size_t width = 41; width < 130; ++width) {
    const std::string table = format_table(rows, width);
    for (const auto& line : lines_of(table)) CHECK(line.size() <= width);
    for (const auto& word : split(join(rows[1], " ") + " " + join(rows[2], " ")))
      CHECK(has_text(table, word));
    // From here on, the longest words fit side by side.
    CHECK(table.starts_with("setting") == (width >= 80));
  }
}

TEST_CASE("only the first line of a row starts at the margin") {
  CHECK(format_table({{"checked", "gain"}, {"ring on four ranks", "1.2x"}}, 14) ==
        "checked   gain\nring on   1.2x\n four\n ranks\n");
}

TEST_CASE("an empty last cell leaves no spaces at the end of its line") {
  CHECK(format_table({{"test", ""}, {"copy", "node1"}}, any_width) == "test\ncopy  node1\n");
}

TEST_CASE("a long line breaks between words, and its command keeps its arguments") {
  CHECK(wrapped("short\n  one two three four five\n", 16) ==
        "short\n  one two\n    three four\n    five\n");
  const Strings command{"hatmpi",  "tune", "--out", "a folder's long name with many spaces in it",
                        "--nodes", "4"};
  const std::string text = wrapped("Go on with this: " + shell_line(command), 40);
  REQUIRE(text.starts_with("Go on with this:\n"));
  CHECK(has_text(text, " \\\n"));
  CHECK(has_text(text, shell_quote(command[3])));
  CHECK(replace_all(text, "\\\n  ", "").ends_with(shell_line(command)));
}

TEST_CASE("the time to go follows the pace of the stages that have ended") {
  CHECK(seconds_to_go({{100, 40}, {50}}) == 110);
  CHECK(seconds_to_go({{100, 220}, {50, 10}, {30}}) == 150);
  // The first stage is overdue.
  CHECK(seconds_to_go({{100, 200}, {50}}) == 100);
}

TEST_CASE("a progress line drops its step before its stage") {
  const std::string line = "[####............] about 3 min left, stage 2 of 6: the threshold";
  CHECK(progress_line("stage 2 of 6: the threshold", 60, 180, "round 1", 79) ==
        line + " (round 1)");
  CHECK(progress_line("stage 2 of 6: the threshold", 60, 180, "round 1", 70) == line);
  CHECK(progress_line("stage 2 of 6: the threshold", 60, 180, "", 40) == line.substr(0, 40));
}

}  // namespace hatmpi
