# The retrieval linkers of `genel compare`, from AIDA train. This recipe made the ones in the package.
task: baselines
backbone: sentence-transformers/all-MiniLM-L6-v2
reranker: cross-encoder/ms-marco-MiniLM-L6-v2
lora_rank: 16

epochs: 2
held_out: 0.25

batch_tokens: 3000
learning_rate: 1.0e-3
dropout: 0.0
