title: Leaderboard without statements
description: The cases alone.
networks: [asia, alarm, hailfinder, andes]
sample_sizes: [100]
constraint_counts: [0]
repetitions: 2
seed: 1
algorithms: [pooled, {include: rivals/networks.yaml}]
report: {control: pooled}
