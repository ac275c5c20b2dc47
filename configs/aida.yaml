# LoRA on bart-base, for a CPU. The recipe of the model in the package. docs/training.md explains each key.
backbone: facebook/bart-base
lora_rank: 32
window: 512
seed: 0
condense_after: 1
without_cross_attention: [2, 3, 4]

previews: 2
epochs: 2
kb_examples: 70000
swap_rate: 0.7
noise_rate: 0.1
sentence_rate: 0.15
held_out: 0.25
review_epochs: 5
review_examples: 110000
family_examples: 40000
closing_epochs: 3
closing_share: 0.5
stub_epochs: 8
stub_examples: 240000
stub_share: 0.75

batch_tokens: 2000
learning_rate: 1.0e-3
muon_rate: 2.0e-3
dropout: 0.0
mixed_precision: auto

evaluate_every: 1000
save_every: 100
