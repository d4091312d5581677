#pragma once

#include <cmath>
#include <cstddef>

#include "support/units.hpp"

// Every margin and limit that decides what a bundle holds or what is reported. A gain or a loss is
// the natural logarithm of a ratio of times, so 0.04 is about 4%. A speed-up or a slowdown is the
// ratio itself.
namespace hatmpi::policy {

// Measured rules

// Smaller differences do not repeat from one launch to the next.
inline constexpr double least_gain = 0.04;
// Where a gain has already been discounted, by pooling or by its deviation, half of that is enough.
inline constexpr double least_discounted_gain = least_gain / 2;
// A choice that loses less than this is a tie, and may join two ranges in which it wins.
inline constexpr double least_gain_of_a_tie = -0.015;
// A gain that cannot be pooled with its neighbours must exceed this many standard errors.
inline constexpr double unpooled_standard_errors = 2;
// A measured gain counts when the chance that there is none is below this. Most are far below, so
// the share of false discoveries is much smaller.
inline constexpr double tolerated_false_discovery = 0.25;
// Where the default is unknown, the leader is named unless its lead is this likely to be noise.
inline constexpr double chance_that_is_surely_noise = 0.95;
// The default's own algorithm differs from it by noise alone, unless it is this many times faster.
inline constexpr double least_speedup_of_the_defaults_twin = 1.25;
// A win at two sizes holds between them only within this factor, since crossovers can hide in more.
inline constexpr Bytes widest_bridged_factor = 4;
// One rule for all sizes needs timings from this size or less to this size or more, and none of
// them may be slower than this.
inline constexpr Bytes smallest_size_to_cover = 64;
inline constexpr Bytes largest_size_to_cover = 64 * KiB;
inline constexpr double tolerated_loss_of_one_rule = 0.05;
// hcoll has no switch by size, so it keeps a collective if any cell is this many times slower
// without.
inline constexpr double tolerated_slowdown_without_hcoll = 1.05;

// Smoothing over sizes

// The price of each change of algorithm, so that rules do not flap between near-equal ones.
inline constexpr double price_of_change = 0.025;
// A little lower, so that a tie pays only where it saves a change.
inline constexpr double price_of_tie = 0.02;
// Naming an algorithm where the default is unknown is worth more than the two changes it may take.
inline constexpr double worth_of_certainty = 0.06;

// Predicted and simulated rules

// The gain that every learner must grant. A prediction is less sure than a measurement, so it is
// above least_gain.
inline constexpr double least_agreed_gain = 0.05;
// A prediction rests on measurements when they have cut its standard deviation to this share.
inline constexpr double informed_deviation_share = 0.8;
// Such predictions are not corrected for how many were looked at, so they must clear this many
// standard deviations.
inline constexpr double prediction_standard_deviations = 2;
// To count even as a tie, they must hold after losing this many.
inline constexpr double cautious_standard_deviations = 0.5;
// Simulated times are typically off by a sixth or more.
inline constexpr double least_simulated_speedup = 1.25;
// How many times the training data's link rate, ranks and nodes count as seen. More ranks per node
// than a collective's own data have never do.
inline constexpr int extrapolation_factor = 4;
// The physics is clear where a gain remains with any one constant wrong by this factor.
inline constexpr double error_of_a_constant = 2;
// The cost model gives a node one memory, so it says nothing of denser nodes than this, unless
// nearly all of a call's time is spent at the adapter.
inline constexpr int densest_node_for_physics = 64;
inline constexpr int densest_node_at_the_adapter = 128;
// A predicted gain's interval leaves out this share on either side, which for a normal error lies
// beyond this many standard deviations.
inline constexpr double tail_of_an_interval = 0.05;
inline constexpr double interval_standard_deviations = 1.645;
// For a collective's predictions to carry over to a new site, no held-out site may lose more than
// this on average, and only this share of cells may be slowed by this factor.
inline constexpr double tolerated_site_loss = 0.01;
inline constexpr double tolerated_loss_share = 0.03;
inline constexpr double serious_slowdown = 1.1;
// Enough to show how times grow with the nodes, and few enough to be free.
inline constexpr int nodes_to_measure_on = 4;
// No data reach larger messages, and no rank can hold a larger buffer.
inline constexpr Bytes largest_predicted_bytes = 512 * MiB;
inline constexpr Bytes largest_predicted_buffer = 16 * GiB;
// Enough for a counted rule to pay for its two changes of algorithm.
inline constexpr double least_counted_gain = 0.1;
// A machine's own measurements scale the model's gains and losses. The model's word counts as much
// as measurements whose squared predicted gains add up to this.
inline constexpr double weight_of_the_models_word = 0.3;
// The model is refuted on a machine where less than this share of its predictions came true.
inline constexpr double least_agreement = 0.25;
// Two or three sites do not show how far a new one may differ, so a gain's interval is widened.
inline constexpr double share_of_the_lower_end = 0.5;
inline constexpr double room_at_the_upper_end = 0.2;
// An interval rests on at least this many predictions that were tried.
inline constexpr size_t least_tried_predictions = 6;
// Small jobs earn rules for large ones if this share of what they predicted for the largest
// measured job came true. Only close calls count, which are those up to this gain or loss.
inline constexpr double share_to_earn_trust = 0.5;
inline constexpr double widest_close_call = 1;

// Thresholds

// Each size that changes protocol has to earn this much, so that ties keep the default.
inline constexpr double least_protocol_gain = least_gain;
// The error of a predicted ratio, which keeps small predicted gains from moving a threshold.
inline constexpr double predicted_protocol_error = 0.04;
// A predicted threshold is set only if it gained on this many held-out sites, and slowed no size on
// any of them by more than this share.
inline constexpr size_t sites_to_trust_a_threshold = 3;
inline constexpr double tolerated_predicted_protocol_loss = 0.05;
// The errors of an inferred time: of the line as a whole, and of each logged time that it rests on.
inline constexpr double inferred_line_error = 0.05;
inline constexpr double logged_time_error = 0.01;
// Below this size, an inferred rendezvous time is too high by a tenth or more.
inline constexpr Bytes least_inferred_threshold = 32 * KiB;
// A program may send only the sizes that lose, so a loss counts this many times.
inline constexpr double protocol_loss_weight = 2;
// For a whole site, a value is rejected if it certainly loses this much at one size, or this much
// on average for one kind of send.
inline constexpr double worst_single_protocol_loss = 0.15;
inline constexpr double worst_mean_protocol_loss = 0.03;
// Many programs rely on small sends being buffered, and would hang under a lower threshold.
inline constexpr Bytes default_min_threshold = 8 * KiB;
// Unexpected eager messages are held in the receiver's memory. This many must fit in this part of a
// rank's share, and no size above the largest one measured is made eager.
inline constexpr Bytes unexpected_messages = 1000;
inline constexpr Bytes parts_of_a_ranks_memory = 4;
inline constexpr Bytes default_max_threshold = MiB;

// Races between launch-time settings

// Each arm costs a launch per round.
inline constexpr size_t shortlist_length = 3;
// Two rounds can show a loss. A win is believed early only after this many.
inline constexpr int rounds_to_win = 3;
// The chance of error with which a gain or a loss counts as shown. Verification then times the
// winner afresh, to a stricter standard.
inline constexpr double race_error_chance = 0.05;
// An arm leaves the race when it gains less than this after as many rounds.
inline constexpr double least_promising_speedup = 1.02;
// The table has dozens of settings and most change nothing, so each is held to a stricter standard.
inline constexpr double setting_error_chance = 0.005;
inline constexpr double least_speedup_of_a_setting = 1.05;
// A change that slows every job's start, or the making of communicators, must gain this much. See
// is_worth_an_overhead for who may pay at all.
inline constexpr double speedup_worth_an_overhead = 1.5;

// Verification

// The timings are looked at up to this often, each time after as many launches again.
inline constexpr int most_looks = 4;
// The search for what slowed a call launches a job for each change, so it looks once less.
inline constexpr int most_looks_for_a_culprit = most_looks - 1;
// The chance, over all looks, of calling a gain where there is none, and the same for calling any
// check a certain loss.
inline constexpr double verdict_error_chance = 0.01;
// A smaller gain overall is not worth a promise, and a smaller loss overall is not worth an alarm.
inline constexpr double least_shown_speedup = 1.01;
// A smaller loss of a single check is within the noise of what users see.
inline constexpr double tolerated_speedup = 0.95;
// A change is timed further until a loss this large is ruled out, at this chance of error.
inline constexpr double feared_speedup = 0.9;
inline constexpr double ruling_out_error_chance = 0.05;
// A slow call that no change aims at is timed further if noise is less likely than this.
inline constexpr double suspicion_error_chance = 0.1;
// Launches stop when the overall speed-up is known to lie this close to 1.
inline constexpr double negligible_difference = 0.03;
// A timing speaks for sizes up to this many times its own, which is the step of the measured sizes.
inline constexpr Bytes reach_of_a_timing = 2;
// Launches fail now and then for no lasting reason, so only this many in a row count.
inline constexpr int launch_attempts = 3;
// A round starts over when a withdrawal changes what the other timings mean. A bundle that needs
// more rounds than this keeps only what has passed.
inline constexpr int most_withdrawal_rounds = 4;

// Tuning on a program

inline constexpr int runs_of_a_program = 60;
// The verdict gets one of this many parts of the runs for each of its two sides.
inline constexpr int parts_of_the_runs = 6;
inline constexpr size_t shortest_programs_shortlist = 5;
inline constexpr size_t longest_programs_shortlist = 8;
// A run has hung when it takes this many times as long as the default's, and these seconds more.
inline constexpr double slowdown_of_a_hang = 5;
inline constexpr double seconds_of_a_hang = 10;
// Each further part of a combination must earn this much, so that only what wins is kept.
inline constexpr double price_of_a_part = 0.015;
// The program's runs show that it has the memory for a higher threshold than a whole site may have.
inline constexpr Bytes programs_max_threshold = 16 * MiB;

// The standards by which experiments are judged

// A finding needs the estimated speed-up beyond one bound, and the end of its interval beyond
// another.
struct Bar {
  double estimate;
  double interval;
  double error_chance;
};
struct Standard {
  Bar gain;
  Bar loss;
};

inline constexpr double error_chance_per_look = verdict_error_chance / most_looks;
// One end of the 95% interval that users are shown.
inline constexpr double printed_error_chance = 0.025;

inline constexpr Standard raced_threshold{
    {least_shown_speedup, least_shown_speedup, race_error_chance},
    {tolerated_speedup, 1 / least_shown_speedup, race_error_chance}};
inline constexpr Standard raced_setting{
    {least_speedup_of_a_setting, least_shown_speedup, setting_error_chance}, raced_threshold.loss};
inline const Standard raced_size{raced_threshold.gain,
                                 {std::exp(-worst_single_protocol_loss), 1, race_error_chance}};
inline constexpr Standard whole_bundle{
    {least_shown_speedup, least_shown_speedup, error_chance_per_look},
    {1 / least_shown_speedup, 1, printed_error_chance}};
inline constexpr Standard single_check{whole_bundle.gain,
                                       {tolerated_speedup, 1, error_chance_per_look}};
// A program is looked at once, and its verdict must agree with the interval that is printed.
inline constexpr Standard whole_program{{1, 1, printed_error_chance}, whole_bundle.loss};

// Health

// The least slowdowns against its peers that make a node slow. Latency also depends on how many
// switches lie between two nodes, and a small collective on where its buffers landed.
inline constexpr double slow_transfer = 1.12;
inline constexpr double slow_collective = 1.3;
inline constexpr double slow_latency = 2;
// Fewer nodes do not show how much healthy ones differ, so those slowdowns grow by this factor.
inline constexpr size_t peers_to_know_the_scatter = 8;
inline constexpr double allowance_for_few_peers = 1.2;
// For a single link, they grow by this factor.
inline constexpr double allowance_for_paths = 1.25;
// Per test, the chance that any healthy node lies beyond the margin.
inline constexpr double false_accusation_chance = 0.002;
// A suspect is retested until one of these many times settles it, at this chance of error.
inline constexpr size_t retests_to_clear = 3;
inline constexpr size_t retests_to_accuse = 8;
inline constexpr size_t most_retests = 32;
inline constexpr double retest_error_chance = 0.005;
// Of the link's nominal rate. One TCP stream is bound by the processor, so little is asked of it.
inline constexpr double least_share_of_rate = 0.5;
inline constexpr double least_share_of_rate_over_tcp = 0.005;

// One run against another

// Whole runs on one cluster drift by a few percent, so a change must surely exceed this factor.
inline constexpr double tolerated_drift = 1.1;
// The least deviation of one communicator's times between two runs.
inline constexpr double least_run_deviation = 0.05;
// The chance of reporting any change between equal machines.
inline constexpr double baseline_error_chance = 0.01;

// Real jobs with and without a generation. Of one report's false alarms, run times and bad endings
// each get this chance, so that together they stay under 2%.
inline constexpr double impact_error_chance = 0.008;
// A slowdown is harmless once it is shown to be smaller than this.
inline constexpr double harmless_slowdown = 1.03;
// With fewer jobs on either side, their spread is not known well enough for an interval.
inline constexpr int least_compared_jobs = 20;

}  // namespace hatmpi::policy
