# How the forms of InferenceX differ, apart from the entries of the tables of fields and of owned keys.
# `model/edition.py` says what each key means.

1:
  labels: [CONC, KV_OFFLOADING, TOTAL_CPU_DRAM_GB, SPEC_DECODING]
  single-node-methods: [eagle, eagle3, nextn, mtp, dspark]

2:
  labels: [CONC, KV_OFFLOADING]
  single-node-methods: [eagle, eagle3, nextn, mtp, dspark, dflash]
  marked-by: telemetry-native
  fingerprinted-as: 2
  sizes-from-row: true
  power-by-default: true
  identifies-speculation: true
  selects-by-dcp: true
  edits-at-launch: true
