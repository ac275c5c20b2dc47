# Keyphrases, from the brat files of SemEval-2017 Task 10. This recipe made the tagger `keyphrases`.
task: tag
backbone: FacebookAI/roberta-base
lora_rank: 16
window: 512

epochs: 6
held_out: 0.06

batch_tokens: 700
learning_rate: 7.0e-4
dropout: 0.1
