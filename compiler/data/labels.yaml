# How `infx add` reads a row's labels from a recipe.

# A client whose command has this word is AgentX's.
agentic-client: agentic

# Speculation with one of these in its method's name is `mtp`, even where it names a draft model.
own-draft-methods: [mtp, nextn]

# Words of a model's name that its `model-prefix` shortens or leaves out.
short-names: {deepseek: ds, pro: '', instruct: '', chat: '', awq: '', gptq: ''}

# The values of `kv-p2p-transfer`. The first that a transfer argument mentions is taken.
transfers: [nixl, mooncake, mori, ucx, mpi]

# Where each engine is told its transport, and what it gets without that. vLLM's default is srtctl's.
transfer-arguments:
  sglang: {at: [disaggregation-transfer-backend], default: mooncake}
  vllm: {at: [kv-transfer-config], default: nixl}
  trtllm: {at: [cache_transceiver_config, backend]}
  atom: {at: [kv-transfer-config]}
