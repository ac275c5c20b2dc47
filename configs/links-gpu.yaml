# The recipe `links` at full scale, with all the links three times over: LoRA on bart-base, for a GPU.
backbone: facebook/bart-base
lora_rank: 128
lora_bits: 5
window: 512
seed: 0
condense_after: 1
without_cross_attention: [2, 3, 4]

links: 6000000
link_batch_tokens: 16000
epochs: 4
replayed_links: 60000
noise_rate: 0.1
sentence_rate: 0.2
held_out: 0.25

batch_tokens: 4000
gradient_accumulation: 3
learning_rate: 5.0e-4
muon_rate: 1.0e-3
dropout: 0.0
mixed_precision: auto

evaluate_every: 1000
save_every: 1000
