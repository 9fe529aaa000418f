# What the lines of a job's logs mean. `results/signatures.py` says what each key is.
# The phrases are the programs' own. Whether a retry helps, and what to change, are judgements.

ready:
  - Application startup complete
  - The server is fired up and ready to roll
  - Server is healthy - starting benchmark
  - Successfully registered LLM with runtime config
  - Model registration succeeded

progress:
  - Load weight begin
  - Load weight end
  - Capture cuda graph begin
  - Capture cuda graph end
  - Starting to load model
  - Model loading took
  - GPU KV cache size
  - Graph capturing finished
  - Model init total
  - Autotuning process ends
  - Prefill batch
  - Decode batch
  - Avg generation throughput
  - 'HTTP/1.1" 200 OK'

teardown:
  - CANCELLED AT

signatures:
  # GPU memory. The first group is mended by a lower fraction, and the second by a higher one.
  sampler-oom:
    says: [out of memory occurred when warming up]
    refines: gpu-oom
    retry: "no"
    means: The GPU ran out of memory while vLLM warmed up with a full batch.
    change: {vllm.max-num-seqs: lower, vllm.gpu-memory-utilization: lower}
  graph-oom:
    says: ["Capture cuda graph failed*out of memory"]
    refines: gpu-oom
    retry: "no"
    means: The GPU ran out of memory while graphs were captured. The KV cache left them too little.
    change:
      sglang.mem-fraction-static: lower
      sglang.cuda-graph-max-bs: lower
      sglang.cuda-graph-max-bs-decode: lower
  kv-pool-full:
    says: [Decode out of memory, Prefill out of memory, alloc_req_slots runs out of memory]
    retry: "no"
    means: The KV cache ran out of room for the running requests.
    change: {sglang.max-running-requests: lower, sglang.mem-fraction-static: raise}
  gpu-oom:
    says:
      - CUDA out of memory
      - HIP out of memory
      - OutOfMemoryError
      - "CUDA error: out of memory"
      - "HIP error: out of memory"
      - "[CUDA]: out of memory"
      - "CUDA runtime error*out of memory"
      - "Cuda failure*out of memory"
      - Executor creation failed due to insufficient GPU memory
    retry: "no"
    means: The GPU ran out of memory beside the KV cache, so the cache must take less.
    change:
      sglang.mem-fraction-static: lower
      sglang.chunked-prefill-size: lower
      sglang.cuda-graph-max-bs: lower
      vllm.gpu-memory-utilization: lower
      vllm.max-num-batched-tokens: lower
      vllm.max-cudagraph-capture-size: lower
      trtllm.kv_cache_config.free_gpu_memory_fraction: lower
      trtllm.max_num_tokens: lower
      trtllm.max_batch_size: lower
      atom.gpu-memory-utilization: lower
  no-kv-cache:
    says:
      - No available memory for the cache blocks
      - leave no GPU memory for the KV cache
      - Not enough memory. Please try to increase
      - Not enough GPU memory for hybrid
      - state cache is too small to serve
      - Memory pool size is too small
    retry: "no"
    means: The weights left no room for the KV cache, so the engine must be allowed more memory, or more GPUs.
    change:
      sglang.mem-fraction-static: raise
      vllm.gpu-memory-utilization: raise
      vllm.max-num-batched-tokens: lower
  kv-too-small:
    says:
      - To serve at least one request with the model
      - is larger than the maximum number of tokens that can be stored in KV cache
    retry: "no"
    means: The KV cache cannot hold one request of the longest length.
    change: {vllm.max-model-len: lower, vllm.gpu-memory-utilization: raise}
  state-cache-too-small:
    says: [exceeds available Mamba cache]
    retry: "no"
    means: The cache has fewer recurrent states than the batch has requests.
    change: {vllm.max-num-seqs: lower, vllm.gpu-memory-utilization: raise}
  gpu-not-free:
    says: [is less than desired GPU memory utilization, The memory capacity is unbalanced]
    retry: "yes"
    means: Something else held part of a GPU when the engine started.

  # The recipe asks for what the engine does not do.
  unknown-flag:
    says: ["error: unrecognized arguments", "error: ambiguous option", "Error: No such option", LLM got invalid argument]
    retry: "no"
    means: This image's engine does not know an argument.
    names-arguments: true
  bad-value:
    says: ["error: argument -", "error: the following arguments are required", "Error: Invalid value for"]
    retry: "no"
    means: The engine refuses an argument's value.
    names-arguments: true
  backend-unsupported:
    says:
      - "Error: *is not supported for"
      - "Error: *is only supported with"
      - "Error: *is not valid for this configuration"
      - "Error: *MoE backend supports"
    part: suspect
    retry: "no"
    means: The engine does not support this combination of model, GPU and arguments.
    names-arguments: true
  not-divisible:
    says: ["Error: *is not divisible by", "Error: *must be divisible by", "Value error, *must be divisible by"]
    part: suspect
    retry: "no"
    means: A dimension of the model cannot be split over this many GPUs.
    names-arguments: true
    change:
      sglang.tensor-parallel-size: check
      sglang.expert-parallel-size: check
      vllm.tensor-parallel-size: check
      trtllm.tensor_parallel_size: check
      trtllm.moe_expert_parallel_size: check
  length-above-model:
    says: [is greater than the derived max_model_len, "Error: *is greater than the derived context_length"]
    retry: "no"
    means: The context is longer than the model's own.
    change: {vllm.max-model-len: lower, sglang.context-length: lower}
  deepep-buffer:
    says: [<= num_max_dispatch_tokens_per_rank]
    retry: "no"
    means: A batch had more tokens than DeepEP's buffer holds.
    change: {env.SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK: raise, sglang.max-running-requests: lower}
  page-mismatch:
    says: [Page size mismatch]
    retry: "no"
    means: Prefill and decode workers have different page sizes.
    change: {sglang.page-size: check}
    is-workers-own: false
  host-cache-too-large:
    says: ["Error: Not enough host memory"]
    retry: "no"
    means: The node has less free memory than the host's KV cache asks for.
    change: {sglang.hicache-ratio: lower, sglang.hicache-size: lower}

  # The image.
  unknown-architecture:
    says:
      - does not recognize this architecture
      - "Model architectures*are not supported for now"
      - has no SGlang implementation
      - Unknown architecture for AutoModelForCausalLM
    retry: "no"
    means: This image's engine does not know the model's architecture.
    change: {model.container: check}
  missing-module:
    says: ["ModuleNotFoundError:", "ImportError:", "python3: No module named", Error while finding module specification]
    part: suspect
    retry: "no"
    means: The image lacks a Python module, or has another version of it.
    change: {model.container: check, dynamo: check, setup_script: check}
  version-skew:
    says: ["AttributeError: module*has no attribute", unexpected keyword argument]
    part: suspect
    retry: "no"
    means: Two packages do not fit each other, often the engine and Dynamo.
    names-arguments: true
    change: {model.container: check, dynamo: check}
  no-kernel:
    says: [no kernel image is available, "HIP error: invalid device function"]
    retry: "no"
    means: The image was not built for this GPU.
    change: {model.container: check}
  image-missing:
    says: [manifest unknown, Container image path does not exist]
    refines: pyxis
    retry: "no"
    means: There is no such image.
    change: {model.container: check}
    is-workers-own: false
  pyxis:
    says: ["error: pyxis: ", "spank_pyxis.so: task_init() failed"]
    retry: once
    means: The container did not start. If that repeats on another node, the image is at fault.
    change: {model.container: check}
  dynamo-install:
    says: ["error: could not compile", No matching distribution found]
    part: suspect
    retry: once
    means: A package could not be installed in the container.
    change: {dynamo: check, setup_script: check}
  needs-root:
    says: [requires superuser privilege]
    part: suspect
    retry: "no"
    means: A setup step needs to be root in the container.
    change: {srun_options.container-remap-root: set}

  # Faults while serving.
  illegal-access:
    says:
      - illegal memory access
      - ILLEGAL_ADDRESS
      - IllegalAddress
      - Memory access fault
      - unspecified launch failure
      - illegal instruction was encountered
      - device-side assert triggered
    retry: once
    means: A GPU kernel crashed. If that repeats, try another image, or another attention or MoE backend.
    change:
      model.container: check
      sglang.attention-backend: check
      sglang.moe-runner-backend: check
      vllm.attention-backend: check
      vllm.moe-backend: check
      trtllm.moe_config.backend: check
  rpc-timeout:
    says: ["RPC call to * timed out"]
    part: symptom
    retry: once
    means: A GPU worker stopped answering in the middle of a step.
    change: {env.VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS: raise}
  engine-ready-timeout:
    says: [Timed out waiting for engine core, Did not receive response from front-end process]
    part: symptom
    retry: once
    means: vLLM's processes did not start in time.
    change: {env.VLLM_ENGINE_READY_TIMEOUT_S: raise}
  watchdog:
    says: ["watchdog timeout (", "Watchdog timeout (", "Hang detected after"]
    part: symptom
    retry: once
    means: The engine made no step for so long that its watchdog stopped it.
    change: {sglang.watchdog-timeout: raise}
  nccl-timeout:
    says: [Watchdog caught collective operation timeout]
    part: symptom
    retry: once
    means: A rank waited in vain for the others, and no log says why.
  nccl-error:
    says: [NCCL error, Connection closed by peer]
    part: symptom
    retry: "yes"
    means: The ranks lost touch with each other, and no log says why.
  rendezvous:
    says: ["DistStoreError: Timed out", The client socket has timed out]
    part: symptom
    retry: "yes"
    means: Not every rank of a worker joined in time.
  kv-transfer:
    says: [NIXL_ERR_]
    part: symptom
    retry: once
    means: The KV cache did not get from prefill to decode. If that repeats, look at the transfer backend and its variables.
    change: &transfer {sglang.disaggregation-transfer-backend: check, vllm.kv-transfer-config: check}
  crash:
    says: ["Fatal Python error: ", Segmentation fault, Segfault encountered, "what():  ", " panicked at "]
    part: symptom
    retry: once
    means: A process crashed outside Python.
  etcd-lease:
    says: [requested lease not found]
    part: symptom
    retry: once
    means: A worker was too busy to keep its lease with etcd.
    change: {env.ETCD_LEASE_TTL: raise, sbatch_directives.cpus-per-task: raise}

  # The server lives, and refuses requests.
  context-exceeded:
    says: [maximum context length is, "is longer than the model's context length", exceeds the maximum allowed length]
    part: refusal
    retry: "no"
    means: The server refused requests that are longer than its context.
    change: {vllm.max-model-len: raise, sglang.context-length: raise, trtllm.max_seq_len: raise}
  trt-max-tokens:
    says: [should not exceed max_num_tokens]
    part: refusal
    retry: "no"
    means: The server refused prompts that are longer than one batch may be.
    change: {trtllm.max_num_tokens: raise, trtllm.enable_chunked_prefill: check}
  kv-not-received:
    says: [KVTransferError(]
    part: refusal
    retry: once
    means: Requests failed because their KV cache did not get from prefill to decode.
    change: *transfer
  served-name:
    says: ['"message":"Model not found"', "The model `*` does not exist"]
    part: refusal
    retry: "no"
    means: The client asks for a model by another name than the server's.
    change: {sglang.served-model-name: check, vllm.served-model-name: check}

  # The client.
  chat-template:
    says: [chat_template is not set, has no chat template, has no chat_template, has no jinja chat]
    part: suspect
    retry: "no"
    means: The client wants a chat template, and the tokenizer has none.
    change: {benchmark.use_chat_template: check, benchmark.custom_tokenizer: check}
  tokenizer:
    says: [Failed to load tokenizer, "Tokenizer' object is not callable"]
    part: suspect
    retry: "no"
    means: The model's tokenizer cannot be used as it is.
    change: {benchmark.custom_tokenizer: check}
  coverage-gate:
    says: [ProfileMetricCoverageError]
    part: refusal
    retry: "no"
    means: Too few requests finished while the client measured. Lower the concurrency, or measure for longer.

  # The cluster.
  hub-rate-limit:
    says: [Too Many Requests, Lock acquisition failed]
    part: suspect
    retry: "yes"
    means: The Hub or its cache was busy. A staged checkpoint needs neither.
    change: {model.path: check}
  hub-forbidden:
    says: [Forbidden for url, Unauthorized for url, "'403 Forbidden' for url", "'401 Unauthorized' for url", Cannot access gated repo]
    part: suspect
    retry: "no"
    means: The Hub refused the model to this job. Give it an HF_TOKEN that has access, or stage the checkpoint.
    change: {model.path: check}
    is-workers-own: false
  preflight:
    says: [Preflight failed for, Model path does not exist]
    retry: "no"
    means: srtctl found no checkpoint or image at the path.
    change: {model.path: check, model.container: check}
    is-workers-own: false
  schema:
    says: [Unknown field]
    part: suspect
    retry: "no"
    means: This srtctl does not know a key of the recipe.
    is-workers-own: false
  permission:
    says: [Permission denied, "PermissionError:", EACCES]
    part: suspect
    retry: "no"
    means: A process may not use a file. Look at the mounts, and at who owns the file.
    change: {srun_options.container-remap-root: check}
    is-workers-own: false
  host-oom:
    says: [oom_kill event, oom-kill event, "task *: Out Of Memory"]
    retry: "no"
    means: The job used more of the node's memory than Slurm gave it.
    change: {sbatch_directives.mem: raise, srun_options.mem: raise, sglang.hicache-ratio: lower, sglang.hicache-size: lower}
    is-workers-own: false
  port-in-use:
    says: [Address already in use, address already in use, EADDRINUSE]
    retry: "yes"
    means: Another process had a port that the job needs.
  disk-full:
    says: [No space left on device, Disk quota exceeded]
    part: suspect
    retry: once
    means: A disk is full. Another node may have room, unless the disk is shared.
  stale-nfs:
    says: [Stale file handle]
    part: suspect
    retry: "yes"
    means: A shared file changed while the job read it.
  gpu-broken:
    says: [busy or unavailable, invalid device ordinal, uncorrectable ECC error, uncorrectable NVLink error]
    retry: once
    means: A GPU of the node is missing or faulty, so try another node.
  mpi-init:
    says: [Local abort before MPI_INIT completed]
    part: symptom
    retry: "no"
    means: MPI does not start in the container on this cluster.
    is-workers-own: false
  node-fail:
    says: [Node failure on, DUE TO NODE FAILURE]
    retry: "yes"
    means: A node went down.
  preempted:
    says: [DUE TO PREEMPTION]
    retry: "yes"
    means: Slurm gave the nodes to another job.
  health-timeout:
    says: [Model did not get healthy in]
    part: symptom
    retry: once
    means: The server did not come up in time, and no worker says why.
    change: {health_check.max_attempts: raise}
  time-limit:
    says: [DUE TO TIME LIMIT]
    part: symptom
    retry: "no"
    means: The job reached its time limit.
    change: {slurm.time_limit: raise}
    is-workers-own: false

  # What a program says once something else has gone wrong.
  engine-died:
    says:
      - hit an exception
      - WorkerProc failed to start
      - WorkerProc initialization failed
      - EngineCore failed to start
      - EngineCore encountered a fatal error
      - Engine core initialization failed
      - EngineDeadError
      - died unexpectedly
      - Received sigquit from a child process
      - scheduler is dead
      - scheduler died during initialization
      - Failed to initialize executor
      - Executor worker returned error
      - Error in event loop
    part: consequence
    retry: unknown
    means: The engine stopped, and no log says why.
  process-died:
    says: ["Critical process * exited with code", Server did not become healthy]
    part: consequence
    retry: unknown
    means: A process of the job stopped, and no log says why.
  client-failed:
    says: [All requests failed, Initial test run failed, warmup_failure, ProfileAborted, Benchmark failed with exit code]
    part: consequence
    retry: unknown
    means: The client failed, and no worker says why.
