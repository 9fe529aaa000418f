# What `infx migrate` reports, in the report's order.

# additional-settings that the old launchers acted on: a pattern for the start of each, and its topic below.
retired-settings:
  SYNTHETIC_ACCEPTANCE: synthetic-acceptance
  SLURM_PARTITION: partition
  (PREFILL|DECODE)_NODES=0+$: no-nodes

# Those with which a launcher forced an acceptance length.
acceptance-settings: {switch: SYNTHETIC_ACCEPTANCE, length: SYNTHETIC_ACCEPTANCE_LENGTH}

# Where projects kept golden curves before the binder read them.
older-curve-folders: [golden_al_distribution]

sections:
  drift:
    title: Drift
    topics:
      acceptance:
        title: Another acceptance length
        about: >-
          These jobs will score differently. The old length is the one that the row's settings or the recipe
          forced. With curves in `fragments/acceptance/`, an AgentX throughput job takes its curve's length,
          whatever the recipe says, and no other job is forced. Without curves, only a recipe forces one.
          Correct the curve or the recipe's draft length, or rerun these jobs before you compare scores.
      acceptance-keys:
        title: Acceptance options that the curves set or clear
        about: What the engine gets in place of what the recipe and its old launcher gave it.
      image:
        title: Another image than the row's
        about: The row's image now applies. If the recipe was right, change the row.
      conc:
        title: Other concurrencies than the row's
        about: The row's concurrencies now apply, in its order. If the recipe was right, change the row.
      precision:
        title: Another precision than the row's
        about: The row's precision now applies.
      model:
        title: Another model or checkpoint than the row's
        about: The row's model now applies. To serve a staged copy, list it under `models` in the cluster's file.
      workload:
        title: Other lengths, client settings or labels than the row's
        about: The client now gets the row's value, from the recipe or from the workflow.
      client:
        title: The recipe had no client, and gets its lane's
        about: To keep it as it was, give the recipe a `benchmark.type` and `benchmark.command` of its own.
      lane:
        title: A shared fragment adds a value
        about: The project's own client fragment now lies under these recipes too.
      zip-null:
        title: A null in a zip variant is gone
        about: No null survives in a zip variant. If the null matters, make the variant an `override_` block.
      repeat:
        title: Repeated keys
        about: srtctl read only the last value, so that one is kept.
  behaviour:
    title: Changes of behaviour
    topics:
      needs-generate:
        title: srtctl no longer reads the recipes as they are
        about: It does not know `fragments`. Submit with `infx submit`, or give srtctl what this command writes.
      curves:
        title: Golden curves now apply
        about: >-
          They were carried over, and now decide the acceptance length of every AgentX throughput job that
          speculates. Each length that this changes is under Drift.
      synthetic-acceptance:
        title: Synthetic acceptance settings are gone
        about: The old launchers acted on them. Each length that is no longer the same is under Drift.
      partition:
        title: Partition settings are gone
        about: >-
          The old launchers submitted to this partition. Set `slurm.partition` in the cluster's file, or in
          the recipe if only these rows need it.
      no-nodes:
        title: Settings of zero nodes are gone
        about: A row may not ask for 0 nodes. The recipe still decides what Slurm is asked for.
      relabelled:
        title: Entries that now name one cluster
        about: >-
          AgentX needs a `cluster:` label, and power needs one cluster. Each entry takes the cluster of its
          label's first runner, or else the label's own name. Check that runners have the new label.
      partition-label:
        title: Runners no longer choose their partition
        about: Every job of a cluster now takes `slurm.partition` from its file. For two, make two cluster files.
      environment:
        title: The client gets another value
        about: >-
          These variables now come from the kind of job and from its cluster's lanes and mounts, and no
          recipe may set them. Check that your client script takes the new value.
      power:
        title: Power is measured differently
        about: >-
          The row decides whether power is measured, in evaluation jobs too. A cluster has one exporter port, and
          the project has one telemetry fragment.
      single-node-power:
        title: A single-node recipe's telemetry is gone
        about: Only a multi-node row can have `power`. To measure it, move the row to an aggregated multi-node entry.
      idle-decode:
        title: An aggregated row's idle decode block is gone
        about: The job's `DECODE_` labels now repeat the worker's. No decode worker ran before, and none does now.
  skipped:
    title: Entries left out
    topics:
      missing:
        title: Rows whose recipe file is missing
        about: >-
          If the file came from srt-slurm's repository, or your launcher copied it from another folder, put it
          at this path and migrate again.
      several:
        title: Rows that select several variants
        about: A multi-node row now runs one. Write a row for each in the old project, and migrate again.
      skipped:
        title: Faults that stop compilation
        about: These entries are not in the new project. Correct them in the old one and migrate again.
      no-recipe:
        title: Entries with a row that has no recipe
        about: They run shell scripts, which `migrate` does not read. Write a recipe for each that you still need.
  todo:
    title: To fill in or check
    topics:
      facts:
        title: Cluster facts that the old project lacks
        about: >-
          `infx generate` does not need them. `infx bind` needs the Slurm facts, and serves from the Hub
          without `models`. Also add the volumes, mounts and time limits that your launch scripts set.
      no-file:
        title: Clusters without a file
        about: Nothing gives their `gpus-per-node`. Write `clusters/<id>.yaml` for each that you use.
      node-size:
        title: Node sizes taken from a recipe
        about: "`runners.yaml` has no `gpus-per-node` for these clusters. Check the value."
      label:
        title: Runner labels that reach no cluster
        about: >-
          The entries keep them, and `infx check` reports each as an error. Add the label to `labels` in a
          cluster's file, or change the entry's `runner`.
      assumed-cluster:
        title: Runner labels taken for a cluster's name
        about: These labels reached no cluster, and entries need them. Check the file, or change the `runner`.
      assumed-runners:
        title: Runners placed by their names
        about: >-
          No `cluster:` label lists any runner of these labels. Their names begin with a cluster's, so that
          cluster has the label and the runners. If they are other machines, move them to a file of their own.
      runner:
        title: Runners in no cluster
        about: Add each to `runners` in a cluster's file.
      power-switches:
        title: AgentX power rules
        about: >-
          A rule has `agentx` or `require` only where the recipe set the client's variable. If your launch
          script set it, add it to the rule.
      unknown-keys:
        title: Keys that a released srtctl refuses
        about: >-
          Each is misspelt, which kills the job, or needs a patched srtctl. They are kept, and listed under
          `unconfirmed-keys` in `infx.yaml`. `infx check` warns until you correct each, or move it to `allow-keys`.
      patched-telemetry:
        title: Telemetry that only a patched srtctl takes
        about: >-
          A released srtctl refuses telemetry beside what these keys say, such as a `custom` client without
          `schema: 2`. The recipes are as they were, and these keys are under `unconfirmed-keys` in `infx.yaml`.
      disagg:
        title: "`disagg: true` over an aggregated recipe"
        about: These rows keep `prefill` and `decode`. To correct the label, move them to an aggregated entry.
      own-launcher:
        title: Entries that do not run through srt-slurm
        about: They are copied as they are, and have no recipe to compare.
      other-master:
        title: Master files in subfolders
        about: They were not read. To convert one, move it up beside the other masters and migrate again.
      unused:
        title: Recipes that no converted row names
        about: They stay in the old project only.
      not-factored:
        title: Faults in files that are copied as they are
        about: A file that does not compile cannot be proved, so it takes no fragment. Correct it and migrate again.
      leads-back:
        title: Paths that still lead to the old project's files
        about: These were not copied. Before you delete the old project, move what lies in it and correct the path.
      checkout:
        title: A srtctl checkout that `check` no longer finds
        about: >-
          The old layout had a place for one. To have `check` read its schemas, name it under `srtctl.checkout`
          in `infx.yaml`. What it refuses is then an error, and not a warning.
      not-read:
        title: Other files and folders
        about: "`migrate` did not read or copy them. Copy any script or config file that your jobs need."
  binder:
    title: The binder's own differences
    for-the-record: true
    topics:
      bound:
        title: Values that now come from the row or the cluster
        about: The recipe had no value, or an alias for `srtslurm.yaml` to resolve.
      respelt:
        title: The same value in another form
        about: For example, `"4x8"` became `[4, 8]`.
      workflow:
        title: Values that the workflow gives the job
        about: The recipe's copy agreed with the row, and is gone.
      old-telemetry:
        title: Telemetry keys that are gone
        about: srtctl now refuses them, or the block was switched off.
      same-acceptance:
        title: The same acceptance, written by the curves
        about: The engine reads what it did before, from the recipe or from the old launcher.
  excuses:
    title: Findings that stay hidden
    for-the-record: true
    topics:
      waiver:
        title: Waivers whose folder has moved
        about: Their `file` in `infx.yaml` follows it.
      waiver-gone:
        title: Waivers that the baseline stands in for
        about: Their `file` would match nothing, or would hide other findings too. They are not in `infx.yaml`.
      baseline:
        title: Findings in the baseline
        about: >-
          `infx-baseline.json` has them under their new files. It also takes each finding whose line has left
          the file that its waiver names.
  moves:
    title: Factoring
    for-the-record: true
    topics:
      moved:
        title: Recipes that became variants
        about: Paths are under `recipes/`. Each job's id and bound recipe are the same as without `--factor`.
      shared:
        title: Shared fragments
        about: Each holds what all the recipes of one kind had, and an edit to it reaches them all.

