# The recipe `large` at full scale: ten passes over the links, with no pooling and every cross-attention. For a GPU.
backbone: facebook/bart-large-cnn
lora_rank: 256
window: 512
seed: 0

links: 20000000
link_batch_tokens: 8000
epochs: 4
replayed_links: 60000
noise_rate: 0.1
sentence_rate: 0.2
held_out: 0.25

batch_tokens: 2000
gradient_accumulation: 6
learning_rate: 3.0e-4
muon_rate: 6.0e-4
dropout: 0.0
mixed_precision: auto

evaluate_every: 1000
save_every: 1000
