# Same sense or not, from WiC's train.data.txt. This recipe made the judge in the package.
task: senses
backbone: FacebookAI/roberta-base
lora_rank: 16
window: 256

epochs: 3
held_out: 0.08

batch_tokens: 700
learning_rate: 3.0e-4
dropout: 0.05