# The traits (see rewrite/migrate/traits.py) that may divide an entry's recipes into several bundles.
families: [mode, lengths, speculation, attention]

# What a key is about, which decides the kinds of fragment that may take it. A key belongs to the first subject
# with a pattern that is found in its dotted path.
subjects:
  own:  # stays in the recipe
    # What a recipe is, how it is laid out, and its load.
    - ^(schema|name|fragments|resources|sweep|lock)\b
    - ^roles\.\w+\.(nodes|workers|gpus)$
    - parallel.size$|\.[dept]p(.size)?$
    - ^benchmark\.(isl|osl|concurrencies)$
    # What is tuned for each job, and equal in two only by chance.
    - (?i)batch.size|[-_]bs\b|running.requests|max.num.(seqs|tokens|batched)|(total|prefill).tokens|prefill.size
    - (?i)mem(ory)?.(fraction|utilization)|capture.size|tokens.per.rank
    # What forces a score.
    - (?i)simulate.acc|force.num.accepted|acceptance.length
  hardware:
    - ^(slurm|sbatch_directives|srun_options)\b
    - \.(NCCL|UCX|MC|NVSHMEM|GLOO|RCCL)_\w+$|MNNVL|MOONCAKE
  model:
    - ^(model|identity)\b|^dynamo\.(version|hash|wheel|source)
    - (?i)specul|quantiz|dtype|moe|expert|attention|parser|served.model|tokenizer.mode|context.length|(seq|model).len
  engine: ['^(backend|engine|roles|environment)\b']
  frontend: ['^(frontend|dynamo|infra)\b']
  client: ['^benchmark\b']
  other: [""]

