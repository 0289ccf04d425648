title: Leaderboard on the left-out studies
description: >-
  Published networks from the studies that are left out of tuning pooled's prior and the rivals.
  These studies did guide choices in pooled's design.
networks: [../../build/studies-left-out/*.bif]
numbered_studies: true
sample_sizes: [20, 100]
constraint_counts: [5]
repetitions: 5
seed: 1
algorithms: [pooled, {include: ../rivals/networks.yaml}]
report: {control: pooled}
