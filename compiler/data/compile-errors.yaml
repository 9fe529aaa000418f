# The faults that compilation itself finds, for `infx rule`. Examples are as in check/rule.py.

# Faults of the command line or the machine, whose message says all there is to say.
unexplained: [project, path, config-key, point, output, file, set, environment, git, catalog, migrate, settings, baseline, changelog, job-folder, slurm, bump, add]

rules:
  yaml:
    reason: >-
      srtctl reads recipes with PyYAML, so every file must be one document of plain YAML 1.1, in UTF-8.
    fix: Correct the line that the message shows.
    example: |
      files:
        recipes/demo/recipe.yaml: "name: demo\n\troles: {}"
  limit:
    reason: >-
      Input has bounds on its size, nesting, aliases, jobs and variants, so that a slip gets a quick
      answer instead of using up the machine.
    fix: Correct the value, or split the file.
    example: |
      row: {conc-list: [4000000000]}
  schema:
    reason: >-
      A key is unknown, missing or of the wrong type. For a recipe this is what srtctl would refuse at load.
    fix: Correct it. If your srtctl has it, name the checkout in infx.yaml, or add the line that the error shows.
    example: |
      recipe:
        frontend: {enable_multiple_frontend: false}
  srtctl:
    reason: The recipe's keys are each valid, but srtctl refuses their combination at load.
    fix: Change one of the lines that the message shows.
    example: |
      recipe:
        frontend: {type: sglang, enable_multiple_frontends: true}
  master:
    reason: The fields of a master entry contradict each other, so it does not expand into jobs.
    fix: Change one of the lines that the message shows.
    example: |
      row: {conc-list: [4], conc-start: 4, conc-end: 64}
  reference:
    reason: A row's recipe is otherwise found to be missing only when its job starts.
    fix: Name an existing file under srt-recipe-dir and, for a multi-node bundle, one of its variants.
    example: |
      row: {srt-recipe: recipes.yaml}
  recipe:
    reason: A bundle's blocks must be mappings, and the lists of a zip group must have one length, or length 1.
    fix: Correct the block that the message shows.
    example: |
      files:
        recipes/demo/recipe.yaml: |
          base: {name: demo}
          zip_override_size: {name: [a, b], setup_script: [x.sh, y.sh, z.sh]}
  variant:
    reason: >-
      A single-node job runs the one variant whose topology, speculation and labels agree with its row.
      With any other, the result would be published under the wrong labels.
    fix: Correct the row or the recipe. Tell variants apart with a benchmark.env.CONC label.
    example: |
      row: {tp: 4}  # the recipe has tensor-parallel-size: 8
  fragment:
    reason: A name under fragments is the path of a file in the shared fragment folder, without .yaml.
    fix: Correct the name, or create the file.
    example: |
      recipe: {fragments: [engines/sglnag]}
  fragment-cycle:
    reason: A fragment lies over those that it names, so in a cycle none can be lowest.
    fix: Move what they share into a third fragment.
    example: |
      recipe: {fragments: [a]}
      files:
        fragments/a.yaml: "fragments: [b]"
        fragments/b.yaml: "fragments: [a]"
  fragment-conflict:
    reason: >-
      Two fragments, neither of which names the other, give one key different values. The order of a list
      never decides a value, so someone has to.
    fix: Set the key in the recipe, or have the fragment that should win name the other.
    example: |
      recipe: {fragments: [a, b]}
      files:
        fragments/a.yaml: "health_check: {max_attempts: 100}"
        fragments/b.yaml: "health_check: {max_attempts: 200}"
  expression:
    reason: An expression or reference must give a value for every job that uses its recipe.
    fix: Correct the name or the syntax.
    example: |
      recipe:
        roles: {agg: {args: {max-running-requests: "${{ point.concurency * 2 }}"}}}
  bound-key:
    reason: >-
      The master row decides the model, image, workload and power settings, and results are published under
      the row's labels. A copy in a recipe is dead at best, and measures something else once the row changes.
    fix: Delete the key. infx check --fix does so wherever it equals the bound value.
    example: |
      recipe:
        model: {container: "lmsysorg/sglang:v0.5.8"}
  cluster:
    reason: The job needs a fact about its cluster that the project does not have, or has in two ways.
    fix: Correct the row's runner, or the cluster's file.
    example: |
      entry: {runner: "cluster:nowhere"}
      row: {worker: {}, kv-offloading: none}
  power:
    reason: Power can be measured only where the cluster has a rule for the workload, and an exporter port.
    fix: Add the rule that the message shows to the cluster's file, or remove power from the row.
    example: |
      row: {worker: {}, power: true}
      cluster: {lanes: []}
  speculation:
    reason: The chat template and golden acceptance depend on how a role speculates, so that must be readable.
    fix: Give the method once, and write a speculative config as a JSON object.
    example: |
      recipe:
        roles: {agg: {args: {speculative-algorithm: EAGLE, speculative-algo: NEXTN}}}
  acceptance:
    reason: >-
      In a project with golden curves, a speculating AgentX job runs at the committed acceptance length.
      Without one, its number could not be compared with the others.
    fix: Add the curve, or the draft length, to the acceptance folder.
    example: |
      row: {kv-offloading: none, spec-decoding: mtp}
      recipe:
        roles: {agg: {args: {speculative-algorithm: EAGLE, speculative-num-steps: 7}}}
      files:
        fragments/acceptance/demo_mtp.yaml: "demo: {thinking_on: {3: 2.5}}"
  role-size:
    reason: >-
      A row's gpus-per-worker gives each role its workers, GPUs and, in edition 2, memory. The recipe must
      have exactly the row's roles, and a worker must fit one node or fill whole ones.
    fix: Correct the row's sizes, or select a recipe with its roles.
    example: |
      row: {worker: {gpus-per-worker: 12}}
  installer:
    reason: >-
      In edition 2, a script that installs a router or an offload backend gets the version from the row, under
      which the result is published.
    fix: Give the row that component and its version.
    example: |
      settings: {edition: 2}
      row: {worker: {gpus-per-worker: 8}}
      recipe: {setup_script: vllm-router.sh}
  row-sweep:
    reason: >-
      srtctl submits a Slurm job for each value of a sweep, and all of them would carry the
      row's labels and result name, while only one is costed, followed and cancelled.
    fix: Write one value in the recipe, and try the others with --vary PATH=A,B,C.
    example: |
      recipe: {sweep: {fraction: [0.8, 0.9]}, roles: {agg: {args: {mem-fraction-static: "{fraction}"}}}}
  unsupported:
    reason: Only edition 2 binds CPU power, and a recipe without it would not measure what its row asks for.
    fix: Remove the field, or move the project to edition 2.
    example: |
      row: {cpu-power: true}
  older-form:
    reason: >-
      InferenceX's rows once named whole recipes with a CONFIG_FILE setting. Such a tree is converted once,
      with proof that its recipes stay the same.
    fix: Run infx migrate --output-dir NEW.
    example: |
      entry: {srt-recipe-dir: null}
      row: {srt-recipe: null, worker: {additional-settings: [CONFIG_FILE=recipes/demo/recipe.yaml]}}
  launch-setting:
    reason: >-
      The workflow exports additional-settings after everything else. One that replaces a variable which
      binding reads makes the launched recipe differ from the reviewed one. This is a warning.
    fix: Use the row's own field.
    example: |
      row: {worker: {additional-settings: [IMAGE=other]}}
  skipped:
    reason: >-
      A multi-node llmd-vllm entry without srt-recipe-dir does not run through srt-slurm, and InferenceX binds
      video-generation rows by running code outside the project. Neither gets a recipe. This is a note.
    fix: None is needed.
    example: |
      entry: {framework: llmd-vllm, srt-recipe-dir: null}
      row: {worker: {}, srt-recipe: null}
