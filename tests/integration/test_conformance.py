"""The legal calls under every choice that a bundle can hold, and the catalog's hazards against the real Open MPI."""

import itertools
import shlex
from pathlib import Path

import pytest

import conformance
import harness
import made_up

pytestmark = pytest.mark.mpi

CATALOG = conformance.catalog()
# None, a few odd bytes, fewer elements than ranks, a small message, and several segments of any size.
SIZES = (0, 3, 12, 4000, 280000)


def writable(hazard):
    """Per collective, the choices that have this hazard and no other."""
    choices = {}
    for choice in CATALOG:
        if choice["hazard"] == hazard and choice["takes_rules"]:
            choices.setdefault(choice["collective"], []).append(choice)
    return choices


def turns(hazard):
    """Lists of at most one choice per collective, which between them hold every such choice once."""
    return [list(filter(None, turn)) for turn in itertools.zip_longest(*writable(hazard).values())]


def failures_of(choices, commutative=False):
    """Collectives that the choices leak into get a safe rule too, since their defaults have faults of their own."""
    reached = sorted({name for choice in choices for name in (choice["collective"], *choice["leaks_into"])})
    safe = {collective: own[0] for collective, own in writable("none").items()}
    rules = {**safe, **{choice["collective"]: choice for choice in choices}}
    with conformance.Job(harness.HERE, 6, rules_setup(rules.values()), commutative, valid_types=True) as job:
        return failures_under(job, reached, (5, 4, 2))


def rules_setup(choices):
    """Each choice at every size and rank count."""
    limits = any(choice["rule"][3] for choice in choices)
    blocks = [f"{c['id']} 1 1 1 0 " + " ".join(map(str, c["rule"][: 4 if limits else 3])) for c in choices]
    Path("rules").write_text("\n".join([*["rule-file-version-2"] * limits, str(len(blocks)), *blocks]) + "\n")
    return (
        "export OMPI_MCA_coll_tuned_use_dynamic_rules=1 "
        f"OMPI_MCA_coll_tuned_dynamic_rules_filename={shlex.quote(str(Path('rules').resolve()))}"
    )


def failures_under(job, collectives, rank_counts, sizes=SIZES, skipped=lambda collective: ()):
    return [
        (collective, ranks, size, *failure[1:])
        for ranks in rank_counts
        for collective in collectives
        for size in sizes
        for failure in job.failures(collective, ranks, size, skipped(collective))
    ]


def names(choices):
    return ",".join(choice["name"].replace(" ", "") for choice in choices)


@pytest.mark.parametrize("choices", turns("none"), ids=names)
def test_every_safe_choice_gets_every_legal_call_right(choices):
    assert failures_of(choices) == []


@pytest.mark.parametrize("choices", turns("non_commutative"), ids=names)
def test_assuming_commutativity_admits_only_choices_that_get_the_rest_right(choices):
    assert failures_of(choices, commutative=True) == []


CALL_THAT_SHOWS = {
    "non_commutative": "non_commutative",
    "two_ranks_only": "plain",
    "in_place": "in_place",
    "gapped_types": "transposing_on_send",
    "mixed_types": "transposing_on_receipt",
    "shifted_types": "with_a_type_shifted_up",
}
OTHER_CALL = {
    "allgather linear": "transposing_on_send",
    "allgather sparbit": "in_place",
    "allgatherv sparbit": "transposing_on_send",
    "barrier two_proc": "with_the_first_rank_late",
}


@pytest.fixture(scope="module")
def call_numbers():
    numbers = {}
    with conformance.Job(harness.HERE, 2) as job:
        for collective in conformance.COLLECTIVES:
            assert job.first_failure(collective, 2, 0) is None
            numbers[collective] = {name: index for index, name in job.announced}
    return numbers


def fails(setup, collective, index, size=SIZES[-1]):
    with conformance.Job(harness.HERE, 5, setup) as job:
        # A call that is merely slow passes for hung, which can hide a needless hazard but fails no test.
        return job.first_failure(collective, 5, size, (index, index), patience=2) is not None


@pytest.mark.parametrize(
    "choice",
    [c for c in CATALOG if c["hazard"] != "none" and c["rule"][2] != 131072],
    ids=lambda choice: f"{choice['collective']}-{names([choice])}",
)
def test_every_hazard_in_the_catalog_is_real(choice, call_numbers):
    collective = choice["collective"]
    call = OTHER_CALL.get(f"{collective} {choice['name']}", CALL_THAT_SHOWS[choice["hazard"]])
    size = 3 if (collective, choice["name"]) == ("allgather", "linear") else SIZES[-1]
    assert fails(rules_setup([choice]), collective, call_numbers[collective][call], size)


