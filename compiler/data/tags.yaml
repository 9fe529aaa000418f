# The words in the tags of engine images.

# A tag moves if it has one of `words`, and nothing else but `platforms`.
moving:
  words: [latest, nightly, dev, main, master, stable, edge]
  platforms: 'cu(da)?[0-9.]+|rocm[0-9.]*|mi[0-9]+x|ubuntu[0-9.]+|amd64|arm64|aarch64|x86_64|runtime'

# What may follow vX.Y.Z in the tag of an exact release.
platform-suffix: >-
  cu\d+(\.\d+)*|cuda\d+(\.\d+)*|rocm\d*|mi\d+x|amd64|arm64|aarch64|x86_64|ubuntu\d+|runtime|efa|g?b[23]00|hopper|blackwell

# What may stand before the engine in the name of a squashed file: its publisher, and words which show that the
# version is another program's, or that the code was changed.
publishers: lmsysorg|nvidia|rocm
other-builds: dynamo|patch|fork|custom
