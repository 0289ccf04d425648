title: Leaderboard with an expert who errs
description: A tenth of the statements are false, and none carries a confidence.
networks: [asia, alarm, hailfinder, andes]
sample_sizes: [100]
constraint_counts: [5]
expert: {false_share: 0.1}
repetitions: 2
seed: 1
algorithms: [pooled, {include: rivals/networks.yaml}]
report: {control: pooled}
