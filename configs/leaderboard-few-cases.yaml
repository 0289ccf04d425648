title: Leaderboard with very few cases
description: Ten cases, with up to five statements a node.
networks: [asia, alarm, hailfinder, andes]
sample_sizes: [10]
constraint_counts: [5]
repetitions: 2
seed: 1
algorithms: [pooled, {include: rivals/networks.yaml}]
report: {control: pooled}
