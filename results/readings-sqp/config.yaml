title: PF-CME by the paper's own procedure
description: SQP from a hit-and-run start with no bound on the strength, under both signs of equation 24.
networks: [asia, alarm, hailfinder, andes]
numbered_studies: false
sample_sizes: [50, 250]
constraint_counts: [5]
repetitions: 5
seed: 1
algorithms:
- name: pf-cme
  label: pf-cme
  solver: compiled
  folds: 10
  max_strength: null
  strengths: [0.25, 0.5, 1, 2, 5, 10]
  raise_for: node
  method: convex
  entropy: maximise
- name: pf-cme
  label: sqp-maximum
  solver: compiled
  folds: 10
  max_strength: .inf
  strengths: [0.25, 0.5, 1, 2, 5, 10]
  raise_for: node
  method: sqp
  entropy: maximise
- name: pf-cme
  label: sqp-printed-sign
  solver: compiled
  folds: 10
  max_strength: .inf
  strengths: [0.25, 0.5, 1, 2, 5, 10]
  raise_for: node
  method: sqp
  entropy: minimise
expert:
  kinds: [range, within_row, across_rows, equality]
  half_width: [0.15, 0.25]
  gap: 0.2
  within: 0.05
  off_centre: false
  across_nodes: false
  false_share: 0.0
  noise: 0.0
  confidence: null
statements: null
scored_nodes: []
blank_share: 0.0
data: null
time_limit: null
published: published/minimax.csv
claims: null
report:
  x: null
  algorithms: []
  control: null
