# Eager against rendezvous only, timed long enough to train on.
format: 1
collectives: []
threshold_rounds: 0
repeats: 11
point_ms: 5
