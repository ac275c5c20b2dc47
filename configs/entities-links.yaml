# Names and concepts, from CoNLL-2003's eng.train and Wikipedia's links, for a GPU. This recipe made the tagger `entities`.
task: tag
backbone: facebook/bart-base
lora_rank: 64
lora_bits: 6
window: 384
condense_after: 3

epochs: 9
noise_rate: 0.2
held_out: 0.03

batch_tokens: 2400
link_batch_tokens: 9000
learning_rate: 1.0e-3
muon_rate: 2.0e-3
dropout: 0.05

save_every: 1000
