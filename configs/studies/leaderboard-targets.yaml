title: Leaderboard on real targets
description: >-
  Four targets, each with one to five parents, in each of the seven KEEL data sets that are left out of tuning
  pooled's prior and the rivals. Cuts and parents come from the whole data set, and are the same for
  every method. There are no statements.
networks: [../../build/targets-left-out/*.bif]
numbered_studies: true
data: {file: "../../build/targets-left-out/{network}.csv", target: Target}
sample_sizes: [20, 100]
repetitions: 2
seed: 1
algorithms: [pooled, ordinal, noisy-max, {include: ../rivals/targets.yaml}]
report: {control: pooled}
