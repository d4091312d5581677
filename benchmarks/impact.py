"""How many jobs `hatmpi impact` needs, and how often it errs, on made-up histories."""

import sys

import harness


def percentages(seeds: int, jobs: int, share: int, spread: float, slowdown: float, failures: float) -> dict[str, float]:
    output = harness.run(harness.HELPERS / "rehearse_impact", seeds, jobs, share, spread, slowdown, failures).stdout
    return {line.split()[0]: 100 * int(line.split()[1]) / seeds for line in output.splitlines()}


def main() -> None:
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print("share  spread   jobs  false alarms  shown harmless  10% slower found  interval holds",
          " 5% more failures found")
    for share, spread in ((10, 0.1), (10, 0.3), (50, 0.1), (50, 0.3)):
        for jobs in (100, 300, 1000, 3000):
            unchanged, slower, failing = (percentages(seeds, jobs, share, spread, *truth)
                                          for truth in ((1, 0), (1.1, 0), (1, 0.05)))
            print(f"{share:4}%{spread:8.0%}{jobs:7}{unchanged['harm']:13.1f}%"
                  f"{unchanged['no_harm'] + unchanged['gain']:15.0f}%"
                  f"{slower['harm']:17.0f}%{slower['covered']:15.0f}%{failing['harm']:23.0f}%", flush=True)


if __name__ == "__main__":
    main()
