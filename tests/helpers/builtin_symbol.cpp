// For each argument "collective:ranks:bytes", prints the function that the catalog expects.
#include <iostream>

#include "openmpi/choice.hpp"

int main(int argc, char** argv) {
  using namespace hatmpi;
  for (const auto& request : Strings(argv + 1, argv + argc)) {
    const Strings fields = split(request, ":");
    const Collective collective = from_name<Collective>(fields.at(0)).value_or(Collective::barrier);
    const Choice choice =
        builtin_choice(collective, std::stoi(fields.at(1)), std::stoll(fields.at(2)));
    std::cout << fields[0] << "_intra_" << find_algorithm(collective, choice.algorithm)->symbol
              << '\n';
  }
}
