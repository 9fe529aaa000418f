edition: 2
row-fields: [dataset]
bind:
  - {key: benchmark.env.DATASET, value: "${{ point.dataset }}", when: {agentic: false}}
  - {key: roles.*.env.TEAM, value: serving}
  - {key: roles.*.env.LEFT_UNSET, value: null}
installers:
  house-router.sh: {field: router, name: house-router}
curves:
  - {model-prefix: [house], method: [eagle], curve: house-draft}
allow-keys: [post_eval.retries]
rules: {orphan-recipe: error}
