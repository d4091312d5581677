# A first look: small messages, briefly timed.
format: 1
max_bytes: 256 KiB
repeats: 5
point_ms: 1
