# Keep evicted KV cache in host memory. A variant names this, and sets hicache-ratio for its hosts.
roles:
  agg:
    args:
      enable-hierarchical-cache: true
      hicache-write-policy: write_through
      hicache-io-backend: direct
      hicache-mem-layout: page_first_direct
