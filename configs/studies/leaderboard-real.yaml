title: Leaderboard on real cases
description: >-
  Two networks over each of the seven KEEL data sets that are left out of tuning pooled's prior and
  the rivals, scored by the likelihood of held-out cases. Cuts and arcs come from the whole data set, and are
  the same for every method. There are no statements.
networks: [../../build/real-left-out/*.bif]
numbered_studies: true
data: {file: "../../build/real-left-out/{network}.csv"}
sample_sizes: [20, 100]
repetitions: 2
seed: 1
algorithms: [pooled, ordinal, noisy-max, {include: ../rivals/real.yaml}]
report: {control: pooled}
