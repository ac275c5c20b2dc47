# Full fine-tuning of bart-large, for a GPU. docs/training.md explains each key.
backbone: facebook/bart-large
lora_rank: 0
window: 1000
seed: 0

links: 2000000
epochs: 4
replayed_links: 100000
noise_rate: 0.1
sentence_rate: 0.15
held_out: 0.25

batch_tokens: 8000
gradient_accumulation: 2
learning_rate: 4.0e-5
dropout: 0.1
mixed_precision: auto

evaluate_every: 500
save_every: 500
