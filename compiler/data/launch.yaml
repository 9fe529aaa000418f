# How jobs are launched, and how InferenceX chooses evals.

sbatch:
  # Slurm 22.05 refuses any two options of one group.
  exclusive:
    - [mem, mem-per-cpu, mem-per-gpu]
    - [cpus-per-gpu, cpus-per-task]
    - [core-spec, thread-spec]
    - [ntasks-per-gpu, ntasks-per-node]
    - [ntasks-per-gpu, gpus-per-task]
    - [ntasks-per-gpu, gpus-per-socket]
  unsupported:
    array: it would be queued several times, and srtctl prepares one folder
    clusters: srtctl would take the cluster's name for the job's id
    cluster: srtctl would take the cluster's name for the job's id
  # srtctl writes these into every job's script.
  always-written: [ntasks-per-node]
  # Every job depends on these, whether it states them or takes the default.
  always-meant: [array, container, error, export, get-user-env, output, segment, time, wait]
  # The ways of asking for GPUs.
  gpus: [gpus, gpus-per-node, gpus-per-socket, gpus-per-task, gres]
  # The variables that stand for each option. SBATCH_JOB_NAME is left out: infx submit tags a job with it.
  variables:
    account: [SBATCH_ACCOUNT]
    acctg-freq: [SBATCH_ACCTG_FREQ]
    array: [SBATCH_ARRAY_INX]
    batch: [SBATCH_BATCH]
    bb: [SBATCH_BURST_BUFFER]
    cluster-constraint: [SBATCH_CLUSTER_CONSTRAINT]
    constraint: [SBATCH_CONSTRAINT]
    container: [SBATCH_CONTAINER]
    core-spec: [SBATCH_CORE_SPEC]
    cpu-freq: [SBATCH_CPU_FREQ_REQ]
    cpus-per-gpu: [SBATCH_CPUS_PER_GPU]
    delay-boot: [SBATCH_DELAY_BOOT]
    distribution: [SBATCH_DISTRIBUTION]
    error: [SBATCH_ERROR]
    exclusive: [SBATCH_EXCLUSIVE]
    export: [SBATCH_EXPORT]
    get-user-env: [SBATCH_GET_USER_ENV]
    gpu-bind: [SBATCH_GPU_BIND]
    gpu-freq: [SBATCH_GPU_FREQ]
    gpus: [SBATCH_GPUS]
    gpus-per-node: [SBATCH_GPUS_PER_NODE]
    gpus-per-socket: [SBATCH_GPUS_PER_SOCKET]
    gpus-per-task: [SBATCH_GPUS_PER_TASK]
    gres: [SBATCH_GRES]
    gres-flags: [SBATCH_GRES_FLAGS]
    hint: [SBATCH_HINT, SLURM_HINT]
    input: [SBATCH_INPUT]
    mem: [SBATCH_MEM_PER_NODE]
    mem-bind: [SBATCH_MEM_BIND]
    mem-per-cpu: [SBATCH_MEM_PER_CPU]
    mem-per-gpu: [SBATCH_MEM_PER_GPU]
    network: [SBATCH_NETWORK]
    no-kill: [SBATCH_NO_KILL]
    no-requeue: [SBATCH_REQUEUE]
    open-mode: [SBATCH_OPEN_MODE]
    output: [SBATCH_OUTPUT]
    overcommit: [SBATCH_OVERCOMMIT]
    partition: [SBATCH_PARTITION]
    profile: [SBATCH_PROFILE]
    qos: [SBATCH_QOS]
    requeue: [SBATCH_NO_REQUEUE]
    reservation: [SBATCH_RESERVATION]
    segment: [SBATCH_SEGMENT_SIZE]
    signal: [SBATCH_SIGNAL]
    spread-job: [SBATCH_SPREAD_JOB]
    switches: [SBATCH_REQ_SWITCH, SBATCH_WAIT4SWITCH]
    thread-spec: [SBATCH_THREAD_SPEC]
    threads-per-core: [SBATCH_THREADS_PER_CORE]
    time: [SBATCH_TIMELIMIT]
    use-min-nodes: [SBATCH_USE_MIN_NODES]
    wait: [SBATCH_WAIT]
    wait-all-nodes: [SBATCH_WAIT_ALL_NODES]
    wckey: [SBATCH_WCKEY]
  # With one of these, sbatch sends the job to another cluster, and srtctl misreads its reply.
  cluster-variables: [SBATCH_CLUSTERS, SLURM_CLUSTERS]

# The images of the older layout that its srtctl does not look up in `containers`.
unaliased-images:
  - [backend, mooncake_kv_store, container]

# The arguments that a fixed-sequence eval-only job sets to MAX_MODEL_LEN. Other engines take max-model-len.
eval-context:
  sglang: [context-length]
  trtllm: [max_seq_len, max_num_tokens]

evals:
  # Of the fixed-sequence points, only those of these lengths take part.
  lengths: [8192, 1024]
  min-conc: 16
  default: {eval-framework: lm-eval, eval-suite: ""}
  # Every AgentX point of these model prefixes runs its vendor's suite.
  vendors:
    kimik3: {eval-framework: kimi-vendor, eval-suite: kimi_tool_call_schema_full}
    minimaxm3: {eval-framework: minimax-vendor, eval-suite: minimax_m3_full}
