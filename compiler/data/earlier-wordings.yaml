# A baseline stores only the message of a finding. These are refusals that a release worded otherwise, or
# reported under another rule, so that a baseline from that release still excuses them.
#
# Each key is a pattern for the start of a stored message of startup-refusal. A finding of the same jobs is
# excused if its message has one of the phrases, in which \1 and \2 stand for the pattern's groups.

'this release has no speculative-algorithm (\S+)': ['speculative-algorithm does not take "\1"']
'gpu-memory-utilization is \S+, and must be a fraction': [gpu-memory-utilization must be]
'max-num-seqs, max-num-batched-tokens and stream-interval must':
  [max-num-seqs must be at least, max-num-batched-tokens must be at least, stream-interval must be at least]
'attention-backend (\S+) is for the other kind of attention':
  ['backend \1 serves only models with latent', "backend \\1 cannot serve this model's latent"]
'attention-backend \S+ (cannot serve enable-deterministic-inference|cannot verify a tree)': ['dsv4 \1']
'block-size (\d+) is no multiple of the block that the attention backend (\S+) reads':
  ['backend \2 does not take block-size \1 ', 'which block-size \1 cannot be cut']
'(moe-backend \S+ has no kernel) for': ['\1']
'(quantization \S+ contradicts the checkpoint)': ['\1']
'(kv-cache-dtype \S+ cannot hold the values of dtype)': ['\1']
