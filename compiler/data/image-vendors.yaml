# Whose GPUs an image is built for, by a pattern in its name. The first that matches counts.
# SGLang's and vLLM's own repositories hold CUDA builds wherever the name does not say otherwise.
amd: 'rocm|\bmi\d+x\b'
nvidia: '\bcu\d\d|cuda|^nvcr\.io/|^lmsysorg/sglang:|^vllm/vllm-openai:'
