# Kimi-K3 under AgentX on one vLLM worker, with a Mooncake store in host memory.
# The store's size and adapters come from the row and the cluster, so this suits any rack.
fragments: [frontends/dynamo]
engine:
  type: vllm
  # No prefill-to-decode connector: the store's is given below.
  connector: null
services:
  - name: mooncake-master
    type: mooncake-master
    options:
      store_config:
        metadata_server: P2PHANDSHAKE
        protocol: rdma
        device_name: "@fabric.rdma-devices"
        # Each GPU's process gives the store one segment.
        global_segment_size: "@dram.per-gpu-bytes"
roles:
  agg:
    workers: 1
    args:
      served-model-name: ${{ point.model }}
      trust-remote-code: true
      # The traces are text, so the vision tower would only take memory.
      language-model-only: true
      kv-cache-dtype: fp8
      enable-prefix-caching: true
      max-num-seqs: ${{ point.conc * 2 }}
      # JSON must be a string: srtctl would pass a mapping in Python's notation.
      kv-transfer-config: '{"kv_connector": "MooncakeStoreConnector", "kv_role": "kv_both"}'
    env:
      MC_GID_INDEX: "@fabric.rdma-gid-index"
      # Every process must hash a block to the same key.
      PYTHONHASHSEED: "0"
