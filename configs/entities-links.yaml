# Teaches a tagger of names (--from) Wikipedia's links, and so concepts and today's names. Half an hour on a CPU.
task: tag
backbone: facebook/bart-base
lora_rank: 32
window: 384
condense_after: 3

epochs: 1
noise_rate: 0.2
held_out: 0.03

batch_tokens: 330
link_batch_tokens: 1500
learning_rate: 7.0e-4
muon_rate: 7.0e-4
dropout: 0.0

save_every: 50
