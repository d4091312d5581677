# Eager against rendezvous only, timed long enough to train on.
format: 1
collectives: []
repeats: 11
point_ms: 5
