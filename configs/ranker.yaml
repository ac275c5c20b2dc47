# A new similarity, ranker and thresholds for the generator that --from names, which has the layers of the recipe `links`.
backbone: facebook/bart-base
lora_rank: 32
window: 512
seed: 0
condense_after: 1
without_cross_attention: [2, 3, 4]

epochs: 0
held_out: 0.25