def test_allgather_cannot_be_split_by_size(call_numbers):
    setup = rules_setup([])
    Path("rules").write_text("1 0 1 1 2  0 2 0 0  1024 4 0 0\n")
    assert fails(setup, "allgather", call_numbers["allgather"]["in_place_with_differing_ignored_counts"])


SEQUENCES = [
    "back_to_back",
    "mixed_with_bcast_and_reduce",
    "before_persistent_requests",
    "with_bcast_and_reduce_before_persistent_requests",
]


def test_calls_that_follow_each_other_work_under_ucx():
    nonblocking = ["iallreduce", "ibcast", "ireduce", "iallgather", "iscan", "iexscan"]
    with conformance.Job(harness.WITH_UCX, 3) as job:
        for collective in [*conformance.COLLECTIVES, "scan", "exscan", *nonblocking]:
            assert job.first_failure(collective, 2, 0) is None
            numbers = {name: index for index, name in job.announced}
            calls = (numbers[SEQUENCES[0]], numbers[SEQUENCES[-1]])
            assert job.first_failure(collective, 3, 4000, calls) is None, collective
            assert [name for _, name in job.announced[1:]] == SEQUENCES


@pytest.mark.parametrize("collective", ["bcast", "barrier"])
def test_adapt_breaks_persistent_requests_under_ucx_only(collective, call_numbers):
    calls = (call_numbers[collective][SEQUENCES[-1]],) * 2
    adapt = "export OMPI_MCA_coll_adapt_priority=40"
    for site, setup in [(harness.WITH_UCX, ""), (harness.HERE, f"{adapt} OMPI_MCA_pml=ob1")]:
        with conformance.Job(site, 4, setup) as job:
            assert job.first_failure(collective, 4, 12, calls) is None
    with conformance.Job(harness.WITH_UCX, 4, adapt) as job:
        assert job.first_failure(collective, 4, 12, calls, patience=5)[1] == SEQUENCES[-1]


@pytest.mark.parametrize("collective", ["scatter", "gather", "alltoall", "allgatherv"])
def test_a_null_send_type_crashes_under_a_rule_but_not_under_a_forced_algorithm(collective, call_numbers):
    numbers = [index for name, index in call_numbers[collective].items() if "null_send_type" in name]
    calls = (min(numbers), max(numbers))
    choice = writable("none")[collective][0]
    forced = f"export OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_{collective}_algorithm="
    for setup in ("", forced + str(choice["rule"][0])):
        with conformance.Job(harness.HERE, 4, setup) as job:
            assert job.first_failure(collective, 4, 4000, calls) is None
            assert len(job.announced) == 1 + len(numbers)
    with conformance.Job(harness.HERE, 4, rules_setup([choice])) as job:
        assert job.first_failure(collective, 4, 4000, calls)[::2] == (calls[0], "crashed")
    with conformance.Job(harness.HERE, 4, rules_setup([choice]), valid_types=True) as job:
        assert job.first_failure(collective, 4, 4000) is None
        made = {name: index for index, name in job.announced}
    assert made == {name: index for name, index in call_numbers[collective].items() if index not in numbers}


@pytest.mark.parametrize(
    "winners",
    [
        {"allreduce": "nonoverlapping", "bcast": "chain", "reduce": "rabenseifner", "barrier": "tree"},
        {"allreduce": "ucc", "bcast": "ucc", "reduce": "ucc", "alltoall": "ucc", "barrier": "ucc"},
        {"allreduce": "ring", "bcast": "knomial", "reduce": "in-order_binary", "alltoall": "modified_bruck"},
        {"allreduce": "rabenseifner", "bcast": "scatter_allgather", "reduce": "binomial", "barrier": "two_proc"},
    ],
    ids=lambda winners: winners["allreduce"],
)
def test_bundles_get_legal_calls_right_on_two_nodes(two_nodes, winners, call_numbers):
    """Here han, UCX and UCC have their say. Choices that are never written win too, and must be left out."""
    rows = [
        (collective, algorithm, ranks, -(-ranks // 2), [2**power for power in range(2, 14)])
        for collective, algorithm in {**winners, "reduce_scatter": "butterfly"}.items()
        for ranks in (2, 3, 4)
    ]
    bundle = made_up.bundle("b", made_up.this_stack(), rows)
    # Without any rule, han gets calls of these three wrong, and its reductions damage memory with a shifted datatype.
    collectives = [name for name in conformance.COLLECTIVES if name not in ("allgather", "gather", "scatter")]

    def shifted_reductions(collective):
        return [index for name, index in call_numbers[collective].items() if "type_shifted" in name]

    for level, assumes in [("safe", False), ("fast", True)]:
        load = f"export HATMPI_LEVEL={level}; . {bundle}/env.sh"
        with conformance.Job(two_nodes, 4, load, commutative=assumes, valid_types=assumes) as job:
            assert failures_under(job, collectives, (4, 3), (12, 4000), shifted_reductions) == []