# The kinds of recipe that may share a fragment, broadest first. `traits` make its name. `spans` is how many
# models or GPUs must agree before a value counts as independent of them: two often agree by chance.
kinds:
  - folder: frontends
    traits: [frontend, engine, scenario]
    subjects: [frontend]
    spans: {model: 3}
    header: For every {scenario} {engine} recipe with the {frontend} frontend.
  - folder: engines
    traits: [engine, scenario, mode]
    subjects: [engine]
    spans: {model: 3}
    header: For every {mode} {scenario} {engine} recipe, whatever its model and GPU.
  - folder: gpus
    traits: [gpu, engine, scenario, mode]
    subjects: [hardware]
    spans: {model: 2}
    header: For every {mode} {scenario} {engine} recipe on {gpu}, whatever its model.
  - folder: models
    traits: [model, engine, scenario, mode]
    subjects: [model, engine, frontend, client, other]
    spans: {gpu: 2}
    header: For every {mode} {scenario} {engine} recipe of {model}, whatever its GPU.
  - folder: models
    traits: [model, precision, gpu, engine, scenario, mode]
    subjects: &any [hardware, model, engine, frontend, client, other]
    header: For every {mode} {scenario} {engine} recipe of {model} in {precision} on {gpu}.
  - folder: models
    traits: [model, precision, gpu, engine, scenario, mode, speculation, attention]
    subjects: *any
    header: For every {mode} {scenario} {engine} recipe of {model} in {precision} on {gpu}, {speculation} {attention}.

# How a header says a trait.
words:
  agg: aggregated
  disagg: disaggregated
  agentx: AgentX
  spec: with speculation
  no-spec: without speculation
  dpa: and with DP attention
  no-dpa: and without DP attention
