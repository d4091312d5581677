# shellcheck shell=sh
# The site's file that gives each Slurm partition a bundle.

# read_partitions FILE NAMES [PARTITION]. With a partition, prints "use NAME", "use -", one problem
# or nothing. Without one, prints every problem.
read_partitions() {
  LC_ALL=C names=$2 wanted=${3-} awk '
    function problem(partitions, text) {
      if (wanted != "" && partitions != "" && !index(partitions, " " wanted " ")) return
      print FILENAME ":" number ": " text
      if (wanted != "") { chosen = ""; exit }
    }
    function read_line(line,    count, words, i, name, partitions) {
      sub(/^\357\273\277/, "", line)
      sub(/#.*/, "", line)
      gsub(/\302\240|->|=>|[\t,;:=|*"\047]/, " ", line)
      count = split(tolower(line), words, " ")
      if (count == 0 || words[1] ~ /^partitions?$/ && !(words[count] in known)) return
      name = words[count]
      for (i = 1; i <= count; i++) partitions = partitions " " words[i] " "
      if (count == 1) return problem(partitions, "expected a partition and the name of a bundle, or -")
      if (!(name in known)) return problem(partitions, "no bundle is named " name "; the names are" list)
      for (i = 1; i < count; i++) {
        if (words[i] in given && given[words[i]] != name)
          problem(" " words[i] " ", words[i] " has another bundle on an earlier line")
        given[words[i]] = name
        if (words[i] == wanted) chosen = known[name]
      }
    }
    BEGIN {
      wanted = tolower(ENVIRON["wanted"])
      known["-"] = "-"
      count = split(ENVIRON["names"], names, " ")
      for (i = 1; i <= count; i++) {
        if (!(tolower(names[i]) in known)) list = list " " names[i]
        known[tolower(names[i])] = names[i]
      }
    }
    NR == 1 && /^(\377\376|\376\377)/ { number = 1; problem("", "the file is UTF-16; save it as UTF-8"); exit }
    {
      sub(/\r$/, "")
      pieces = split($0, lines, "\r")
      number += pieces == 0
      for (piece = 1; piece <= pieces; piece++) { number++; read_line(lines[piece]) }
    }
    END { if (chosen != "") print "use " chosen }' "$1"
}
