# The recipe `links` at full scale, with all the links twice over: LoRA on bart-large, for a GPU.
backbone: facebook/bart-large-cnn
lora_rank: 64
lora_bits: 5
window: 512
seed: 0
condense_after: 3
without_cross_attention: [3, 4, 5, 6]

links: 4500000
link_batch_tokens: 16000
epochs: 4
replayed_links: 60000
noise_rate: 0.1
sentence_rate: 0.2
held_out: 0.25

batch_tokens: 4000
gradient_accumulation: 3
learning_rate: 3.0e-4
muon_rate: 6.0e-4
dropout: 0.0
mixed_precision: auto

evaluate_every: 1000
save_every: 1000
