name: Review recipes

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency: # so that an older run never replaces a newer run's comment
  group: infx-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}... # the merge base: the pull request's own changes
      PROJECT: ${{ vars.INFX_PROJECT || '.' }} # needed only where the repository holds several projects
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a merge base needs the history
          submodules: true
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install infx
        id: install
        env:
          SOURCE: ${{ vars.INFX_SOURCE }}
        run: pip install "git+$SOURCE"
      - name: Check
        run: infx -C "${PROJECT:-.}" check --format github --base "$BASE"
      - name: Compare with the base
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: |
          set -o pipefail
          infx -C "${PROJECT:-.}" diff --base "$BASE" --format markdown --require-changelog |
            tee "$RUNNER_TEMP/diff.md" >>"$GITHUB_STEP_SUMMARY"
      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          [ -s "$RUNNER_TEMP/diff.md" ] || exit 0
          # Every workflow comments as github-actions[bot], so only the marker tells which comment is ours.
          issues="repos/$GITHUB_REPOSITORY/issues"
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq '.[]
            | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- infx diff -->")))
            | .id')
          id=$(echo "$ids" | head -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" -F "body=@$RUNNER_TEMP/diff.md"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" -F "body=@$RUNNER_TEMP/diff.md"
          fi
