# A new similarity, ranker and thresholds for a generator (--from) of the recipe `links`. This made the default linker.
backbone: facebook/bart-base
lora_rank: 32
window: 512
seed: 0
condense_after: 1
without_cross_attention: [2, 3, 4]

epochs: 0
held_out: 0.25
