# Named entities, from labelled documents alone, for a CPU.
task: tag
backbone: facebook/bart-base
lora_rank: 32
window: 384
condense_after: 3

epochs: 7
noise_rate: 0.3
held_out: 0.03

batch_tokens: 1400
learning_rate: 1.0e-3
dropout: 0.05
