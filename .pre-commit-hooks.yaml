# These find the project in any subfolder. Where there are several, name one: args: [-C, FOLDER]
- id: infx-check
  name: infx check
  description: Compile every recipe and apply the preflight rules.
  entry: infx check
  language: python
  pass_filenames: false
  always_run: true  # deleting a recipe breaks rows too, and pre-commit lists no deleted files
- id: infx-generate-check
  name: infx generate --check
  description: Fail if the committed bound recipes are stale.
  entry: infx generate --check
  language: python
  pass_filenames: false
  always_run: true
