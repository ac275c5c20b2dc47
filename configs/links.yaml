# Wikipedia's links, then AIDA with links replayed: LoRA on bart-base, for a CPU. docs/training.md explains each key.
backbone: facebook/bart-base
lora_rank: 32
window: 512
seed: 0
condense_after: 1
without_cross_attention: [2, 3, 4]

links: 100000
epochs: 2
replayed_links: 15000
noise_rate: 0.1
sentence_rate: 0.2
held_out: 0.25

batch_tokens: 2000
learning_rate: 5.0e-4
muon_rate: 1.0e-3
dropout: 0.0
mixed_precision: auto

evaluate_every: 1000
save_every: 50
