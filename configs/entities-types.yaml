# Follows entities-links (--from) with more of the labelled documents, since links say nothing of types.
task: tag
backbone: facebook/bart-base
lora_rank: 32
window: 384
seed: 1
condense_after: 3

epochs: 2
noise_rate: 0.2
held_out: 0.03

batch_tokens: 1100
link_batch_tokens: 800
learning_rate: 4.0e-4
muon_rate: 4.0e-4
dropout: 0.05

save_every: 50
