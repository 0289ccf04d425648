title: Leaderboard with many statements
description: Up to twenty statements a node.
networks: [asia, alarm, hailfinder, andes]
sample_sizes: [100]
constraint_counts: [20]
repetitions: 2
seed: 1
algorithms: [pooled, {include: rivals/networks.yaml}]
report: {control: pooled}
