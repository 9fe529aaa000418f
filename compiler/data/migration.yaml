# What `infx migrate` reports, in the report's order.

# additional-settings that the old launchers acted on: a pattern for the start of each, and its topic below.
retired-settings:
  SYNTHETIC_ACCEPTANCE: synthetic-acceptance
  SLURM_PARTITION: partition
  (PREFILL|DECODE)_NODES=0+$: no-nodes

sections:
  drift:
    title: Drift
    topics:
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
        title: Other lengths or labels than the row's
        about: The client now gets the row's value, from the recipe or from the workflow.
      repeat:
        title: Repeated keys
        about: srtctl read only the last value, so that one is kept.
  behaviour:
    title: Changes of behaviour
    topics:
      synthetic-acceptance:
        title: Synthetic acceptance settings are gone
        about: >-
          The old launchers forced this acceptance length. For AgentX rows, golden curves in
          `fragments/acceptance/` replace it. For fixed-sequence rows, set the engine's own option in the
          recipe. Until then these rows speculate at their real acceptance, and their numbers will differ.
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
          These variables now come from the kind of point and from its cluster's lanes and mounts, and no
          recipe may set them. Check that your client script takes the new value.
      client:
        title: The recipe had no client, and gets its lane's
        about: To keep it as it was, give the recipe a `benchmark.type` and `benchmark.command` of its own.
      lane:
        title: A shared fragment adds a value
        about: The project's own lane or telemetry fragment now lies under these recipes too.
      power:
        title: Power is measured differently
        about: The row decides whether power is measured, in evaluation jobs too, and a cluster has one exporter port.
      single-node-power:
        title: A single-node recipe's telemetry is gone
        about: Only a multi-node row can have `power`. To measure it, move the row to an aggregated multi-node entry.
      zip-null:
        title: A null in a zip variant is gone
        about: No null survives in a zip variant. If the null matters, make the variant an `override_` block.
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
        about: AgentX and power need a cluster, and these labels reached none. Check the file, or change the `runner`.
      runner:
        title: Runners in no cluster
        about: Add each to `runners` in a cluster's file.
      power-switches:
        title: AgentX power rules
        about: >-
          A rule has `agentx` or `require` only where the recipe set the client's variable. If your launch
          script set it, add it to the rule.
      allow-keys:
        title: Keys that only a patched srtctl has
        about: They are kept, and listed under `allow-keys` in `infx.yaml`. A misspelt key ends up here too.
      patched-telemetry:
        title: Telemetry that only a patched srtctl takes
        about: >-
          A released srtctl refuses telemetry beside what these keys say, such as a `custom` client without
          `schema: 2`. The recipes are as they were, and `allow-keys` turns off infx's checks of these keys.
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
  binder:
    title: The binder's own differences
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
      acceptance:
        title: Golden acceptance
        about: The project's curves decide these values.
  moves:
    title: Factoring
    topics:
      moved:
        title: Recipes that became variants
        about: Paths are under `recipes/`. Each point's id and bound recipe are the same as without `--factor`.

# The keys that --factor never moves into a shared fragment: what a recipe is, and how it is laid out.
stays: ^(schema|name|fragments|model|identity|resources|sweep|lock)\b|^roles\.\w+\.(nodes|workers|gpus)$|parallel.size$|\.[dept]p(.size)?$

# What such a fragment may be about: its folder, a pattern for its keys, and its header.
# A key belongs to the first subject that matches.
subjects:
  env:
    keys: (backend\.\w+_environment|roles\.\w+\.env|environment)\b
    header: Environment variables of the workers. A recipe's own value wins over one here.
  args:
    keys: (backend|engine|roles)\b
    header: Engine options. A recipe's own value wins over one here.
  client:
    keys: benchmark\b
    header: Settings of the benchmark client.
  job:
    keys: ""
    whole-sections: true
    header: What surrounds the workers, such as the frontend, Slurm options and health checks.
